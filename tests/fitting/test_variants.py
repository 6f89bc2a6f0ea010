from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from asdcli.connectivity.views import View
from asdcli.fitting.steps import StepStore
from asdcli.model.variants import variants
from asdcli.steps.normalize import Normalize
from tests.toy import FOLD, HARMONIZE

AGELESS = {"age_functions": 1}


def test_there_is_a_variant_for_each_thing_that_a_subject_may_lack():
    def names(atlases, bands, without_age):
        views = [View(atlas, "log", band) for atlas in atlases for band in bands]
        return [variant.name for variant in variants(views, without_age)]

    assert names("ab", [False, True], {}) == ["a + b, TR", "a + b", "a, TR", "a", "b, TR", "b"]
    assert names("a", [True], AGELESS) == ["a, TR, age", "a, TR"]
    assert names("", [], {}) == [""]


@pytest.mark.parametrize("grid", [{}, {"alpha": [0.01, 10], "harmonize.fit_on": ["all", "off"]}])
def test_variants_fitted_together_are_those_fitted_one_by_one(toy, grid):
    job = toy.job(
        features={"kind": "log", "band_pass": "both"},
        steps=[HARMONIZE, "normalize", "tolerate"],
        classifier="ridge",
        settings={"age_functions": 3},
        grid=grid,
        fallbacks={"without_age": AGELESS},
    )
    results = job.run_variants(FOLD)
    models = job.models(FOLD, results)
    assert [model.needs_age for model in models] == [True, False, True, False]
    assert len({result.scores[0] for result in results}) == 4
    for variant, result, model in zip(job.variants, results, models, strict=True):
        recipe = replace(job.recipe, classifier=job.recipe.choose(variant.changes).classifier)
        alone = replace(job, recipe=recipe, views=list(variant.views)).run(FOLD)
        assert alone.choice == result.choice
        np.testing.assert_allclose(result.probabilities, alone.probabilities, atol=1e-6)
        np.testing.assert_allclose(
            model.score(*job.data.subjects(FOLD.test)), alone.scores, atol=1e-6
        )


@pytest.mark.parametrize("steps", [["normalize", "tolerate"], ["normalize"]])
def test_tolerate_leaves_no_form_a_mean_shift(toy, steps):
    job = toy.job(features={"kind": "log", "other_forms": True}, steps=steps, classifier="ridge")
    model, (view,), (source, table) = job.fit(FOLD), job.views, job.data.subjects(FOLD.train)
    forms = [view, *view.other_forms(job.data.atlases)]
    means = [model.score({view: source[form]}, table).mean() for form in forms]
    assert (np.ptp(means) < 1e-4) == model.tolerates_preprocessing == ("tolerate" in steps)
    assert (
        not replace(job, data=replace(job.data, has_series=False)).fit(FOLD).tolerates_preprocessing
    )


def test_views_that_differ_in_any_way_store_their_steps_apart():
    plain, steps = View("toy", "log"), (Normalize(),)
    data = SimpleNamespace(cases=np.array([True, False]))
    views = [plain, replace(plain, raw=True), replace(plain, any_atlas=True)]
    assert len({StepStore().keys(view, steps, data, np.arange(2))[0] for view in views}) == 3
