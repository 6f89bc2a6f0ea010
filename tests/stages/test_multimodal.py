"""A simulated lab whose signal is in one of its measures, from its files to a new subject."""

import json
import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

from asdcli import load_model
from asdcli.errors import InputError
from asdcli.predict.lockbox import open_lockbox
from tests import projects
from tests.inputs.cohorts import people, write_cohort
from tests.report.made_up import assert_no_gaps, text_of

COUNT = 80
SETTINGS = {
    "models": ["multimodal"],
    "predict.recipe": "multimodal",
    "data.name": "the Lakeside cohort",
    "data.source": "folder",
    "data.atlases": ["ho", "cc200"],
    "data.measures": {"anatomy": "anatomy/*.tsv"},
    "split.lockbox.subjects": ["s00", "s01", "s02", "s03"],
}


def lab(folder):
    table = people(COUNT, tr=2.0, age=10.0 + np.arange(COUNT) % 19)
    cohort = write_cohort(projects.create(folder, SETTINGS) / "data/cohort", table, ("ho", "cc200"))
    for subject in table["subject"][::3]:
        (cohort / f"{subject}_cc200.npy").unlink()
    values = np.random.default_rng(0).normal(2.5, 0.1, (COUNT, 6))
    values[::2, :3] += [0.12, 0.08, 0.08]
    measures = pd.DataFrame(values, table["subject"], [f"lh_{n}_thickness" for n in "abcdef"])
    (cohort / "anatomy").mkdir()
    measures.drop(["s01", "s10", "s20"]).to_csv(cohort / "anatomy/lh.tsv", sep="\t")
    return folder


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return projects.run_stages(lab(tmp_path_factory.mktemp("lab") / "project"), "report")


def test_everyone_is_tested_and_the_report_finds_the_measure(project):
    reports = project / "reports/latest"
    summary = json.loads((reports / "summary.json").read_text())
    assert summary["subjects"] == COUNT - 4 and summary["best_auc"] > 0.8
    measures = pd.read_csv(reports / "tables/measures.csv")
    assert measures.at[0, "name"] == "lh_a_thickness" and measures.at[0, "pattern"] > 0
    assert pd.read_csv(reports / "tables/views.csv").at[0, "name"] == "anatomy"
    lacking = pd.read_csv(reports / "tables/lacking.csv").set_index("view")
    assert lacking.sum(axis=1).to_dict() == {"cc200": 25, "anatomy": 2}
    curve = pd.read_csv(reports / "tables/learning_curve.csv")
    assert curve["trained"].is_monotonic_increasing
    assert curve["value"].iloc[-1] == pytest.approx(summary["best_auc"], abs=1e-3)
    assert_no_gaps(page := (reports / "report.html").read_text("utf-8"))
    assert "from the Lakeside cohort" in text_of(page) and "25 lacked cc200" in text_of(page)


def test_predict_reads_the_tables_as_training_did(project):
    with chdir(project):
        results = {r.subject: r for r in load_model().predict("data/cohort", explain=True)}
        locked = open_lockbox([])[1].rows.set_index("subject")["probability"]
    assert len(results) == COUNT
    found = [results[subject].probability for subject in locked.index]
    np.testing.assert_allclose(found, locked, atol=1e-4)
    assert results["s02"].inputs[:3] == ["ho", "cc200", "anatomy"]
    assert "anatomy" not in results["s01"].inputs and not results["s01"].explanation.measures
    assert any("it has no anatomy" in warning for warning in results["s01"].warnings)
    assert results["s02"].explanation.measures[0].first == "anatomy"


def test_a_loose_scan_takes_its_measures_from_the_option(project, cli, tmp_path):
    scan = shutil.copy(project / "data/cohort/s06_ho.npy", tmp_path)
    given = ["predict", scan, "--model", project / "models/latest/multimodal", "--json"]
    table = project / "data/cohort/anatomy/lh.tsv"
    (without,), (found,) = (json.loads(cli(*given, *o).out) for o in ([], ["--measures", table]))
    assert (without["inputs"], found["inputs"]) == (["ho"], ["ho", "anatomy"])
    row = pd.read_csv(table, sep="\t", index_col=0).loc["s06"]
    direct = load_model(given[3]).predict_series(np.load(scan), measures={"anatomy": row})
    assert direct.probability == pytest.approx(found["probability"])
    (tmp_path / "other.csv").write_text("id,volume\ns06,1\n")
    assert "lacks most of the measures" in cli(*given, "--measures", "other.csv").err


@pytest.mark.parametrize("column", ["DX_GROUP", "ados"])
def test_a_column_that_gives_the_diagnosis_away_stops_the_run(tmp_path, column):
    folder, cases = lab(tmp_path / "project"), np.arange(COUNT) % 2 == 0
    values = {"DX_GROUP": 2 - cases, "ados": np.where(cases, np.arange(COUNT), np.nan)}[column]
    more = pd.DataFrame({"subject": people(COUNT)["subject"], column: values})
    more.to_csv(folder / "data/cohort/anatomy/more.tsv", sep="\t", index=False)
    with pytest.raises(InputError, match=f"anatomy may not have the column {column}"):
        projects.run_stages(folder, "harmonize")
