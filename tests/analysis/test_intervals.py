import numpy as np
import pandas as pd
import pytest
from scipy import stats

from asdcli.analysis.intervals import Sample, Sampling, intervals, wilson
from asdcli.analysis.metrics import METRICS, measure, summarize
from tests.analysis.tables import predictions
from tests.analysis.worlds import RARE, WORLDS


def one_fold(size=300, seed=0, **columns):
    y = np.arange(size) % 3 == 0
    return predictions(y, y - 0.5 + np.random.default_rng(seed).normal(size=size), **columns)


def bounds(table, metric="auc", sampling=None):
    return (
        intervals(table, sampling or Sampling(), (metric,)).loc[0, ["low", "high"]].to_numpy(float)
    )


def test_a_saved_models_accuracy_gets_wilsons_interval():
    table = one_fold(2000)
    right = ((table["probability"] > 0.5) == (table["diagnosis"] == "case")).sum()
    expected = stats.binomtest(right, 2000).proportion_ci(method="wilson")
    np.testing.assert_allclose(bounds(table, "accuracy"), expected, atol=1e-4)
    np.testing.assert_allclose(wilson(right / 2000, 2000, stats.norm.ppf(0.975)), expected)


def test_a_saved_models_auc_gets_delongs_variance():
    table = one_fold()
    y, score = table["diagnosis"].eq("case").to_numpy(), table["score"].to_numpy()
    wins = score[y][:, None] > score[~y]
    expected = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    found = Sample(table, Sampling()).error(measure(table)["auc"]).variance
    assert found == pytest.approx(expected, rel=0.01)


def test_every_metrics_error_equals_a_plain_bootstraps():
    table, rng = one_fold(site=np.arange(300) % 2), np.random.default_rng(1)
    draws = [measure(table.iloc[rng.integers(300, size=300)]) for _ in range(600)]
    sample, measured = Sample(table, Sampling()), measure(table)
    for name in METRICS:
        expected = np.std([draw[name].value for draw in draws])
        assert sample.error(measured[name]).variance ** 0.5 == pytest.approx(expected, rel=0.1)


def test_repeats_are_not_new_subjects():
    once = one_fold(fold=np.arange(300) % 5)
    often = pd.concat(once.assign(repeat=repeat) for repeat in range(10))
    np.testing.assert_allclose(bounds(often), bounds(once))
    assert intervals(often)["repeats"].eq(10).all()


def test_a_persons_second_scan_is_not_a_new_subject():
    once = one_fold()
    twice = pd.concat([once, once.assign(subject=once["subject"] + "b")])
    groups = pd.Series([*once["subject"]] * 2, index=twice["subject"])
    np.testing.assert_allclose(bounds(twice, sampling=Sampling(groups)), bounds(once))
    assert np.ptp(bounds(twice)) < 0.75 * np.ptp(bounds(once))


@pytest.mark.parametrize(("sites", "wider"), [(12, True), (4, False)])
def test_unseen_institutions_that_differ_widen_the_interval_where_there_are_enough(sites, wider):
    y, site = np.arange(2400) % 2 == 0, np.arange(2400) // 2 % sites
    score = y * 2 * (site % 2) + np.random.default_rng(0).normal(size=2400)
    table = predictions(y, score, fold=site)
    ratio = np.ptp(bounds(table, sampling=Sampling(unseen_sites=True))) / np.ptp(bounds(table))
    assert ratio > 3 if wider else ratio == 1


def test_a_perfect_score_on_few_subjects_is_not_certain():
    y = np.arange(20) % 2 == 0
    for metric in ("accuracy", "auc"):
        low, high = bounds(predictions(y, y - 0.5), metric)
        assert 0.6 < low < 0.85
        assert high == 1


def test_an_undefined_metric_has_no_interval_and_the_rest_hold_their_value():
    table = predictions([1, 1, 1], [1.0, -1, 2])
    found = intervals(table).set_index("metric")
    assert found.loc["auc", ["value", "low", "high"]].isna().all()
    np.testing.assert_allclose(found["value"], summarize(table).loc["m"])
    assert found.dropna(subset="value").eval("0 <= low <= value <= high <= 1").all()


@pytest.mark.parametrize("name", RARE)
def test_the_auc_is_covered_where_the_diagnosis_is_rare(name):
    # Only the first is near 95%, and it takes many cohorts to tell that from 94%.
    cohorts = 2000 if name == next(iter(RARE)) else 200
    assert RARE[name].coverage(cohorts)[0] >= 0.94


def test_the_degrees_of_freedom_are_those_of_brunner_and_munzels_test():
    y = np.arange(200) < 12
    score = np.random.default_rng(0).normal(size=200) * np.where(y, 3, 1) + 2 * y
    table = predictions(y, score)
    auc = measure(table)["auc"]
    error = Sample(table, Sampling()).error(auc)
    p = 2 * stats.t.sf(abs(auc.value - 0.5) / error.variance**0.5, error.freedom)
    assert p == pytest.approx(stats.brunnermunzel(score[y], score[~y]).pvalue, rel=0.01)


def test_families_that_hold_both_classes_count_once():
    y, family = np.arange(200) % 2 == 0, np.arange(200) // 2
    rng = np.random.default_rng(0)
    scores = y + rng.normal(size=(3000, 100))[:, family] + 0.5 * rng.normal(size=(3000, 200))
    true_spread = np.std([(score[y][:, None] > score[~y]).mean() for score in scores])
    tables = [predictions(y, score) for score in scores[:40]]
    sample = Sample(tables[0], Sampling(pd.Series(family, tables[0]["subject"])))
    errors = [sample.error(measure(table)["auc"]) for table in tables]
    spread = np.mean([error.variance for error in errors]) ** 0.5
    assert spread == pytest.approx(true_spread, rel=0.06)
    assert max(error.freedom for error in errors) <= 99


@pytest.mark.parametrize("name", WORLDS)
def test_intervals_cover_the_truth_at_about_their_rate(name):
    covered = WORLDS[name].coverage(300)
    assert ((covered >= 0.925) & (covered <= 0.99)).all(), covered
