import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from asdcli import load_model
from asdcli.model.score import QUANTILES, Score
from asdcli.params import Classes
from asdcli.predict.results import Contribution, Explanation
from asdcli.predict.scan_page import share_below
from asdcli.report import style
from tests.conftest import ROOT
from tests.predict.conftest import edited, write_cohort
from tests.report.made_up import assert_no_gaps, text_of
from tests.toy import series

MARKUP = "<script>$x$"


@pytest.fixture(autouse=True)
def draw_without_saving(monkeypatch):
    def save(draw, folder, name, stamp):
        draw()
        folder.mkdir(exist_ok=True)
        (folder / f"{name}.svg").touch()

    monkeypatch.setattr(style, "save", save)


def read(folder="page"):
    page = Path(folder, "report.html").read_text(encoding="utf-8")
    assert_no_gaps(page)
    assert "<script" not in page
    return text_of(page)


def test_the_validation_page_agrees_with_evaluate_and_accounts_for_everyone(cli, linear):
    edited(linear, "model", {"classes": Classes(case="ADHD", control="TD")})
    rng = np.random.default_rng(0)
    y = (np.arange(40) % 2 == 1) ^ (rng.random(40) < 0.2)
    motion = 0.1 + 0.04 * y + 0.08 * rng.random(40)
    diagnosis = ["", "other", *np.where(y, "ADHD", "TD")[2:]]
    write_cohort(range(100, 140), diagnosis=diagnosis, motion=motion, drug=[MARKUP, "=no"] * 20)
    np.save("cohort/s102_toy.npy", series(102)[:20])
    Path("cohort/s103_toy.npy").unlink()
    Path("cohort/s104_toy.npy").write_text("junk")
    np.save("cohort/s105_toy.npy", series(107))
    np.save("cohort/s106_toy.npy", series(106) * (np.arange(12) > 5))
    options = ["--model", "model", "--report", "page", "--covariate", "drug"]
    done = cli("evaluate", "cohort", "--json", *options)
    said, found = read(), json.loads(done.out)
    assert done.status == 2 and "autis" not in said and f"drug: {MARKUP}" in said
    assert "40 subjects listed" in said and "34 analysed" in said and "s105 = s107" in said
    assert dict(pd.read_csv("page/tables/excluded.csv")[["subject", "reason"]].to_numpy()) == {
        "s100": "no diagnosis",
        "s101": "other group",
        "s102": "scan too short",
        "s103": "no scan",
        "s104": "scan could not be read or scored",
        "s106": "too many empty regions",
    }
    metrics = pd.read_csv("page/tables/metrics.csv").set_index(["model", "metric"])
    for name, figures in found["metrics"].items():
        assert dict(metrics.loc["toy", name][list(figures)]) == pytest.approx(figures, abs=5e-5)
    of_motion = metrics.at[("motion_only", "auc"), "value"]
    assert of_motion == pytest.approx(roc_auc_score(y[5:], motion[5:]), abs=0.05)
    for words in (
        "age_only",
        "drug_only",
        "matched on motion",
        "calibration slope",
        "ADHD from TD",
    ):
        assert words in said


def test_motion_from_a_pipelines_files_reaches_the_page(cli, linear):
    write_cohort(range(100, 112))
    for number in range(100, 112):
        Path(f"cohort/s{number}_toy.npy").rename(
            f"cohort/sub-s{number}_task-rest_atlas-toy_timeseries.npy"
        )
        moved = pd.DataFrame({"framewise_displacement": [0.1 + number % 2 / 10] * 90})
        moved.to_csv(f"cohort/sub-s{number}_task-rest_motion.tsv", sep="\t", index=False)
    assert cli("evaluate", "cohort", "--model", linear, "--report", "page").status == 0
    assert "motion_only 1.000" in read()


@pytest.mark.parametrize("recipe", [{}, {"features": None, "phenotypes": ["age"]}])
def test_sessions_are_counted_apart_and_any_model_gets_both_pages(cli, toy, recipe):
    toy.bundle("model", toy.job(classifier="logistic", **recipe))
    write_cohort(range(100, 116), person=[f"p{number % 8}" for number in range(16)])
    assert cli("evaluate", "cohort", "--model", "model", "--report", "page").status == 0
    assert "8 people with 16 sessions" in read() and ("uses no imaging" in read()) == bool(recipe)
    cli("predict", "cohort/s100_toy.npy", "--age", "9", "--model", "model", "--report", "page")
    assert "The scan of s100" in read() and ("uses no imaging" in read()) == bool(recipe)


def test_a_model_at_chance_does_not_beat_the_age_of_matched_groups(cli, linear):
    truth = np.random.default_rng(2).permutation(60) % 2
    ages = 8 + pd.Series(truth).groupby(truth).cumcount()
    write_cohort(range(100, 160), diagnosis=np.where(truth, "autism", "control"), age=ages)
    cli("evaluate", "cohort", "--model", linear, "--report", "page")
    assert "Read a baseline below chance as chance" in read() and "not shown to beat" in read()
    assert "holds" not in set(pd.read_csv("page/tables/confound_checks.csv")["verdict"])


