import contextlib
import re

import pandas as pd
import pytest

from asdcli import params
from asdcli._util.files import read_state
from asdcli.errors import InputError
from asdcli.studies import catalogue, runner
from asdcli.studies.base import Study
from tests import projects

SHORT = {
    "gnn": {"epochs": 2},
    "gat": {"epochs": 1},
    "region_gnn": {"epochs": 1},
    "mlp": {"epochs": 2},
}
SHORT |= {"tabnet": {"epochs": 1}, "xgboost": {"trees": 3}, "random_forest": {"trees": 3}}


def shortened(changes):
    """The same recipes and settings, with hardly any training."""
    recipes = {}
    for name, recipe in changes["recipes"].items():
        settings = recipe.get("settings", {}) | SHORT.get(recipe["classifier"], {})
        grid = {key: values[:1] for key, values in recipe.get("grid", {}).items()}
        recipes[name] = recipe | {"settings": settings, "grid": grid}
    split = changes.get("split", {}) | {"folds": 2, "repeats": 1, "inner_folds": 2}
    return changes | {"recipes": recipes, "split": split, "explain": {"shuffles": 1}}


def study_tables(name, folder):
    study = catalogue.find(name)
    with contextlib.chdir(projects.create(folder, {"data.simulated.subjects": 50})):
        own = params.load(folder / "params.yaml")
        runs = {
            run: runner.create_run(own, shortened(changes), study.stages, folder / "studies" / run)
            for run, changes in study.runs.items()
        }
    for run in runs.values():
        with contextlib.chdir(projects.run_stages(run.project, "explain")):
            for stage in study.stages:
                projects.run_stage(stage)
    blocks = [block for section in study.sections(runs) for block in section.blocks]
    assert all(block.draw().axes for block in blocks if hasattr(block, "draw"))
    assert not list(folder.glob("studies/*/models/latest/*/bundle.json"))
    return {block.name: block.data for block in blocks if hasattr(block, "data")}


def test_rfe_gnn_has_every_cell_beside_the_published_ones(tmp_path):
    tables = study_tables("rfe_gnn", tmp_path)
    assert tables["ablation"][["accuracy", "published_accuracy"]].count().tolist() == [16, 11]
    assert tables["sweep"]["edges_kept"].tolist() == list(range(500, 5001, 500))
    assert tables["holdout"]["published_auc"].tolist() == [0.82]


def test_ml_vs_dl_has_every_classifier_and_setting(tmp_path):
    tables = study_tables("ml_vs_dl", tmp_path)
    assert (tables["classifiers"]["auc"].count(), len(tables["harmonization"])) == (30, 10)
    assert tables["region_counts_pca100"]["total"].sum() == 5 * 50 * 2
    assert set(tables["overlap"].set_index("classifier").to_numpy().diagonal()) == {50}
    cohort = pd.read_csv(tmp_path / "studies/folds/data/validate/cohort.csv")
    assert {*cohort["sex"], *cohort["eyes"]} == {"male", "open"}
    dropping = next(tmp_path.glob("studies/folds/data/harmonize/drop_regions-*.npz"))
    assert len(read_state(dropping)["columns"]) == 5253


def test_leakage_shows_selection_before_the_split_on_shuffled_diagnoses(tmp_path):
    table = study_tables("leakage", tmp_path)["inflation"].set_index(
        ["diagnoses", "shortcut", "model"]
    )
    row = table.loc["shuffled", "RFE before the split", "svm_rfe"]
    assert row["honest_auc"] < 0.7 < 0.9 < row["shortcut_auc"]
    best = table[table.index.get_level_values("shortcut").str.startswith("Best")]
    assert (best["shortcut_auc"] >= best["honest_auc"]).all()
    assert (best["shortcut_auc"] > best["honest_auc"]).any()


def test_benchmark_scores_every_recipe_both_ways(tmp_path):
    tables = study_tables("benchmark", tmp_path)
    assert tables["benchmark"]["auc"].count() == tables["unseen_institution"]["auc"].count() == 6


def test_transfer_starts_each_lab_from_a_model_that_never_saw_it(tmp_path):
    tables = study_tables("transfer", tmp_path)
    project = tmp_path / "studies/same"
    frozen = pd.read_csv(project / "data/train/start/predictions.csv")
    assert (frozen.groupby("fold")["site"].nunique() == 1).all()
    assert set(tables["transfer_labs"]["lab"]) == set(frozen["site"])
    assert tables["transfer"][["alone", "frozen", "transferred"]].count().tolist() == [1, 1, 1]
    assert tables["transfer_sizes"]["size"].tolist() == [20]
    useless = tables["transfer_controls"].set_index("condition").loc["useless start"]
    assert useless["alone"] == tables["transfer"]["alone"][0]
    assert useless["frozen"] != tables["transfer"]["frozen"][0]


def test_a_study_runs_through_dvc_apart_from_the_users_run_and_publishes_aggregates(
    tmp_path, capfd
):
    recipes = {"svm": {"features": {}, "classifier": "linear_svm"}}
    study = Study("Tiny", 1, {"folds": {"recipes": recipes}}, lambda runs: [])
    lockbox = {"split.lockbox.subjects": ["sim00001"]}
    with contextlib.chdir(projects.create(tmp_path / "project", lockbox)):
        before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
        runner.run_study("tiny", study, tmp_path / "published")
    assert re.match(r"tiny on simulated data takes about \d+ minutes", capfd.readouterr().out)
    outside = [
        p for p in (tmp_path / "project").rglob("*") if p.is_file() and "studies" not in p.parts
    ]
    assert {path: path.read_bytes() for path in outside} == before
    tested = pd.read_csv(
        tmp_path / "project/studies/tiny/simulated/folds/reports/latest/predictions.csv"
    )
    assert tested["subject"].nunique() == 47
    published = [path for path in (tmp_path / "published").rglob("*") if path.is_file()]
    assert tmp_path / "published/report.html" in published
    assert not any(b"sim000" in path.read_bytes() for path in published)


def test_the_command_lists_the_studies_and_refuses_what_it_cannot_run(tmp_path):
    assert "ml_vs_dl" in projects.shell(tmp_path, "asdcli study")
    projects.create(tmp_path / "simulated")
    refusal = projects.shell(
        tmp_path / "simulated", "asdcli study leakage --publish reports/abide1/x", 2
    )
    assert "is for ABIDE I's results" in refusal
    with pytest.raises(InputError, match="did you mean 'leakage'"):
        catalogue.find("leakge")
    with contextlib.chdir(projects.create(tmp_path)), pytest.raises(InputError, match="to folder"):
        runner.run_study("rfe_gnn_abide2", catalogue.find("rfe_gnn_abide2"))
