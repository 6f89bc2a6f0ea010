"""No command removes or overwrites a file that asdcli didn't write."""

import os
import shutil
import time
from pathlib import Path

import pytest

from asdcli._util import files, layout
from asdcli.errors import InputError
from asdcli.params import Params
from asdcli.project import outputs
from asdcli.studies import runner
from tests import projects

PLACES = [
    "data/plan/mine.json",
    "data/connectivity/s1.npy",
    "data/confounds/deep/motion.tsv",
    "models/latest/linear_svm/notes.txt",
    "reports/latest/figures/mine.png",
    "reports/latest/report.html",
]
FIGURE = Path("reports/latest/figures/roc.svg")


def put(path, text="mine"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return Path(path)


@pytest.mark.parametrize("place", [*PLACES, "reports/latest/summary.json", ".checkpoints/mlp/a.pt"])
def test_init_refuses_a_folder_whose_outputs_are_occupied(cli, place):
    put(place)
    done = cli("init", ".")
    assert done.status == 2 and place in done.err
    assert [path for path in Path().rglob("*") if path.is_file()] == [Path(place)]


@pytest.mark.parametrize("place", PLACES)
def test_a_run_stops_at_a_file_that_was_added_to_an_output(tmp_path, place):
    projects.create(tmp_path)
    projects.run_stage("plan")
    put(place)
    with pytest.raises(InputError, match=place):
        projects.run_stage("plan")


def test_files_beside_the_outputs_and_a_file_managers_litter_stop_nothing(tmp_path):
    projects.create(tmp_path)
    kept = [put(name) for name in ("reports/latest/notes.md", "models/latest/copy/bundle.json")]
    put("reports/latest/figures/.DS_Store")
    projects.run_stage("plan")
    assert all(path.read_text() == "mine" for path in kept)


def test_an_edited_figure_is_the_users(tmp_path):
    projects.create(tmp_path)
    with outputs.recorded("report"):
        put(FIGURE, "ours")
    projects.run_stage("plan")
    put(FIGURE, "with an arrow")
    with pytest.raises(InputError, match=FIGURE.name):
        projects.run_stage("plan")


def test_a_figure_added_during_a_run_stops_the_next_stage(tmp_path):
    projects.create(tmp_path)
    projects.run_stage("plan")
    put(FIGURE)
    with pytest.raises(InputError, match=FIGURE.name):
        projects.run_stage("ingest")


def test_a_killed_stage_owns_only_what_appeared_in_its_time(tmp_path):
    projects.create(tmp_path)
    with outputs.recorded("split"):
        shutil.copytree(outputs.RUNNING, "left by the kill")
    shutil.copytree("left by the kill", outputs.RUNNING, dirs_exist_ok=True)
    put("data/split/half.csv")
    os.utime(put("data/split/later.csv"), (time.time() + 60,) * 2)
    with pytest.raises(InputError, match=r"yourself:\s+data/split/later.csv$"):
        projects.run_stage("plan")


@pytest.mark.parametrize("key", ["data", "data.second"])
def test_a_cohort_inside_an_output_is_refused(tmp_path, key):
    projects.create(tmp_path, {f"{key}.source": "folder", f"{key}.path": "data/ingest/simulated"})
    with outputs.recorded("ingest"):
        projects.write_cohort(Path("data/ingest/simulated"))
    with pytest.raises(InputError, match=f"{key}.path: .* lies in data/ingest"):
        projects.run_stage("plan")


def test_dvc_spares_a_figure_that_a_user_added(tmp_path):
    projects.create(tmp_path, git=True)
    pipeline = Path("dvc.yaml").read_text().partition("  ingest:")[0]
    Path("dvc.yaml").write_text(
        f"{pipeline}  report: {{cmd: python draw.py, deps: [data/plan], outs: [{FIGURE.parent}]}}"
    )
    put(
        "draw.py",
        "from asdcli.project.outputs import Path, recorded, write_json\n"
        f"with recorded('report'): write_json(Path('{FIGURE}'), 'ours')",
    )
    projects.shell(tmp_path, "dvc repro && git add . && git commit -qm Start")
    mine = put(FIGURE.with_name("mine.svg"))
    for command in ("dvc repro --force", "dvc exp run -S seed=1"):
        assert str(mine) in projects.shell(tmp_path, command, status=255)
        assert mine.read_text() == "mine"

    shutil.rmtree(layout.CHECKPOINTS)  # as in a clone, where only DVC's cache knows the files
    with pytest.raises(InputError, match=rf"yourself:\s+{mine}$"):
        projects.run_stage("plan")


def test_a_chosen_folder_keeps_the_users_files(tmp_path):
    mine = put("figures/mine.png")
    files.claim(tmp_path, ["figures/a.png", "figures/b.png"])
    kept, dropped = put("figures/a.png"), put("figures/b.png")
    files.claim(tmp_path, ["figures/a.png"])
    assert mine.exists() and kept.exists() and not dropped.exists()
    with pytest.raises(InputError, match=r"already has figures/mine\.png"):
        files.claim(tmp_path, ["figures/mine.png"])


def test_a_study_clears_no_folder(tmp_path):
    mine = put("studies/run/notes.txt")
    recipes = {"recipes": {"mlp": {}}}
    for _ in range(2):
        runner.create_run(Params(), recipes, {}, mine.parent)
    assert mine.exists()
