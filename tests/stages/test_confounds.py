import numpy as np
import pandas as pd

from asdcli._util import layout
from asdcli.analysis.evidence import Evidence
from asdcli.analysis.site_effects import PENALTY, predict_sites
from tests import projects
from tests.inputs.cohorts import people, signals


def test_the_baselines_cover_any_covariate_and_ignore_an_edited_recipe(tmp_path):
    table = people(36, diagnosis=["ADHD", "TD"] * 18, medication=["yes", "no"] * 18)
    table["rare"] = [1.5, 2.5, 3.5] + [np.nan] * 33
    changes = {
        "models": ["phenotypes_only"],
        "recipes.phenotypes_only.features": {"kind": "pearson"},
        "data.source": "folder",
        "data.classes": {"case": "ADHD", "control": "TD"},
        "data.covariates": ["medication", "rare"],
    }
    cohort = projects.create(tmp_path, changes) / "data/cohort"
    cohort.mkdir(parents=True, exist_ok=True)
    table.assign(tr=2).to_csv(cohort / "participants.csv", index=False)
    for number, subject in enumerate(table["subject"]):
        np.save(cohort / f"{subject}_ho.npy", signals(number, time_points=80 + number))
    evidence = Evidence.load(projects.run_stages(tmp_path) / layout.EVALUATE)
    assert dict(evidence.baselines.to_numpy()) == {
        "site": "site_only",
        "phenotypes": "phenotypes_only (baseline)",
        "minutes": "minutes_only",
        "medication": "medication_only",
    }
    aucs = evidence.scores("auc")["value"]
    assert aucs["medication_only"] == 1
    assert aucs["phenotypes_only"] != aucs["phenotypes_only (baseline)"]
    assert set(pd.read_csv(tmp_path / layout.REPORTS / "plots/confusion.csv")["prediction"]) == {
        "ADHD",
        "TD",
    }


def test_sites_are_guessed_by_the_closed_form_of_kernel_ridge():
    rng, sites = np.random.default_rng(0), np.repeat(["a", "b", "c"], [30, 20, 10])
    train, test = rng.normal(size=(2, 60, 8)) * np.where(sites == "b", 2, 1)[:, None]

    def kernel(rows):
        return np.exp(-np.square(rows[:, None] - train).sum(-1) / (2 * train.var(axis=0).sum()))

    targets = pd.get_dummies(sites).to_numpy() / [30, 20, 10]
    dual = np.linalg.solve(kernel(train) + PENALTY * np.eye(60), targets - targets.mean(axis=0))
    expected = np.array(["a", "b", "c"])[(kernel(test) @ dual).argmax(axis=1)]
    assert list(predict_sites(train, sites, test)) == list(expected)
