"""Interrupted runs end as uninterrupted ones do."""

import contextlib
import os
import signal
import subprocess
import threading
import time

import pytest

from asdcli.fitting.crossval import Job
from tests import projects

NETWORK = {"models": ["region_gnn"], "recipes.region_gnn.settings.epochs": 3, "split.repeats": 2}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return projects.run_stages(projects.create(tmp_path_factory.mktemp("whole")), "explain")


def kill_during(folder, command, stage):
    """Kill everything soon after the stage starts, or at its first sign of progress."""
    with subprocess.Popen(
        command.split(),
        cwd=folder,
        env=projects.environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        assert any(line.startswith(f"> python -m asdcli.stages {stage}") for line in process.stdout)
        reader = threading.Thread(target=process.stdout.readline)
        reader.start()
        reader.join(3 if stage in ("harmonize", "select", "train", "report") else 0.3)
        os.killpg(process.pid, signal.SIGKILL)
        reader.join()


def test_killing_each_stage_in_turn_changes_no_result(tmp_path, expected):
    projects.create(tmp_path)
    for stage in [*projects.PREPARING, "train", "confounds", "evaluate", "explain", "report"]:
        kill_during(tmp_path, "dvc repro", stage)
    projects.shell(tmp_path, "dvc repro explain")
    assert projects.predictions(tmp_path) == projects.predictions(expected)
    for name in ("data/explain/linear_svm/edges.csv", "models/latest/linear_svm/bundle.json"):
        assert (tmp_path / name).read_bytes() == (expected / name).read_bytes()
    assert not list(tmp_path.glob("data/**/.partial*"))


def test_training_goes_on_from_its_finished_folds(tmp_path, expected, monkeypatch):
    fitted, run = [], Job.run_variants

    def interrupted_once(job, fold, count):
        fitted.append(fold.name)
        if fitted == ["final", "0-0", "0-1"]:
            raise KeyboardInterrupt
        return run(job, fold, count)

    projects.run_stages(projects.create(tmp_path), "select")
    monkeypatch.setattr(Job, "run_variants", interrupted_once)
    with contextlib.chdir(tmp_path):
        with pytest.raises(KeyboardInterrupt):
            projects.run_stage("train", "linear_svm")
        projects.run_stage("train", "linear_svm")
    assert fitted[3:] == ["0-1", "0-2"]
    name = "data/train/linear_svm/predictions.csv"
    assert (tmp_path / name).read_bytes() == (expected / name).read_bytes()


@pytest.mark.parametrize("stage", ["connectivity", "harmonize"])
def test_a_full_disk_gives_a_message_and_leaves_nothing_to_trust(tmp_path, expected, stage):
    projects.run_stages(
        projects.create(tmp_path), projects.PREPARING[projects.PREPARING.index(stage) - 1]
    )
    output = projects.shell(tmp_path, f"ulimit -f 20; python -m asdcli.stages {stage}", status=2)
    assert "File too large" in output
    assert not list((tmp_path / "data" / stage).iterdir())
    assert projects.predictions(projects.run_stages(tmp_path)) == projects.predictions(expected)


def test_a_cluster_gives_the_kernel_recipes_local_results(tmp_path):
    distributed = pytest.importorskip("distributed")
    changes = {"models": ["multimodal", "multiview"], "data.atlases": ["ho", "cc200"]}
    local = projects.run_stages(projects.create(tmp_path / "local", changes))
    with distributed.LocalCluster(1, 1, host="127.0.0.1", dashboard_address=None) as cluster:
        changes["compute.cluster"] = cluster.scheduler_address
        remote = projects.run_stages(projects.create(tmp_path / "remote", changes))
    for name in ("permutations", "learning_curve", "metrics"):
        first, second = ((run / f"data/evaluate/{name}.csv").read_text() for run in (local, remote))
        assert first == second and first.count("\n") > 1


def test_workers_and_a_cluster_that_loses_one_give_the_local_result(tmp_path):
    distributed = pytest.importorskip("distributed")
    local = projects.run_stages(
        projects.create(tmp_path, NETWORK | {"compute.workers": 2}), "select"
    )
    table = local / "data/train/region_gnn/predictions.csv"
    command = "python -m asdcli.stages plan && python -m asdcli.stages train region_gnn"
    projects.shell(local, command)
    expected = table.read_bytes()
    table.unlink()

    with distributed.LocalCluster(2, 1, host="127.0.0.1", dashboard_address=None) as cluster:
        projects.change(local, {"compute.cluster": cluster.scheduler_address})
        victim = cluster.workers[0].pid
        with subprocess.Popen(command, shell=True, cwd=local, env=projects.environment()) as stage:
            while not list(local.glob(".checkpoints/*/*/0-*.npz")):
                assert stage.poll() is None
                time.sleep(0.01)
            os.kill(victim, signal.SIGKILL)
            assert not table.exists()
        assert stage.returncode == 0
        projects.shell(local, "python -m asdcli.stages explain region_gnn")  # workers are elsewhere
    assert table.read_bytes() == expected
