"""Whole runs on awkward cohorts and under each split."""

import json

import numpy as np
import pandas as pd
import pytest

from asdcli.errors import InputError
from asdcli.fitting.crossval import Job
from asdcli.inputs.sources.simulated import write_cohort
from tests import projects
from tests.cohorts import DEFAULTS

MODELS = ["multiview_pheno", "linear_svm", "rfe_gnn", "phenotypes_only"]
BRIEF = {"models": MODELS, "recipes.rfe_gnn.settings.epochs": 1, "train.final_fit": False}


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")
    write_cohort(DEFAULTS.data.simulated.model_copy(update={"subjects": 50, "sites": 3}), folder)
    return folder


def cohort(scans, folder, edit=lambda table: table):
    folder.mkdir()
    table = edit(pd.read_csv(scans / "participants.csv"))
    table.to_csv(folder / "participants.csv", index=False)
    for subject in table["subject"]:
        name = f"{subject}_rois_ho.1D"
        (folder / name).hardlink_to(scans / name)
    return {"data.source": "folder", "data.path": str(folder)}


def finished(folder, changes, last="evaluate"):
    projects.run_stages(projects.create(folder / "project", changes), last)
    table = pd.read_csv(folder / "project/reports/latest/predictions.csv")
    summary = json.loads((folder / "project/reports/latest/summary.json").read_text())
    assert np.isfinite(table[["score", "probability"]]).all(axis=None)
    assert all(0 <= value <= 1 for value in summary["auc"].values())
    return table


AWKWARD = {
    "one site, with no phenotypes": lambda t: t[["subject", "diagnosis"]],
    "a site of one, and one with one diagnosis": lambda t: t.assign(
        site=t["site"].mask(t.index == 0, "alone"),
        diagnosis=t["diagnosis"].mask(t["site"] == "Site03", "autism"),
    ),
    "nine controls to a case, and no IQ": lambda t: t.assign(
        diagnosis=np.where(t.index % 10, "control", "autism"), fiq=np.nan, viq=np.nan, piq=np.nan
    ),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_cohort_is_scored_whole(scans, tmp_path, name):
    table = finished(tmp_path, BRIEF | cohort(scans, tmp_path / "data", AWKWARD[name]), "explain")
    assert table.groupby("model")["subject"].nunique().to_dict() == dict.fromkeys(MODELS, 50)


def test_only_baselines_with_something_to_go_on_are_fitted(scans, tmp_path):
    data = cohort(scans, tmp_path / "data", lambda table: table.assign(site="A", motion=np.nan))
    finished(tmp_path, data | {"models": ["linear_svm"]}, "report")
    baselines = pd.read_csv(tmp_path / "project/data/confounds/predictions.csv")
    # The simulated sites, here taken as one, scan for different lengths of time.
    assert set(baselines["model"]) == {"phenotypes_only", "minutes_only"}


def test_site_scheme_tests_each_site_in_its_own_fold(scans, tmp_path):
    data = cohort(scans, tmp_path / "data", AWKWARD["a site of one, and one with one diagnosis"])
    table = finished(tmp_path, BRIEF | data | {"split.scheme": "site"})
    assert table.groupby("fold")["site"].nunique().tolist() == [1, 1, 1, 1]


def test_external_tests_the_second_cohort_less_the_scans_in_both(scans, tmp_path):
    first = cohort(scans, tmp_path / "first", lambda table: table[:32])
    second = cohort(scans, tmp_path / "second", lambda table: table[30:])["data.path"]
    external = {
        "split.scheme": "external",
        "data.second": {"source": "folder", "path": second, "role": "test"},
    }
    assert finished(tmp_path, first | external)["subject"].nunique() == 18


def test_fewer_subjects_than_folds_is_refused(scans, tmp_path):
    with pytest.raises(InputError, match=r"split\.folds=3 needs"):
        finished(tmp_path, cohort(scans, tmp_path / "data", lambda table: table[:5]))


def test_permutations_refit_to_chance_and_a_real_signal_beats_them(tmp_path):
    changes = {"data.simulated.subjects": 80, "data.simulated.effect": 3, "train.permutations": 9}
    finished(tmp_path, changes | {"models": ["linear_svm"], "harmonize.fit_on": "off"})
    (test,) = pd.read_csv(tmp_path / "project/data/evaluate/permutations.csv").itertuples()
    assert (test.permutations, test.p) == (9, 0.1)
    assert test.null_auc == pytest.approx(0.5, abs=0.08)


def test_stored_steps_give_what_fitting_afresh_gives(tmp_path, monkeypatch):
    stored = finished(tmp_path / "stored", {})
    monkeypatch.setattr("asdcli.fitting.steps.StepStore.find", lambda self, key: None)
    pd.testing.assert_frame_equal(finished(tmp_path / "afresh", {}), stored)


def test_no_fold_baseline_or_permutation_fits_on_the_lockbox(tmp_path, monkeypatch):
    trained, fit = set(), Job.fit_variants

    def watched(job, fold, count):
        trained.update(job.data.table["subject"].iloc[[*fold.train, *fold.test]])
        return fit(job, fold, count)

    monkeypatch.setattr(Job, "fit_variants", watched)
    finished(tmp_path, {"split.lockbox.subjects": ["sim00003"], "train.permutations": 1})
    assert len(trained) == 47 and "sim00003" not in trained


def test_a_grid_may_change_the_graphs_connectivity(tmp_path):
    grid = {"recipes.rfe_gnn.grid": {"edge_weights": ["pearson", "fisher"]}, "models": ["rfe_gnn"]}
    assert len(finished(tmp_path, BRIEF | grid)) == 48


def test_a_recipe_without_any_value_to_learn_from_is_refused(scans, tmp_path):
    data = cohort(scans, tmp_path / "data", lambda table: table.assign(fiq=np.nan))
    recipe = {"recipes.iq": {"phenotypes": ["fiq"], "classifier": "rbf_svm"}, "models": ["iq"]}
    with pytest.raises(InputError, match="only fiq, and too few subjects have a value"):
        finished(tmp_path, data | recipe)
