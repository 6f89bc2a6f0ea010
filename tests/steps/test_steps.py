import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from neuroHarmonize import harmonizationApply, harmonizationLearn
from nilearn.connectome import ConnectivityMeasure
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE
from sklearn.preprocessing import RobustScaler
from sklearn.svm import SVC

from asdcli._util import methods
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.edges import edge_ends, to_edges
from asdcli.cohort.scans import Scan
from asdcli.cohort.table import is_case
from asdcli.connectivity.series import standardize
from asdcli.connectivity.views import View, edges
from asdcli.model.phenotypes import encode, fit_encoding
from asdcli.steps import _combat as combat
from asdcli.steps.base import Step, Training
from tests.cohorts import people

SETTINGS = {
    "harmonize": {"fit_on": "all", "covariates": ["age"]},
    "rfe": {"keep": 10, "step": 0.1, "C": 1},
    "pca": {"components": 5},
    "drop_regions": {"emptiest": 2},
}


def step(name, **settings):
    return methods.create(Step, name, SETTINGS.get(name, {}) | settings, name)


def cohort(count=60, width=66, sites=3, seed=0, **columns):
    table, rng = people(count, sites, seed, **columns), np.random.default_rng(seed)
    site = pd.factorize(table["site"])[0]
    values = rng.normal(size=(count, width)) * (1 + site[:, None] / 3)
    values += rng.normal(size=(site.max() + 1, width))[site]
    return (0.03 * values).astype(np.float32), table


def fit(method, values, table, atlas=None):
    blind, forms = table.drop(columns="diagnosis"), [values.mean(axis=0) + 0.1]
    return method.fit(values, Training(blind, is_case(table), atlas, forms))


@pytest.mark.parametrize("name", methods.names(Step))
def test_a_step_treats_each_row_by_itself_and_changes_no_input(name):
    values, table = cohort()
    values.flags.writeable = False
    method = step(name)
    state, blind = fit(method, values, table), table.drop(columns="diagnosis")
    together = method.apply(state, values, blind)
    assert together.dtype == np.float32
    assert all(array.dtype != object for array in state.values())
    assert method.describe().endswith(".")
    np.testing.assert_allclose(
        method.apply(state, values[7:8], blind[7:8]), together[7:8], atol=1e-6
    )


@pytest.mark.parametrize("fit_on", ["all", "controls"])
def test_harmonize_equals_neuroharmonize(fit_on):
    values, table = cohort(120)
    method, train, test = step("harmonize", fit_on=fit_on), slice(90), slice(90, None)
    design = pd.DataFrame({"SITE": table["site"], "age": table["age"]})
    used = np.flatnonzero(~is_case(table[train]) | (fit_on == "all"))
    model, _ = harmonizationLearn(values[used].astype(float), design.iloc[used])
    expected = harmonizationApply(values[test].astype(float), design[test], model)
    found = method.apply(fit(method, values[train], table[train]), values[test], table[test])
    np.testing.assert_allclose(found, expected, atol=1e-6)


@given(st.lists(st.integers(3, 40), min_size=2, max_size=5), st.integers(0, 2), st.integers(0, 99))
def test_combat_from_sums_equals_neuroharmonize_on_the_scans(sizes, covariate_count, seed):
    rng, site = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    covariates = (rng.normal(size=(len(site), covariate_count)) + site[:, None]).astype(np.float32)
    shift, scale = rng.normal(size=(len(sizes), 25)), rng.uniform(0.5, 2, (len(sizes), 25))
    edges = shift[site] + scale[site] * rng.normal(size=(len(site), 25))
    edges += covariates @ rng.normal(size=(covariate_count, 25))
    sums = [combat.Moments.of(edges[site == k], covariates[site == k]) for k in range(len(sizes))]
    found = combat.estimate(sums, np.ones(25, bool))
    model, _ = harmonizationLearn(edges, pd.DataFrame(covariates).assign(SITE=site))
    expected = combat.Estimates(
        model["stand_mean"][:, 0],
        model["B_hat"][len(sizes) :],
        model["gamma_star"] * np.sqrt(model["var_pooled"].T),
        model["delta_star"] ** -0.5,
    )
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-8)


def test_harmonize_leaves_unseen_and_tiny_sites_as_they_are():
    values, table = cohort()
    table.loc[0, "site"] = "one subject"
    method = step("harmonize")
    state = fit(method, values, table)
    strangers = table[:2].assign(site=["one subject", "unseen"])
    np.testing.assert_allclose(method.apply(state, values[:2], strangers), values[:2], atol=1e-7)


def test_a_site_without_controls_is_estimated_from_all_its_subjects():
    values, table = cohort(150)
    lone = (table["site"] == "site0").to_numpy()
    table.loc[lone, "diagnosis"] = "case"
    method = step("harmonize", fit_on="controls")
    output = method.apply(fit(method, values, table), values, table)
    gap_before, gap_after = (
        np.abs(x[lone].mean(0) - x[~lone].mean(0)).mean() for x in (values, output)
    )
    assert gap_after < gap_before / 4


