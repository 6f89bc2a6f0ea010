from pathlib import Path

import numpy as np
import pytest
from nilearn.connectome import ConnectivityMeasure

from asdcli.errors import InputError
from asdcli.inputs.formats.grid import read_grid
from asdcli.inputs.matrices import correlations, kind_in_name


def brain(seed, time_points=150, regions=80):
    """A global signal, six networks, and pairs of neighbours."""
    rng = np.random.default_rng(seed)
    shared = [
        rng.normal(size=(time_points, count)).repeat(-(-regions // count), axis=1)[:, :regions]
        for count in (1, 6, regions // 2)
    ]
    return (sum(shared) + 0.7 * rng.normal(size=shared[0].shape)) * np.linspace(5, 9, regions)


def with_diagonal(matrix, value):
    return matrix if value is None else np.where(np.eye(len(matrix)), value, matrix)


def measured(kind, series):
    return ConnectivityMeasure(kind=kind, standardize=False).fit_transform(series)[0]


@pytest.mark.parametrize("diagonal", [None, 0, 1, np.nan])
@pytest.mark.parametrize("time_points", [60, 300])
@pytest.mark.parametrize("kind", ["partial correlation", "covariance", "precision", "tangent"])
def test_other_kinds_are_refused_by_name(kind, time_points, diagonal):
    matrix = measured(kind, [brain(seed, time_points) for seed in range(4)])
    with pytest.raises(InputError, match=kind):
        correlations(with_diagonal(matrix, diagonal))


@pytest.mark.parametrize("decimals", [2, 8])
@pytest.mark.parametrize("diagonal", [0, 1, np.nan])
@pytest.mark.parametrize("time_points", [20, 300])
def test_pearson_is_read_however_it_was_cleaned(time_points, diagonal, decimals):
    series = brain(0, time_points)
    without_global = series - series.mean(axis=1, keepdims=True)
    for r in (*map(np.corrcoef, (series.T, without_global.T)), measured("correlation", [series])):
        saved = r.round(decimals)
        np.testing.assert_allclose(correlations(with_diagonal(saved, diagonal)), saved)


@pytest.mark.parametrize("regions", [2, 5, 12, 40, 100])
@pytest.mark.parametrize("points_per_region", [5, 6, 7, 40])
def test_white_noise_is_not_taken_for_partial_correlations(regions, points_per_region):
    noise = np.random.default_rng(regions).normal(size=(regions, regions * points_per_region))
    np.testing.assert_allclose(correlations(np.corrcoef(noise)), np.corrcoef(noise))


@pytest.mark.parametrize("diagonal", [np.inf, np.nan, 0, 1, 4, np.resize([18.37, 18.71], 80)])
def test_fishers_z_is_turned_back(diagonal):
    r = np.corrcoef(brain(0).T)
    z = with_diagonal(np.arctanh(with_diagonal(r, 0)), diagonal)
    np.testing.assert_allclose(correlations(z), r)


def test_weak_fishers_z_is_told_by_its_name_or_refused():
    r = np.corrcoef((brain(0, 60) + np.random.default_rng(1).normal(0, 14, (60, 80))).T)
    z = np.arctanh(with_diagonal(r, 0))
    assert z.max() < 1
    with pytest.raises(InputError, match="Fisher's z"):
        correlations(z)
    np.savetxt("s01_FisherZ.txt", z)
    np.testing.assert_allclose(correlations(read_grid(Path("s01_FisherZ.txt")).values), r)


def test_runs_averaged_as_z_and_the_covariance_of_standardized_series_are_read():
    runs = [with_diagonal(np.corrcoef(brain(seed, 30).T), 0) for seed in range(2)]
    mean = with_diagonal(np.tanh(np.mean(np.arctanh(runs), axis=0)), 1)
    np.testing.assert_allclose(correlations(mean), mean)
    for scale in (150 / 149, 150):
        r = np.corrcoef(brain(0).T)
        np.testing.assert_allclose(correlations(scale * r), r)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("sub-1_stat-partialcorrelation_relmat.tsv", "partial correlations"),
        ("sub-1_desc-PartialNilearn_correlations.tsv", "partial correlations"),
        ("sub-1_meas-Covariance_relmat.tsv", "covariances"),
        ("s01_inverse_covariance.csv", "precision values"),
        ("s01_tangent.npy", "tangent values"),
        ("sub-precision1_stat-pearsoncorrelation_relmat.tsv", None),
        ("sub-1_stat-coverage_bold.tsv", None),
        ("precision_study_s01_timeseries.tsv", None),
    ],
)
def test_the_kind_that_a_name_states(name, kind):
    assert kind_in_name(Path("covariance") / name) == kind


@pytest.mark.parametrize("atlas", ["cc200", "ho"])
def test_a_real_scan(shared, atlas):
    series = np.loadtxt(shared / f"samples/NYU_0050952_rois_{atlas}.1D")
    series = series[:, series.std(axis=0) > 0]
    r = np.corrcoef(series.T)
    np.testing.assert_allclose(correlations(r), r)
    with pytest.raises(InputError, match="partial"):
        correlations(measured("partial correlation", [series]))
