import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from asdcli.project import scaffold

PARAMS = """
models: [phenotypes_only]
data: {atlases: {ho: null}, simulated: {subjects: 40, sites: 2}}
split: {folds: 2}
recipes: {phenotypes_only: {phenotypes: [age]}}
"""


def test_experiments_are_read_from_where_dvc_stored_them(cli, monkeypatch):
    assert "no project" in cli("compare").err
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.org")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    scaffold.create(Path(), git=True)
    Path("params.yaml").write_text(PARAMS)
    assert "no run has finished" in cli("compare").err
    changed = "recipes.phenotypes_only.phenotypes"
    for command in (
        "git add -A",
        "git commit -m start",
        "dvc exp run -n age evaluate",
        f"dvc exp run -n iq -S {changed}=[fiq] evaluate",
    ):
        subprocess.run(command.split(), check=True, capture_output=True)
    summary = json.loads(Path("reports/latest/summary.json").read_text())
    subprocess.run(["dvc", "exp", "run", "-n", "half", "-S", "split.folds=3", "split"], check=True)

    found = json.loads(cli("compare", "--json").out)
    assert {name: own["settings"] for name, own in found["experiments"].items()} == {
        "age": {changed: ["age"]},
        "iq": {changed: ["fiq"]},
    }
    age, iq = found["scores"]
    assert iq["auc"] == pytest.approx(summary["best_auc"], abs=5e-4) and age["p"] is None
    assert iq["difference"] == pytest.approx(iq["auc"] - age["auc"]) and 0 < iq["p"] <= 1
    assert len(found["left_out"]) == 1 and "half is unfinished" in found["left_out"][0]
    assert json.loads(cli("compare", "iq", "age", "--json").out)["scores"][1]["against"] == "iq"
    assert "SIMULATED" in cli("compare").out
    assert "did you mean 'age'" in cli("compare", "agee").err