@given(
    st.integers(4, 40),
    st.integers(1, 8),
    st.sampled_from(["all", "controls"]),
    st.sampled_from(["varied", "constant", "by site", "missing"]),
)
def test_harmonize_never_gives_nan(count, sites, fit_on, ages):
    values, table = cohort(count, 15, sites)
    by_site = 10.0 + pd.factorize(table["site"])[0]
    table["age"] = {"varied": table["age"], "constant": 9.0, "by site": by_site, "missing": np.nan}[
        ages
    ]
    values[:, 0], values[:, 1], values[0] = 0, np.nan, np.nan
    values[table["site"] == "site0", 2] = np.nan
    method = step("harmonize", fit_on=fit_on, covariates=["age", "sex"])
    output = method.apply(fit(method, values, table), values, table)
    assert np.abs(output).max() < 10


def test_an_empty_region_takes_the_training_mean():
    values, table = cohort()
    missing = np.full_like(values[:1], np.nan)
    for method in (step("fill"), step("harmonize", covariates=[])):
        filled = method.apply(fit(method, values, table), missing, table[:1])
        np.testing.assert_allclose(filled[0], values.mean(axis=0), atol=1e-6)


@pytest.mark.parametrize(("keep", "share"), [(125, 0.1), (40, 0.1), (333, 0.03), (3, 0.25)])
def test_rfe_keeps_what_scikit_learn_keeps(keep, share):
    values, table = cohort(80, 990)
    values *= 10
    method = step("rfe", keep=keep, step=share)
    reference = RFE(SVC(kernel="linear"), n_features_to_select=keep, step=share)
    reference.fit(values.astype(float), is_case(table))
    np.testing.assert_array_equal(
        method.kept(fit(method, values, table)), reference.get_support(True)
    )


def test_asking_for_more_than_exists_keeps_all_there_is():
    values, table = cohort(20, 66)
    for method, width in ((step("rfe", keep=999), 66), (step("pca", components=999), 19)):
        assert method.apply(fit(method, values, table), values, table).shape == (20, width)


@given(st.integers(2, 30))
def test_scale_equals_robust_scaler(count):
    values, table = cohort(count, 6)
    values[:, 0] = 1
    found = step("scale").apply(fit(step("scale"), values, table), values, table)
    np.testing.assert_allclose(found, RobustScaler().fit_transform(values), atol=1e-4)


def test_pca_equals_scikit_learn_up_to_sign():
    values, table = cohort()
    found = step("pca").apply(fit(step("pca"), values[:40], table[:40]), values[40:], table[40:])
    expected = PCA(5, svd_solver="full").fit(values[:40]).transform(values[40:])
    np.testing.assert_allclose(found * np.sign(found[0] * expected[0]), expected, atol=1e-5)


def test_tangent_equals_nilearn():
    rng = np.random.default_rng(0)
    mixing = np.eye(15) + 0.3 * rng.normal(size=(15, 15))
    scans = [standardize(rng.normal(size=(60, 15)) @ mixing) for _ in range(30)]
    values = np.array([edges(Scan(scan), View("any", "tangent")) for scan in scans])
    method, table = step("tangent"), people(30)
    found = method.apply(fit(method, values[:20], table[:20]), values[20:], table[20:])
    expected = ConnectivityMeasure(kind="tangent").fit(scans[:20]).transform(scans[20:])
    np.testing.assert_allclose(found, to_edges(expected), atol=2e-3)


def test_motion_leaves_no_correlation_with_motion():
    values, table = cohort()
    values += table[["motion"]].to_numpy(np.float32)
    output = step("motion").apply(fit(step("motion"), values, table), values, table)
    assert np.abs(np.corrcoef(table["motion"], output.T)[0, 1:]).max() < 1e-4


def test_drop_regions_drops_the_named_and_then_the_emptiest():
    values, table = cohort()
    ends = np.array(edge_ends(12))
    for region, subjects in ((3, slice(9)), (8, slice(5, 12)), (10, slice(20, 22))):
        values[subjects, (ends == region).any(axis=0)] = np.nan
    atlas = Atlas.of("any", pd.DataFrame({"label": range(100, 112)}))
    method = step("drop_regions", labels=["100"])
    assert set(ends[:, method.kept(fit(method, values, table, atlas))].ravel()) == set(
        range(12)
    ) - {0, 3, 8}


def test_phenotypes_are_encoded_by_the_training_set_alone():
    names = ("sex", "fiq", "viq")
    train = people(4, sex=["male", "male", "male", "female"], fiq=[80, 90, 120, np.nan])
    test = people(3, sex=["female", np.nan, "male"], fiq=[np.nan, 150, 100])
    encoded = encode(fit_encoding(train, names, "median"), test, names)
    np.testing.assert_allclose(encoded, [[1, 0, 0.25], [0.25, 0.75, 1], [0, 1, 0.5]])
