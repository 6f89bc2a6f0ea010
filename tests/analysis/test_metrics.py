import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from asdcli._util.ranking import auc
from asdcli.analysis.metrics import METRICS, summarize
from tests.analysis.tables import predictions


@given(st.lists(st.tuples(st.booleans(), st.integers(-3, 3)), min_size=1, max_size=30))
def test_auc_equals_scikit_learns_with_ties(pairs):
    y, score = map(np.array, zip(*pairs, (True, 0), (False, 1), strict=True))
    assert auc(y, score) == pytest.approx(reference.roc_auc_score(y, score))


def plain_metrics(fold):
    y, called = fold["diagnosis"] == "case", fold["probability"] > 0.5
    sites = [site for _, site in fold.groupby("site") if site["diagnosis"].nunique() == 2]
    by_site = [reference.roc_auc_score(s["diagnosis"] == "case", s["score"]) for s in sites]
    return [
        reference.accuracy_score(y, called),
        reference.balanced_accuracy_score(y, called),
        reference.recall_score(y, called),
        reference.recall_score(~y, ~called),
        reference.precision_score(y, called),
        reference.f1_score(y, called),
        reference.roc_auc_score(y, fold["score"]),
        np.average(by_site, weights=[len(site) for site in sites]),
        reference.brier_score_loss(y, fold["probability"]),
    ]


def test_every_metric_is_the_size_weighted_mean_of_scikit_learns():
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.4
    table = predictions(
        y,
        (y + rng.normal(size=400)).round(1),
        repeat=rng.integers(2, size=400),
        fold=rng.choice(3, 400, p=[0.6, 0.25, 0.15]),
        site=np.where(y & (rng.random(400) < 0.2), "autism only", rng.choice(["A", "B"], 400)),
    )
    folds = [fold for _, fold in table.groupby(["repeat", "fold"])]
    expected = np.average([*map(plain_metrics, folds)], axis=0, weights=[*map(len, folds)])
    summary = summarize(table)
    assert tuple(summary.columns) == METRICS
    np.testing.assert_allclose(summary.loc["m"], expected)


def test_folds_are_never_pooled():
    table = predictions([0, 1, 0, 1], [0.0, 1, 10, 11], fold=[0, 0, 1, 1])
    assert summarize(table).loc["m", "auc"] == 1


def test_a_fold_with_one_diagnosis_counts_only_where_a_metric_is_defined():
    table = predictions([0, 1, 0, 0], [-1.0, 1, 1, 1], fold=[0, 0, 1, 1])
    row = summarize(table).loc["m"]
    assert row[["auc", "sensitivity", "precision", "f1", "balanced_accuracy"]].eq(1).all()
    assert row["specificity"] == row["accuracy"] == 0.5


def test_a_metric_that_is_undefined_everywhere_is_nan():
    row = summarize(predictions([0, 0], [-1.0, 1])).loc["m"]
    assert list(row.dropna().index) == ["accuracy", "specificity", "brier"]
    assert np.isnan(auc(np.array([True, True]), np.array([1, 2])))


def test_models_keep_their_order():
    table = pd.concat(predictions([0, 1], [0.0, 1], model=name) for name in "zam")
    assert list(summarize(table).index) == list("zam")
