"""Away from the checkout: a wheel, a new project, and a DVC remote."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from asdcli.project import scaffold
from tests import projects
from tests.conftest import ROOT

ASDCLI = (sys.executable, "-c", "from asdcli.cli import main; main()")
COMMIT = (
    "git",
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.org",
    "commit",
    "-qm",
    "Run",
)


def run(folder, *command, **environment):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "DVC_NO_ANALYTICS": "1"} | environment
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_wheel_predicts_and_makes_a_project(tmp_path, shipped):
    run(ROOT, sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall("site")
    installed = {"PYTHONPATH": str(tmp_path / "site")}
    where = run(".", sys.executable, "-c", "import asdcli; print(asdcli.__file__)", **installed)
    assert where.startswith(str(tmp_path))
    (found,) = json.loads(run(".", *ASDCLI, "predict", ROOT / "subject.csv", "--json", **installed))
    assert found["score"] == pytest.approx(shipped.predict(ROOT / "subject.csv")[0].score)
    run(".", *ASDCLI, "init", "new", **installed)
    for name in scaffold.FILES:
        assert Path("new", name).read_bytes() == (ROOT / name).read_bytes()


def test_init_never_overwrites(cli):
    Path("params.yaml").write_text("mine")
    done = cli("init", ".")
    assert done.status == 2 and "already has params.yaml" in done.err
    assert os.listdir() == ["params.yaml"] and Path("params.yaml").read_text() == "mine"  # noqa: PTH208


def test_a_new_project_trains_and_shares_its_model(cli, tmp_path, monkeypatch):
    assert cli("init", "project").status == 0
    changes = {
        "models": ["multiview"],
        "data.simulated.subjects": 40,
        "data.atlases": {"ho": None},
        "split.lockbox.share": 0.3,
        "split.folds": 2,
        "recipes.multiview.steps": ["normalize"],
        "compute.workers": 1,
    }
    projects.change(Path("project"), changes)
    run("project", "dvc", "remote", "add", "--default", "store", tmp_path / "remote")
    run("project", "dvc", "repro", "train@multiview")
    run("project", "dvc", "push", "models/latest/multiview")
    run("project", "git", "add", ".")
    run("project", *COMMIT)
    tracked = set(run("project", "git", "ls-files").split())
    assert tracked - {"lockbox.json"} == {*scaffold.FILES, "dvc.lock"}
    run(".", "git", "clone", "project", "clone")
    run("clone", "dvc", "pull", "models/latest/multiview")

    cohort = tmp_path / "project/data/ingest/simulated"
    here, there = (
        json.loads(cli("predict", cohort, "--model", f"{p}/models/latest/multiview", "--json").out)
        for p in ("project", "clone")
    )
    assert [p["score"] for p in here] == [p["score"] for p in there]

    monkeypatch.chdir("project")
    locked = set(pd.read_csv("data/split/lockbox.csv", dtype=str)["subject"])
    truth = pd.read_csv("data/validate/cohort.csv", dtype=str).set_index("subject")["diagnosis"]
    right = [p["prediction"] == truth[p["subject"]] for p in here if p["subject"] in locked]
    (opened,) = json.loads(cli("lockbox", "--json").out)
    assert opened["subjects"] == len(locked) > 5 and "SIMULATED" in opened["data"]
    assert opened["metrics"]["accuracy"]["value"] == pytest.approx(sum(right) / len(right))
    shown = cli("evaluate", cohort, "--model", "models/latest/multiview").out
    assert f"{40 - len(locked)} of these subjects" in shown

    final = Path("data/split/final.csv")
    final.write_text("".join(final.read_text().splitlines(keepends=True)[:-1]))
    assert "may have seen the lockbox" in cli("lockbox").err
