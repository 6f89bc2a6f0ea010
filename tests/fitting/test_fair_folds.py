"""With random diagnoses, every model's mean AUC is 0.5, in the outer folds and in the inner ones.

It is exactly so if the folds depend on nothing but the diagnoses: whatever was learnt from a
training set, any test subject is then as likely as any other to be a case. The first test shows
that, and `test_leaks.py` that no default recipe learns from a test subject. The others measure it
for the recipes that take site, which are those that unfair folds flatter.
"""

import numpy as np
import pandas as pd
import pytest

from asdcli._util.ranking import auc
from asdcli.atlases.atlas import Atlas
from asdcli.classifiers.base import Runtime
from asdcli.cohort import folds as splitting
from asdcli.connectivity.views import View
from asdcli.fitting.crossval import Job
from asdcli.fitting.dataset import Dataset
from asdcli.model import recipes
from tests.cohorts import people, quick, split

SUBJECTS, SITES, LABELLINGS = 1000, 20, 60  # the mean's standard error is about 0.003
TWO_BY_TWO = split(folds=2, inner_folds=2)
FIXED = {"calibration": "none", "grid": {}}
RECIPES = {
    "site_only": recipes.parse({"phenotypes": ["site"], "classifier": "logistic"} | FIXED, ""),
    "phenotypes_only": quick("phenotypes_only", **FIXED),
    "multiview_pheno": quick("multiview_pheno", **FIXED),
}


@pytest.fixture
def stratified_by_site(monkeypatch):
    def deal(table, shares, rng):
        order = np.lexsort([rng.random(len(table)), table["diagnosis"], table["site"]])
        return np.argsort(order) % len(shares)

    monkeypatch.setattr(splitting, "deal", deal)


def folds_ignore_all_but_the_diagnosis(settings):
    table = people(120, sites=5)
    other = people(120, sites=4, seed=1, diagnosis=table["diagnosis"])
    first, second = (splitting.make_folds(each, settings, 0) for each in (table, other))
    pairs = zip([*first.outer, first.final], [*second.outer, second.final], strict=True)
    return all(
        np.array_equal(a.test, b.test) and np.array_equal(a.inner, b.inner) for a, b in pairs
    )


def mean_aucs(recipe, labellings):
    """In the outer folds, and in the final model's inner ones."""
    rng, table = np.random.default_rng(0), people(SUBJECTS, SITES)
    view, site = View("tiny", "log"), pd.factorize(table["site"])[0]
    edges = (rng.normal(size=(SUBJECTS, 496)) + rng.normal(size=(SITES, 496))[site]).astype("f4")
    atlases = {"tiny": Atlas.of("tiny", pd.DataFrame({"label": range(32)}))}
    found = []
    for seed in range(labellings):
        data = Dataset(table, atlases, {view: edges})
        data = data.with_diagnoses(rng.permutation(table["diagnosis"]))
        job = Job(recipe, [view] * bool(recipe.features), data, Runtime())
        folds = splitting.make_folds(data.table, TWO_BY_TWO, seed)
        inner = [
            splitting.Fold(0, 0, *rows, rows[0] * 0) for rows in folds.final.inner_splits("folds")
        ]
        found.append([auc(data.cases[f.test], job.run(f).scores) for f in (*folds.outer, *inner)])
    return np.reshape(found, (labellings, 2, 2)).mean(axis=(0, 2))


@pytest.mark.parametrize("settings", [split(repeats=2), split(scheme="holdout")])
def test_the_folds_depend_on_nothing_that_a_model_is_given(settings):
    assert folds_ignore_all_but_the_diagnosis(settings)


def test_nor_do_they_follow_the_order_of_the_rows():
    """As a table sorted by site would otherwise be stratified by it."""
    table, rng = people(12, diagnosis=["case"] * 6 + ["control"] * 6), np.random.default_rng(0)
    parts = np.array([splitting.deal(table, [0.5, 0.5], rng)[:6] for _ in range(300)])
    together = (parts[:, :, None] == parts[:, None]).mean(axis=0)[np.triu_indices(6, 1)]
    assert together == pytest.approx(2 / 5, abs=0.1)


@pytest.mark.parametrize("name", RECIPES)
def test_random_diagnoses_score_at_chance(name):
    found = mean_aucs(RECIPES[name], LABELLINGS)
    assert found == pytest.approx(0.5, abs=0.01)


def test_stratifying_by_site_too_would_fail_these_tests(stratified_by_site):
    assert not folds_ignore_all_but_the_diagnosis(split())
    for recipe in RECIPES.values():
        found = mean_aucs(recipe, 8)
        assert (found > 0.51).all()
