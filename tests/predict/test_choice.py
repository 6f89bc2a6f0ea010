import contextlib
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from asdcli import InputError, load_model
from asdcli._util import layout
from asdcli.predict.needs import FLAT
from asdcli.project import scaffold
from tests import projects
from tests.conftest import ROOT
from tests.predict.conftest import edited, write_cohort

OWN = layout.MODELS / "linear_svm"
SCAN = "data/cohort/s1_toy.npy"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    settings = {"models": ["linear_svm"], "predict.recipe": "linear_svm", "select.keep": 20}
    settings |= {"data.source": "folder", "data.atlases": {"toy": None}, "split.lockbox.share": 0.3}
    folder = projects.create(tmp_path_factory.mktemp("real") / "project", settings)
    shutil.rmtree(folder / "data/cohort", ignore_errors=True)
    with contextlib.chdir(folder / "data"):
        write_cohort(range(40))
    return projects.run_stages(folder, "train")


@pytest.fixture
def project(trained, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, "project"))


def test_a_simulated_project_uses_the_shipped_model_and_every_result_says_so(
    cli, linear, monkeypatch
):
    Path("params.yaml").write_text("another: [tool's")
    assert "shipped" in load_model().name and not load_model().note
    scaffold.create(Path("project"), git=False)
    monkeypatch.chdir("project/data")
    assert "no trained multiview" in load_model().note
    shutil.copytree(linear, Path("../models/latest/multiview"))
    (found,) = json.loads(cli("predict", ROOT / "subject.csv", "--json", "-o", "out.csv").out)
    assert "shipped" in found["model"] and "simulated" in found["warnings"][0]
    assert "simulated" in pd.read_csv("out.csv")["warnings"][0]


def test_a_real_project_uses_its_own_model_and_never_another(project):
    assert load_model().name == f"linear_svm ({OWN})"
    projects.change(Path(), {"explain.shuffles": 2, "compute.workers": 2})
    assert load_model().predict(SCAN)[0].prediction == "autism"
    for folder in (layout.PLAN, layout.INGEST, layout.VALIDATE):  # a clone that pulled the model
        shutil.rmtree(folder)
    assert load_model().name == f"linear_svm ({OWN})"
    shutil.rmtree(OWN / "arrays")
    with pytest.raises(InputError, match="damaged"):
        load_model()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda: shutil.rmtree(OWN), "no trained linear_svm"),
        (lambda: edited(OWN, OWN, {"simulated": True}), "trained on simulated data"),
        (lambda: edited(OWN, OWN, {"fingerprint": "other"}), "an earlier cohort"),
        (lambda: shutil.rmtree(layout.INGEST), "failed or stopped"),
        (lambda: shutil.rmtree(layout.VALIDATE), "failed or stopped"),
        (lambda: Path("dvc.lock").write_text("stages: {}"), "failed or stopped"),
        (lambda: projects.change(Path(), {"data.path": "elsewhere"}), "has changed (data)"),
        (lambda: projects.change(Path(), {"select.keep": 9}), "has changed (recipes.linear_svm"),
        (lambda: projects.change(Path(), {"predict.recipe": "mlp"}), "one of `models`"),
        (lambda: projects.change(Path(), {"split.folds": "many"}), "split.folds"),
        (lambda: Path("params.yaml").write_text("data: ["), "not valid YAML"),
    ],
)
def test_no_model_answers_for_one_that_was_not_retrained(cli, project, spoil, cause):
    spoil()
    done = cli("predict", SCAN, "--json")
    assert done.status == 2 and not done.out
    assert cause in done.err and "--model shipped" in done.err
    assert cli("predict", ROOT / "subject.csv", "--model", "shipped").status == 0


@pytest.mark.parametrize("is_flat", [False, True])
def test_evaluate_and_lockbox_agree(cli, project, is_flat):
    edited(OWN, OWN, calibration=(0.0 if is_flat else 1000.0, 0.1))
    table = pd.read_csv("data/cohort/participants.csv")
    locked = table["subject"].isin(pd.read_csv(layout.SPLIT / "lockbox.csv")["subject"])
    table[locked].to_csv("data/cohort/participants.csv", index=False)
    (opened,) = json.loads(cli("lockbox", "--json").out)
    found = json.loads(cli("evaluate", "data/cohort", "--json").out)
    assert found["metrics"]["auc"] == opened["metrics"]["auc"]
    assert opened["metrics"]["auc"]["value"] > 0.6
    assert (FLAT in opened["warnings"]) == (FLAT in found["warnings"]) == is_flat
