"""A lab's own contrast, with sessions, runs, covariates and a repeated scan."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from asdcli._util import layout
from asdcli._util.files import write_csv
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import NAMES, built_in
from asdcli.cohort.table import read_own_csv
from asdcli.params import Classes
from asdcli.report import counts
from asdcli.report.references import Citations
from asdcli.report.sections import cohort as cohort_section
from asdcli.report.sections.methods import sources
from asdcli.report.terminal import print_ranking
from tests.analysis.tables import cohort
from tests.report.made_up import assert_no_gaps, finish, run_in, settings, text_of, write_project

MODELS = ["linear_svm", "rbf_svm"]
NOTE = "One TR was filled in from its site."


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("lab"), np.random.default_rng(0)
    people = cohort(60, rng, sites=2).assign(diagnosis=["case"] * 25 + ["control"] * 35)
    people["medication"] = np.where(people["diagnosis"] == "case", "<i>yes", "no")
    people["ados"] = np.where(people["diagnosis"] == "case", rng.normal(12, 3, 60), np.nan)
    table = pd.concat([people, people.assign(subject=people["subject"] + "b")], ignore_index=True)
    table = table.assign(runs=2, minutes=rng.uniform(6, 12, 120))
    write_project(
        folder,
        settings(MODELS),
        table,
        Atlas.of("ho", built_in("ho").regions[:12]),
        "folder",
        classes=Classes(case="ADHD", control="TD"),
        covariates={"medication": "category", "ados": "number"},
        repeats=[["s3", "s17"]],
        notes=[NOTE],
    )
    path = folder / layout.TRAIN / "linear_svm/predictions.csv"
    rows = read_own_csv(path)
    write_csv(path, rows.assign(probability=rows["probability"].where(rows["fold"] > 1, 0.4)))
    finish(folder, settings(MODELS))
    return folder


@pytest.fixture(scope="module")
def text(project):
    page = (project / layout.REPORTS / "report.html").read_text(encoding="utf-8")
    assert_no_gaps(page)
    return text_of(page)


def test_every_output_has_the_cohorts_own_words(project, text):
    for folder in (layout.REPORTS, layout.EVALUATE):
        for path in (project / folder).rglob("*"):
            if path.suffix in (".csv", ".json", ".svg", ".bib"):
                content = path.read_text(encoding="utf-8")
                assert not re.search(r"(?i)autis|\b(case|control)s?\b", content), path
    assert not re.search(r"(?i)autis|\bcases?\b", text)
    assert "ADHD classification" in text
    assert {"ADHD", "TD"} < set(pd.read_csv(project / layout.REPORTS / "tables/sites.csv"))


def test_people_are_told_from_their_scans(project, text, capsys):
    headcount = "60 people with 120 sessions and 240 runs"
    assert f"We analysed {headcount} (25 ADHD, 35 TD)" in text
    assert f"{headcount} analysed" in text
    assert "each standardized and filtered by itself and weighted by its length" in text
    assert not re.search(r"\b(120|240) (subjects|people)", text)
    print_ranking(run_in(project, settings(MODELS)), layout.REPORTS)
    assert headcount in capsys.readouterr().out
    assert json.loads((project / layout.REPORTS / "summary.json").read_text())["people"] == 60


def test_a_headcount_names_only_what_differs():
    table = cohort(60, np.random.default_rng(0))
    assert counts.headcount(table) == "60 subjects"
    assert counts.headcount(table.assign(runs=4)) == "60 people with 240 runs"
    assert counts.headcount(table[:2].assign(person="a")) == "1 person with 2 sessions"


def test_a_repeated_scan_is_named_in_the_runs_own_report_alone(project, text):
    assert "2 ids share 1 scan: s3 = s17." in text
    named = pd.read_csv(project / layout.REPORTS / "tables/repeats.csv")["subject"]
    assert list(named) == ["s3", "s17"]
    published = cohort_section.section(run_in(project, settings(MODELS)))
    assert "2 ids share 1 scan." in str(published)
    assert "s17" not in str(published)


def test_covariates_are_reported_whatever_they_separate(project, text):
    assert "medication: <i>yes 25 (100%) of 25 0 (0%) of 35 < 0.001" in text
    assert "medication: no 0 / 70" in text
    tables = project / layout.REPORTS / "tables"
    checks = pd.read_csv(tables / "confound_checks.csv").set_index(["model", "check"])
    verdicts = checks.loc["rbf_svm", "verdict"]
    assert verdicts["AUC, matched on medication"] == verdicts["AUC, matched on ados"] == "not shown"
    assert verdicts["gain over minutes_only"] == "holds"
    described = set(pd.read_csv(tables / "demographics.csv"))
    assert {"medication_no_share", "ados_mean", "minutes_mean"} < described


def test_the_page_passes_on_what_reading_and_calibration_found(text):
    assert NOTE in text
    assert "Calibration was flat for linear_svm (2 of 5 folds)." in text
    assert "1 of the 1" not in text


def test_a_reference_that_the_library_lacks_is_kept_as_given():
    cite, given = Citations(), "Doe et al. (2031), Some Journal 1:2"
    assert cite("It worked.", given) == "It worked (Doe et al., 2031)."
    assert cite.listed() == [given]
    assert "@misc{doe2031,\n  author = {Doe and others}," in cite.bibtex()


def test_every_atlas_of_the_catalogue_is_cited_with_a_doi():
    cite = Citations()
    cite("Atlases.", *(source for name in (*NAMES, "schaefer400_17") for source in sources(name)))
    assert cite.listed() and all("https://doi.org/10." in each for each in cite.listed())
    assert sources("my_own") == [""]
