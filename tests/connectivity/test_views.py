from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nilearn.connectome import ConnectivityMeasure
from scipy.linalg import logm

from asdcli.atlases.catalogue import built_in
from asdcli.atlases.edges import edge_ends, to_edges, to_matrices
from asdcli.cohort.scans import Scan
from asdcli.connectivity.mapping import between
from asdcli.connectivity.series import STEPS, Context, after, band_pass, standardize
from asdcli.connectivity.views import Kind, View, edges
from asdcli.errors import InputError


def series(length=40, regions=12, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(length, regions)) + rng.normal(size=(length, 1))
    return (values - values.mean(axis=0)).astype(np.float32)


def nilearn_partial(values):
    measure = ConnectivityMeasure(kind="partial correlation")
    return measure.fit_transform([standardize(values.astype(float))])[0]


@pytest.mark.parametrize("length", [8, 40])
@pytest.mark.parametrize(
    ("kind", "reference"),
    [
        ("pearson", lambda x: np.corrcoef(x.T)),
        ("fisher", lambda x: np.arctanh(np.triu(np.corrcoef(x.T), 1))),
        ("fisher_scaled", lambda x: np.sqrt(len(x) - 3) * np.arctanh(np.triu(np.corrcoef(x.T), 1))),
        ("partial", nilearn_partial),
        ("log", lambda x: logm((np.corrcoef(x.T) + np.eye(x.shape[1])) / 2)),
    ],
)
def test_each_kind_equals_its_reference(kind, reference, length):
    values = series(length)
    found = edges(Scan(values), View("any", kind))
    np.testing.assert_allclose(found, to_edges(reference(values)), atol=1e-5)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e10])
@pytest.mark.parametrize(("length", "filtered"), [(75, False), (300, True), (300, False)])
def test_the_logarithm_is_exact_to_single_precision_at_any_rank_and_scale(length, filtered, scale):
    values = series(length, 120) * np.float32(scale)
    exact = band_pass(values.astype(float), 1.0) if filtered else values.astype(float)
    spectrum, vectors = np.linalg.eigh(np.corrcoef(exact.T))
    expected = to_edges((vectors * np.log1p(spectrum)) @ vectors.T)
    found = edges(Scan(values), View("any", "log", filtered), tr=1.0)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@given(
    st.sampled_from(get_args(Kind)),
    st.integers(2, 30),
    st.sets(st.integers(0, 7), max_size=6),
    st.booleans(),
    st.booleans(),
)
def test_only_an_empty_regions_edges_are_missing(kind, length, empty, filtered, remove_global):
    values = series(length, 8)
    values[:, 1] = values[:, 0]  # identical regions make a singular matrix
    values[:, list(empty)] = 0
    found = edges(Scan(values), View("any", kind, filtered, remove_global), tr=2.0)
    touches_empty = np.isin(edge_ends(8), list(empty)).any(axis=0)
    np.testing.assert_array_equal(~np.isfinite(found), touches_empty)


@pytest.mark.parametrize("remove_global", [False, True])
def test_a_correlation_matrix_gives_what_its_series_gives(remove_global):
    values, view = series(), View("any", "log", remove_global=remove_global)
    matrix = Scan(np.corrcoef(values.T).astype(np.float32), is_matrix=True)
    np.testing.assert_allclose(edges(matrix, view), edges(Scan(values), view), atol=1e-5)
    with pytest.raises(InputError, match="needs time series"):
        edges(matrix, View("any", "partial"))


def test_band_pass_keeps_the_band_and_nothing_else():
    seconds = 2.0 * np.arange(256)[:, None]
    slow, inside, fast = (np.sin(2 * np.pi * cycles * seconds / 512) for cycles in (2, 25, 100))
    np.testing.assert_allclose(band_pass(5 + slow + inside + fast, 2.0), inside, atol=1e-10)


def test_edges_and_matrices_are_inverses():
    matrix = np.corrcoef(series().T)
    np.testing.assert_allclose(to_matrices(to_edges(matrix), 1), matrix)


def joined(runs, **facts):
    ends = tuple(np.cumsum([len(run) for run in runs])[:-1].tolist())
    return Scan(np.concatenate(runs), ends=ends, **{"trs": (np.nan,) * len(runs)} | facts)


