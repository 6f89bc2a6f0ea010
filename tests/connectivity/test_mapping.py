import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asdcli.atlases.catalogue import built_in
from asdcli.cohort.scans import Scan
from asdcli.connectivity.mapping import Mapping, between


def test_a_region_is_the_mean_of_those_that_overlap_it_by_volume():
    series = np.array([[1, 10, 0], [-1, 10, 0], [1, -10, 0], [-1, -10, 0]], np.float32)
    shares = np.array([[0.75, 0.1, 0], [0.25, 0, 0], [0, 0.9, 1]], np.float32)
    mapped = Mapping(shares)(Scan(series))
    np.testing.assert_allclose(mapped.values[:, 0], [1, -0.5, 0.5, -1])
    assert list(mapped.empty) == [False, True, True]  # what is left of the second is too little


@given(st.sampled_from(["schaefer100", "4s256", "aal", "cc400"]), st.integers(0, 99))
def test_a_series_and_its_matrix_give_the_same_correlations(atlas, seed):
    rng, size = np.random.default_rng(seed), built_in(atlas).size
    series = rng.normal(size=(50, size)) * rng.uniform(1, 50, size)
    scan, mapping = Scan(series - series.mean(axis=0)), between(atlas, "cc200")
    mapped, matrix = mapping(scan), mapping(Scan(np.corrcoef(series.T), is_matrix=True))
    assert list(mapped.empty) == list(matrix.empty) and mapped.empty.mean() < 0.25
    kept = ~mapped.empty
    expected = np.corrcoef(mapped.values[:, kept].T)
    np.testing.assert_allclose(matrix.values[kept][:, kept], expected, atol=1e-4)


def test_an_atlas_maps_to_itself():
    assert between("ho", "ho").shares == pytest.approx(np.eye(111))
