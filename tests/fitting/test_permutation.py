from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import kstest

from asdcli._util.ranking import auc
from asdcli.analysis.comparisons import permutation_p
from asdcli.cohort.folds import make_folds
from asdcli.fitting.permutation import (
    null_auc,
    null_aucs_in,
    over_folds,
    permutation_count,
    shuffles,
)
from asdcli.fitting.steps import StepStore
from asdcli.params import Split
from tests.fitting.test_lacking import job_of

SPLIT = Split(folds=3, inner_folds=2)


def nulls(job, folds, count):
    cases = job.data.cases[shuffles(job.data.table, folds.final.train, 0, range(count))]
    return over_folds(np.array([null_aucs_in(job, f, cases) for f in folds.outer]), folds.outer)


def test_solving_all_at_once_equals_refitting_for_each():
    job = job_of("multiview_pheno", 90, 0, (1, 1, 1))
    folds = make_folds(job.data.table, SPLIT, 0)
    one_by_one = [null_auc(job, SPLIT, folds, number) for number in range(6)]
    np.testing.assert_allclose(nulls(job, folds, 6), one_by_one, atol=1e-6)
    assert np.ptp(one_by_one) > 0.05


def test_p_is_uniform_when_the_diagnosis_follows_only_the_site():
    found = []
    for seed in range(100):
        job = job_of("multiview", 60, seed)
        rng, table = np.random.default_rng([1, seed]), job.data.table
        cases = rng.random(60) < np.array([0.25, 0.5, 0.75])[table["site"].astype(int)]
        job = replace(
            job,
            data=job.data.with_diagnoses(np.where(cases, "case", "control")),
            views=job.views[:1],
            recipe=replace(job.recipe, steps=job.recipe.steps[1:], grid={"alpha": [0.1, 3]}),
        )
        folds = make_folds(job.data.table, SPLIT, seed)
        real = np.array([null_aucs_in(job, fold, cases[None]) for fold in folds.outer])
        found.append(permutation_p(over_folds(real, folds.outer)[0], nulls(job, folds, 99)))
    assert kstest(found, "uniform").pvalue > 0.05
    assert np.mean(np.array(found) <= 0.05) <= 0.1


def test_only_recipes_that_solve_them_at_once_get_permutations_unasked(toy):
    def count(asked=None, **written):
        return permutation_count(toy.job(**{"classifier": "ridge"} | written), asked)

    assert (count(), count(0), count(9)) == (999, 0, 9)
    assert count(classifier="linear_svm") == count(steps=["rfe"]) == 0
    assert count(settings={"view_weights": "learnt"}) == 0


def test_kept_inner_products_give_the_same_and_follow_the_steps(tmp_path, monkeypatch):
    job = job_of("multiview", 90, 0, (2, 2, 2))
    fold = make_folds(job.data.table, SPLIT, 0).outer[0]
    kept = replace(job, store=StepStore(kernels=tmp_path))
    other = replace(job.recipe, steps=job.recipe.steps[:1])
    expected = [each.run(fold).scores for each in (job, replace(job, recipe=other))]
    kept.run(fold)
    np.testing.assert_array_equal(replace(kept, recipe=other).run(fold).scores, expected[1])
    monkeypatch.setattr("asdcli.fitting.kernels.gram", lambda _: pytest.fail("computed again"))
    np.testing.assert_array_equal(kept.run(fold).scores, expected[0])
    assert auc(job.data.cases[fold.test], expected[0]) > 0.7
