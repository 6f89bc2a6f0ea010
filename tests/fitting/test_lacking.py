"""Simulated views that some subjects lack."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression

from asdcli._util.logistic import logit
from asdcli._util.ranking import auc
from asdcli.classifiers.base import Runtime
from asdcli.classifiers.kernel.view_weights import _cost
from asdcli.cohort.folds import Fold, make_folds
from asdcli.connectivity.views import View
from asdcli.fitting.crossval import Job
from asdcli.fitting.dataset import Dataset
from asdcli.fitting.kernels import SubjectSpace
from asdcli.fitting.phenotypes import LUCK, giveaway
from asdcli.fitting.steps import TrainingSet
from asdcli.model.recipes import resolve
from asdcli.params import Params, Split

FIRST, SECOND, TABLE = View("a", "log"), View("b", "log"), View("t", "measures")
WIDTHS = {FIRST: 300, SECOND: 190, TABLE: 20}


def job_of(recipe, count, seed, signals=(0, 0, 0), lacking=(), prevalence=0.5, by_age=False):
    """Every view has strong effects of age and site. `lacking` is missing for most cases."""
    rng = np.random.default_rng(seed)
    cases, site = rng.random(count) < prevalence, rng.integers(3, size=count)
    table = pd.DataFrame({"age": rng.uniform(7, 40, count), "site": site.astype(str)})
    table = table.assign(subject=table.index, group=table.index)
    table = table.assign(diagnosis=np.where(cases, "case", "control"), sex="male", eyes="open")
    table = table.assign(handedness="right", fiq=100.0, viq=100.0, piq=100.0)
    source, is_prone = {}, cases == (table["age"] < 23) if by_age else cases
    for (view, width), signal in zip(WIDTHS.items(), signals, strict=True):
        effects = np.c_[
            table["age"] / 20 if by_age else np.log(table["age"]),
            np.eye(3)[site],
            signal * cases / width**0.5,
        ]
        values = 5 + effects @ rng.normal(size=(5, width)) + rng.normal(size=(count, width))
        if view in lacking:
            values[rng.random(count) < np.where(is_prone, 0.8, 0.1)] = np.nan
        source[view] = source[replace(view, lacked=True)] = values.astype(np.float32)
    atlases = {view.atlas: SimpleNamespace(size=size) for view, size in ((FIRST, 25), (SECOND, 20))}
    views = [replace(view, lacked=view in lacking) for view in WIDTHS]
    return Job(resolve(Params(), recipe), views, Dataset(table, atlases, source), Runtime())


def holdout(job, tested):
    train = np.arange(len(job.data.table) - tested)
    return Fold(0, 0, train, np.arange(len(train), len(job.data.table)), train % 3)


@pytest.mark.parametrize("recipe", ["multimodal", "multimodal_pheno", "multiview"])
@pytest.mark.parametrize("lacking", [[SECOND], [TABLE], [FIRST, TABLE]], ids=["b", "t", "a+t"])
def test_lacking_a_view_tells_the_model_nothing(recipe, lacking):
    aucs, of_the_lack = [], []
    for seed in range(12):
        job = job_of(recipe, 450, seed, lacking=lacking)
        fold = holdout(job, 300)
        result, cases = job.run(fold), job.data.cases[fold.test]
        aucs.append([auc(cases, result.scores), auc(cases, result.probabilities)])
        of_the_lack.append(auc(cases, np.isnan(job.data.source[lacking[0]][fold.test, 0]) * 1.0))
    assert np.mean(of_the_lack) > 0.8
    np.testing.assert_allclose(np.mean(aucs, axis=0), 0.5, atol=0.03)


@pytest.mark.parametrize("lacking", [SECOND, TABLE], ids=["b", "t"])
def test_nor_does_it_where_young_cases_and_old_controls_lack_it(lacking):
    aucs = []
    for seed in range(10):
        job = job_of("multimodal", 600, seed, lacking=[lacking], by_age=True)
        fold = holdout(job, 300)
        unguarded = replace(job, views=list(WIDTHS))
        aucs.append([auc(job.data.cases[fold.test], j.run(fold).scores) for j in (job, unguarded)])
    guarded, unguarded = np.mean(aucs, axis=0)
    assert guarded == pytest.approx(0.5, abs=0.03) and unguarded > 0.56


@pytest.mark.parametrize(
    ("signals", "prevalence"), [((1.3, 1.3, 1.3), 0.5), ((0.7, 0, 2.5), 0.5), ((1.5, 0, 2), 0.25)]
)
def test_a_subject_without_a_view_gets_a_calibrated_probability(signals, prevalence):
    job = job_of("multimodal", 4900, 0, signals, prevalence=prevalence)
    fold = holdout(job, 4000)
    model, (source, table) = job.fit(fold), job.data.subjects(fold.test)
    cases = job.data.cases[fold.test]
    # A probability assumes the training set's prevalence.
    weights = np.where(
        cases, *(np.mean(job.data.cases[fold.train] == s) / np.mean(cases == s) for s in (1, 0))
    )
    for kept in ([FIRST, SECOND, TABLE], [TABLE], [FIRST, SECOND]):
        views = {view: source[view] + (0 if view in kept else np.nan) for view in WIDTHS}
        probability = model.probability(model.score(views, table))
        refit = LogisticRegression(C=1e6).fit(logit(probability)[:, None], cases, weights)
        better = refit.predict_proba(logit(probability)[:, None])[:, 1]
        assert np.abs(probability - better).mean() < 0.04


def test_weights_go_to_the_view_with_the_signal_and_otherwise_stay_near_the_rule():
    rule = np.sqrt(list(WIDTHS.values())) / np.sqrt(list(WIDTHS.values())).sum()
    job = job_of("multimodal", 400, 0)
    np.testing.assert_allclose(job.fit(holdout(job, 0)).state["view_shares"], rule, atol=0.12)
    job = job_of("multimodal", 400, 0, (0, 3, 0))
    assert job.fit(holdout(job, 0)).state["view_shares"][1] > 0.6 > rule[1]


def test_the_likelihoods_gradient_is_its_slope():
    rng = np.random.default_rng(0)
    has = np.c_[np.ones(30), rng.random((30, 2)) < 0.7]
    rows = rng.normal(size=(3, 30, 8)) * has.T[:, :, None] / 3
    given = (rng.normal(size=3), rows @ rows.transpose(0, 2, 1), has, rng.choice([-1, 1], 30), 0.3)
    moves = rng.normal(size=3)
    slope = approx_fprime(moves, lambda at: _cost(at, *given)[0], 1e-7)
    np.testing.assert_allclose(_cost(moves, *given)[1], slope, atol=1e-4)


@pytest.mark.parametrize("lacking", [[], [SECOND, TABLE]], ids=len)
def test_scores_from_inner_products_are_the_saved_models(lacking):
    job = job_of("multimodal_pheno", 200, 0, (1, 1, 1), lacking)
    job = replace(job, recipe=replace(job.recipe, calibration="none"))
    fold = holdout(job, 60)
    space = SubjectSpace(TrainingSet(job.data, fold.train), fold.test)
    train, test = space.inputs(space.training.model(job.recipe, job.views))
    held_out = job.recipe.classifier.held_out(train, job.data.cases[fold.train], test)
    np.testing.assert_allclose(held_out.scores, job.run(fold).scores, atol=1e-4)


def test_a_view_that_only_test_subjects_have_is_passed_over():
    job = job_of("multimodal", 120, 0, (2, 2, 2))
    fold = holdout(job, 30)
    job.data.source[SECOND][fold.train] = np.nan
    without = replace(job, views=[FIRST, TABLE]).run(fold)
    np.testing.assert_allclose(job.run(fold).probabilities, without.probabilities, atol=1e-4)


def test_nothing_is_learnt_from_a_test_subjects_views():
    job = job_of("multimodal", 120, 0, (2, 2, 2), [TABLE])
    fold = make_folds(job.data.table, Split(), 0).outer[0]
    before = job.fit(fold)
    job.data.source[TABLE][fold.test], job.data.source[FIRST][fold.test] = 1e3, np.nan
    after = job.fit(fold)
    np.testing.assert_equal((after.state, after.calibration), (before.state, before.calibration))


def test_the_guard_stops_a_clinical_score_and_lets_hundreds_of_measures_by():
    rng, cases, luck = np.random.default_rng(0), np.arange(45) < 5, LUCK / 700
    noise = [pd.Series(row) for row in rng.normal(size=(700, 45))]
    assert any(giveaway(column, cases, "amount") for column in noise)
    assert not any(giveaway(column, cases, "amount", luck) for column in noise)
    assert "AUC 1.00" in giveaway(pd.Series(cases * 1.0), cases, "number", luck)
    assert "merely having" in giveaway(noise[0].where(cases), cases, "amount", luck)