def test_a_table_of_diagnoses_alone_gets_a_page_and_a_tiny_one_a_reason(cli, toy):
    toy.bundle("model", toy.job(classifier="ridge"))
    write_cohort(range(100, 106))
    table = pd.read_csv("cohort/participants.csv")[["subject", "diagnosis"]]
    table.to_csv("cohort/participants.csv", index=False)
    for _ in range(2):  # the first page is no part of the cohort
        assert cli("evaluate", "cohort", "--model", "model", "--report", "cohort/page").status == 0
    assert "baselines? Not checked" in read("cohort/page")
    table[1:].to_csv("cohort/participants.csv", index=False)
    done = cli("evaluate", "cohort", "--model", "model", "--report", "page")
    assert "2 of control could be scored" in done.err and not Path("page").exists()


@pytest.mark.parametrize("command", ["evaluate cohort", "predict cohort/s100_toy.npy --age 9"])
def test_a_report_overwrites_nothing_of_the_users(cli, linear, command):
    write_cohort(range(100, 106))
    Path("page").mkdir()
    Path("page/report.html").write_text("mine")
    for target, words in (("page", "no record of writing"), ("page/report.html/x", "in the way")):
        done = cli(*command.split(), "--model", linear, "--report", target)
        assert done.status == 2 and words in done.err
    assert [path.read_text() for path in Path("page").iterdir()] == ["mine"]


@pytest.mark.parametrize("prevalence", [[], ["--prevalence", "0.01"]])
def test_a_scan_is_placed_among_held_out_scores_at_any_prevalence(cli, linear, prevalence):
    np.save("scan.npy", series(61))
    own = load_model(linear).predict_series(series(61), age=15).probability
    quantiles = {
        side: np.interp(QUANTILES, [0, level, 1], [0, own, 1]).tolist()
        for side, level in (("case", 0.3), ("control", 0.85))
    }
    edited(linear, "model", scores=(Score(scheme="site", metrics={}, quantiles=quantiles),))
    cli("predict", "scan.npy", "--model", "model", "--age", "15", "--report", "page", *prevalence)
    assert "Held out: autism About 30%" in read() and "Held out: control About 85%" in read()


def test_ties_count_half():
    assert share_below([0.5] * 21, 0.5) == 0.5


def test_each_subject_gets_a_page_inside_the_folder(cli, linear):
    write_cohort(range(4))
    ids, files = ["../up", MARKUP, "ü", "é"], [f"cohort/s{n}_toy.npy" for n in range(4)]
    pd.DataFrame({"subject": ids, "file": files, "age": 70}).to_csv("table.csv", index=False)
    np.save(files[3], series(2)[:20])
    assert cli("predict", "table.csv", "--model", linear, "--report", "page").status == 2
    pages = {folder.name: read(folder) for folder in Path("page").iterdir()}
    assert set(pages) == {"___up", "_script__x_", "_", "__"}
    assert f"The scan of {MARKUP}" in pages["_script__x_"] and "too short" in pages["__"]
    assert "keeps no held-out scores" in pages["___up"]
    results = pd.read_csv("page/___up/tables/checks.csv", index_col="Check")["Result"]
    assert list(results[["Length, toy", "Age", "Repetition time"]]) == [
        "passed",
        "warning",
        "not checked",
    ]


def test_the_shipped_model_draws_a_scan_on_a_brain(cli):
    done = cli("predict", ROOT / "subject.csv", "--json", "--report", "page")
    explanation = json.loads(done.out)[0]["explanation"]
    assert "The 50 connections on the brain add" in read() and len(explanation["connections"]) == 10
    for name in ("networks", "regions"):
        total = pd.read_csv(f"page/tables/{name}.csv")["log_odds"].sum()
        assert total == pytest.approx(explanation["log_odds"], abs=1e-4)
        assert Path(f"page/figures/{name}.svg").exists()


@pytest.mark.parametrize("classifier", ["ridge", "rbf_svm"])
def test_the_whole_effect_is_all_that_differs_between_scans(toy, classifier):
    model = load_model(toy.bundle("model", toy.job(classifier=classifier)))
    found = [model.predict_series(series(number), explain=True) for number in (61, 62, 63)]
    assert np.ptp([logit(p.probability) - p.explanation.log_odds for p in found]) < 1e-4
    for own in (p.explanation for p in found):
        assert own.networks[-1].cumulative == pytest.approx(own.log_odds, abs=1e-5)
        assert own.largest[0].cumulative == pytest.approx(own.largest[0].log_odds, abs=1e-5)


@pytest.mark.parametrize(
    ("part", "whole", "words"),
    [(-0.2, -2, "10% of it"), (3, 2, "150% of it; the rest"), (1, -2, "none"), (1, 0, "cancel")],
)
def test_a_share_says_what_it_means(part, whole, words):
    leading = [Contribution("a", "b", part, part)]
    assert words in Explanation("exact", whole, leading, [], {}, []).share_of(
        leading, "connections"
    )
