from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nilearn.connectome import ConnectivityMeasure
from scipy.linalg import logm

from asdcli.atlases.edges import edge_ends, to_edges, to_matrices
from asdcli.cohort.scans import Scan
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