@given(st.lists(st.integers(20, 90), min_size=2, max_size=4), st.booleans(), st.booleans())
def test_runs_give_the_mean_of_their_correlations_weighted_by_length(lengths, band, remove):
    runs = [series(length, seed=n) * 10**n for n, length in enumerate(lengths)]
    trs, view = tuple(0.8 + n / 2 for n in range(len(runs))), View("any", "pearson", band, remove)
    own = [edges(Scan(run), view, tr) for run, tr in zip(runs, trs, strict=True)]
    found = edges(joined(runs, trs=trs), view)
    np.testing.assert_allclose(found, np.average(own, axis=0, weights=lengths), atol=1e-5)


def test_a_censored_series_is_filtered_on_its_true_time_axis():
    """Two regions share a wave in the band, and have a slower one with opposite signs."""
    seconds, view = np.arange(1000.0), View("any", "pearson", band_pass=True)
    shared, slow = (np.sin(2 * np.pi * hertz * seconds) for hertz in (0.07, 0.006))
    values = np.column_stack([shared + slow, shared - slow]).astype(np.float32)
    kept = np.arange(0, 1000, 2)
    assert edges(Scan(values[kept], volumes=kept), view, 1.0) > 0.9
    assert edges(Scan(values[kept]), view, 1.0) < -0.9  # spliced, the waves trade places


def test_censored_volumes_are_bridged_for_the_filter_and_then_dropped():
    values, kept = series(120), np.delete(np.arange(120), [0, 1, 30, 31, 32, 77, 119])
    bridged = [np.interp(np.arange(2, 119), kept, region) for region in values[kept].T]
    expected = np.corrcoef(band_pass(np.transpose(bridged), 2.0)[kept - 2].T)
    found = edges(Scan(values[kept], volumes=kept), View("any", "pearson", band_pass=True), 2.0)
    np.testing.assert_allclose(found, to_edges(expected), atol=1e-5)


@pytest.mark.parametrize("step", [step for step in STEPS if step != "from_other_atlas"])
@pytest.mark.parametrize("as_matrix", [False, True])
def test_a_step_on_the_series_changes_it_repeatably_and_fills_no_empty_region(step, as_matrix):
    runs = [series(60, seed=n) * np.arange(12, dtype=np.float32) for n in range(2)]
    scan, plain = joined(runs), View("any", "pearson")
    if as_matrix:
        matrix = to_matrices(np.nan_to_num(edges(scan, plain)), 1)
        matrix[0, 0] = 0
        scan = Scan(matrix, is_matrix=True)
    first, again = (edges(scan, View("any", "pearson", before=(step,))) for _ in range(2))
    np.testing.assert_equal(first, again)
    np.testing.assert_equal(np.isnan(first), np.isnan(edges(scan, plain)))
    assert np.nanmax(np.abs(first - edges(scan, plain))) > 0.05


def test_the_form_from_another_atlas_is_that_scan_mapped():
    rng = np.random.default_rng(0)
    own, other = (Scan(rng.normal(size=(50, size)).astype("f4")) for size in (200, 111))
    context = Context(atlas=built_in("cc200"), other=(other, built_in("ho")))
    found = after(("from_other_atlas",), own, context)
    np.testing.assert_equal(found.values, between("ho", "cc200")(other).values)


def test_global_signal_regression_is_least_squares_within_each_run():
    runs = [series(50, seed=n) for n in range(2)]
    signals = [run.mean(axis=1, keepdims=True) for run in runs]
    residuals = [r - s @ np.linalg.lstsq(s, r)[0] for r, s in zip(runs, signals, strict=True)]
    found = after(("gsr_regions",), joined(runs), Context()).values
    np.testing.assert_allclose(found, np.concatenate(residuals), atol=1e-5)


@pytest.mark.parametrize("time_points", [10, 33, 35, 90])
def test_the_logarithm_is_scipys_however_short_the_scan(time_points):
    series = np.random.default_rng(0).normal(size=(time_points, 40)).astype(np.float32)
    expected = logm((np.corrcoef(series.T) + np.eye(40)) / 2)[np.triu_indices(40, 1)]
    np.testing.assert_allclose(edges(Scan(series), View("a", "log")), expected, atol=1e-6)
