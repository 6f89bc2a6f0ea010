from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from sklearn.linear_model import Ridge as Reference

from asdcli._util.ranking import auc
from asdcli.analysis.metrics import summarize
from asdcli.classifiers.base import Inputs, Runtime
from asdcli.classifiers.ridge import Ridge
from asdcli.cohort.folds import make_folds
from asdcli.connectivity.views import View
from asdcli.errors import InputError
from asdcli.fitting.crossval import Job
from asdcli.fitting.dataset import Dataset
from asdcli.fitting.transfer import alone, side_by_side
from asdcli.model import recipes
from asdcli.model.fitted import Model
from asdcli.model.score import Score
from asdcli.params import Split
from asdcli.predict.leaks import LUCK, chance_of_separation, check_scores
from tests.cohorts import people
from tests.toy import ATLAS

VIEW = View("toy", "pearson")
WRITTEN = {"start_from": "x", "features": {}, "steps": ["normalize"], "classifier": "ridge"}


def lab(seed, own, start, size=60, **written):
    """`own` and `start` are how far the edges and the starting model set the diagnoses apart."""
    rng, cases = np.random.default_rng(seed), np.arange(size) % 2 == 1
    edges = rng.normal(size=(size, 66)) + own / np.sqrt(66) * cases[:, None]
    recipe = recipes.parse(WRITTEN | written, "recipe")
    table = pd.DataFrame({"diagnosis": np.where(cases, "case", "control"), "age": np.nan})
    table = table.assign(subject=table.index, group=table.index, site="one")
    table[recipe.start_column([VIEW])] = 1.2 * rng.normal(start * (cases - 0.5))
    data = Dataset(table, {"toy": ATLAS}, {VIEW: edges.astype(np.float32)})
    return Job(recipe, [VIEW], data, Runtime())


def mean_aucs(own, start, labs=12):
    found = []
    for seed in range(labs):
        job = lab(seed, own, start)
        folds = make_folds(job.data.table, Split(), seed).outer
        results = ([each.run(fold) for fold in folds] for each in (alone(job), job))
        found.append(summarize(side_by_side(job, folds, *results))["auc"])
    return pd.DataFrame(found).mean()


def test_trust_runs_from_ridge_through_its_residuals_to_the_frozen_model():
    rng = np.random.default_rng(0)
    edges, start, cases = rng.normal(size=(50, 80)), rng.normal(size=50), rng.random(40) < 0.4
    train, test = (
        Inputs(edges[at], np.empty((len(start[at]), 0)), start[at] * np.nan, start=start[at])
        for at in (slice(40), slice(40, None))
    )

    def scores(trust):
        ridge = Ridge(trust=trust)
        return ridge.score(ridge.fit(train, cases, Runtime()), test)

    coded, expected = np.where(cases, 1, -1), np.tanh(start / 2)
    reference, left = Reference(train.grams[0].diagonal().mean()), coded - expected[:40]
    corners = [
        reference.fit(train.edges, coded).predict(test.edges),
        expected[40:] + reference.fit(train.edges, left).predict(test.edges),
        expected[40:] + left.mean(),
    ]
    for trust in (0, 0.2, 0.5, 0.9, 1):
        between = [np.interp(trust, [0, 0.5, 1], subject) for subject in np.transpose(corners)]
        np.testing.assert_allclose(scores(trust), between, atol=1e-5)


def test_a_useful_start_beats_the_lab_alone():
    found = mean_aucs(own=1.4, start=1.2)
    assert found["transferred"] > max(found["alone"] + 0.05, found["frozen"] - 0.02)


def test_a_useless_start_costs_next_to_nothing():
    found = mean_aucs(own=1.6, start=0)
    assert found["alone"] > 0.65
    assert found["transferred"] > found["alone"] - 0.02


def test_random_diagnoses_score_at_chance():
    assert mean_aucs(own=0, start=0)["transferred"] == pytest.approx(0.5, abs=0.06)


def test_trust_follows_the_evidence_beside_another_grid():
    def trust(own, start):
        job = lab(0, own, start, size=200, grid={"alpha": [0.1, 1.0], "trust": [1, 0, 0.5]})
        return job.fit(make_folds(job.data.table, Split(), 0).final).choice["trust"]

    assert trust(own=3, start=0) < 0.05
    assert trust(own=2, start=1.2) == pytest.approx(0.5, abs=0.1)
    assert trust(own=0, start=2) > 0.8


def test_nothing_of_a_test_fold_reaches_the_fit():
    job = lab(0, 1.4, 1.2)
    fold, table = make_folds(job.data.table, Split(), 0).outer[0], job.data.table.copy()
    table.loc[fold.test, ["diagnosis", job.recipe.start_column([VIEW])]] = "case", 9.0
    first, second = job.fit(fold), replace(job, data=replace(job.data, table=table)).fit(fold)
    assert (first.choice, first.calibration) == (second.choice, second.calibration)
    np.testing.assert_equal(first.state, second.state)


@pytest.mark.parametrize("size", [10, 20, 80, 400])
def test_luck_seldom_stops_an_honest_run_even_at_an_easy_site(size):
    rng, cases = np.random.default_rng(size), np.arange(size) % 2 == 1
    honest = rng.normal(1.8 * cases, size=(1000, size))
    assert np.mean([auc(cases, scores) for scores in honest]) == pytest.approx(0.9, abs=0.01)
    chances = np.array([chance_of_separation(scores, cases, 0.9) for scores in honest])
    assert (chances < LUCK).sum() <= 4
    assert np.mean(chances < 0.5) == pytest.approx(0.5, abs=0.06)
    for sign in (1, -1):
        assert chance_of_separation(rng.normal(sign * 12 * cases), cases, 0.9) < LUCK


def test_scores_are_held_against_those_of_the_model_that_gave_them(toy):
    def check(size, area, top):
        cases = np.arange(size) % 2 == 1
        scores = ndtri((np.arange(size) // 2 + 0.5) / (size / 2)) + 2**0.5 * ndtri(area) * cases
        table = people(size, sites=1, diagnosis=np.where(cases, "case", "control"))
        quoted = Score(scheme="site", metrics={}, intervals={"auc": (0.5, top)})
        model = Model(recipes.parse(WRITTEN, ""), (), {}, scores=(quoted,))
        check_scores("transfer", model, replace(toy.cohort, table=table), scores)

    with pytest.raises(InputError, match="far beyond"):
        check(56, 0.98, top=0.78)  # as a strongly regularized model scores its training subjects
    check(56, 0.98, top=0.93)
    check(2000, 0.88, top=0.7)  # an easier question


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"classifier": "logistic"}, "the classifier ridge"),
        ({"start_from": None, "settings": {"trust": 0.5}}, "needs `start_from`"),
    ],
)
def test_a_recipe_that_would_ignore_its_start_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        recipes.parse(WRITTEN | changes, "recipe")
