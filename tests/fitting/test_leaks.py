"""Each of these fails if anything is learnt from a test subject."""

from dataclasses import replace

import numpy as np
import pytest

from asdcli._util import methods
from asdcli._util.ranking import auc
from asdcli.analysis.metrics import summarize
from asdcli.classifiers.base import Runtime
from asdcli.cohort.folds import make_folds
from asdcli.errors import InputError
from asdcli.fitting import shortcuts
from asdcli.fitting.crossval import Job, predictions
from asdcli.fitting.dataset import Dataset
from asdcli.model import recipes
from asdcli.steps.base import Step
from tests.cohorts import DEFAULTS, quick, simulated, split

EVERY_STEP = {
    "features": {"kind": "tangent"},
    "steps": [
        {"drop_regions": {"emptiest": 3}},
        "motion",
        "age",
        {"harmonize": {"fit_on": "controls", "covariates": ["age", "sex"]}},
        "scale",
        "standardize",
        {"rfe": {"keep": 200, "step": 0.3, "C": 1}},
        "normalize",
        "tolerate",
        {"pca": {"components": 10}},
    ],
    "phenotypes": ["site", "fiq"],
    "classifier": "linear_svm",
    "grid": {"C": [0.01, 1]},
}
BRIEF = {"epochs": 2, "trees": 5}


def job_of(recipe, cohort, data):
    return Job(recipe, recipe.views(cohort), data, Runtime(bfloat16=True))


def learnt(job, fold):
    model = job.fit(fold)
    states = [chain.states for chain in model.chains]
    return (
        states,
        model.encoding,
        model.state,
        model.calibration,
        model.choice,
        model.inner_auc,
    )


def tampered(job, rows):
    """The same job with everything about these subjects changed."""
    rng, table = np.random.default_rng(1), job.data.table.copy()
    table.loc[rows, "diagnosis"] = np.where(job.data.cases[rows], "control", "case")
    table.loc[rows, ["age", "fiq", "viq", "piq", "motion"]] *= 1.7
    table.loc[rows, ["site", "sex", "eyes", "handedness"]] = [
        "elsewhere",
        "female",
        "closed",
        "left",
    ]
    views = [view for view, _ in job.recipe.chains(job.views)]
    if views and job.recipe.features.other_forms:
        views += [form for view in views for form in view.other_forms(job.data.atlases)]
    features = {view: job.data.source[view].copy() for view in views}
    for values in features.values():
        values[rows] = rng.uniform(-0.02, 0.02, values[rows].shape)
        values[rows, :300] = np.nan
    return replace(job, data=Dataset(table, job.data.atlases, features))


def test_the_catch_all_recipe_has_every_step():
    cohort, _ = simulated(subjects=60, sites=2)
    recipe = recipes.parse(EVERY_STEP, "")
    ((_, steps),) = recipe.chains(recipe.views(cohort))
    assert {step.name for step in steps} == set(methods.names(Step))


@pytest.mark.parametrize("name", [*DEFAULTS.recipes, "every step"])
def test_changing_test_subjects_changes_nothing_fitted(name):
    recipe = recipes.parse(EVERY_STEP, "") if name == "every step" else quick(name, limits=BRIEF)
    job = job_of(recipe, *simulated(subjects=60, sites=2))
    fold = make_folds(job.data.table, split(inner_folds=2), 0).outer[0]
    original = learnt(job, fold)
    np.testing.assert_equal(learnt(tampered(job, fold.test), fold), original)
    with pytest.raises(AssertionError):  # the comparison does notice a training subject
        np.testing.assert_equal(learnt(tampered(job, fold.train[:1]), fold), original)


def cross_validated_auc(job, seed=0):
    folds = make_folds(job.data.table, split(folds=2, inner_folds=2), seed).outer
    table = predictions("model", job.data.table, folds, [job.run(fold) for fold in folds])
    return summarize(table).loc["model", "auc"]


def shuffled():
    cohort, data = simulated(subjects=400, sites=2, effect=1.5)
    return cohort, data.with_diagnoses(
        np.random.default_rng(0).permutation(data.table["diagnosis"])
    )


# With 400 subjects a cross-validated AUC by chance has a standard deviation near 0.035.
CHANCE = pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("name", DEFAULTS.recipes)
def test_every_model_is_at_chance_on_shuffled_diagnoses(name):
    recipe = quick(name, limits={"epochs": 8, "trees": 30}, calibration="none", grid={})
    assert cross_validated_auc(job_of(recipe, *shuffled())) == CHANCE


def test_inner_folds_are_at_chance_too_so_they_refit_the_selection():
    job = job_of(quick("linear_svm"), *shuffled())
    assert job.fit(make_folds(job.data.table, split(), 0).outer[0]).inner_auc == CHANCE


def test_the_same_data_does_expose_a_leak():
    job = job_of(quick("linear_svm"), *shuffled())
    fold = make_folds(job.data.table, split(), 0).outer[0]
    assert auc(job.data.cases[fold.test], shortcuts.steps_on_everyone(job, fold)[0]) > 0.9


@pytest.mark.parametrize("name", [*DEFAULTS.models[:-1]])
def test_default_imaging_models_get_little_from_a_sites_share_of_autism(name):
    """ComBat leaves a trace of site, worth about 0.05 here, and one split's noise is as large."""
    recipe = quick(name, phenotypes=[], calibration="none", grid={})
    job = job_of(recipe, *simulated(signal="site", subjects=400, sites=3))
    assert np.mean([cross_validated_auc(job, seed) for seed in range(2)]) == CHANCE


def test_without_harmonization_that_share_is_learnt():
    recipe = quick("multiview", steps=["normalize"])
    assert (
        cross_validated_auc(job_of(recipe, *simulated(signal="site", subjects=400, sites=3))) > 0.7
    )


@pytest.mark.parametrize(
    "written",
    [
        {"phenotypes": ["diagnosis"]},
        {"phenotypes": ["Subject"]},
        {"features": {}, "steps": [{"harmonize": {"fit_on": "all", "covariates": ["diagnosis"]}}]},
    ],
)
def test_no_parameter_hands_a_model_the_diagnosis(written):
    with pytest.raises(InputError, match="no model may take"):
        recipes.parse(written | {"classifier": "logistic"}, "recipes.mine")
