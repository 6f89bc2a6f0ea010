"""Whether a scan's connectivity is laid out as an atlas's regions are.

In any brain, regions correlate more where they are neighbours, mirror images or in one network.
That needs no training data, so it serves every atlas that has centres.
"""

from functools import cache, lru_cache

import numpy as np

from asdcli.arrays import Array
from asdcli.atlases.atlas import UNKNOWN, Atlas
from asdcli.atlases.catalogue import DATA
from asdcli.atlases.edges import to_matrices

REACH = 25  # millimetres over which correlation fades
SAME_NETWORK = 0.3  # its weight, against 1 for no distance at all
FEWEST_REGIONS = 20
AGREES = 0.2  # ABIDE I's scans reach 0.26 or more, and under 0.1 with their columns shuffled

TYPICAL_HO = DATA / "ho_typical.npy"  # ABIDE I's mean of `direct`, as edges
SHRINKAGE = 0.5
SOME_PATTERN = 0.1  # noise stays under 0.05
SUSPECT_GAIN = 0.035  # 1 of ABIDE I's 1,035 scans gains this much from a wrong reading
CLEAR_GAIN = 0.05  # and none this much


@lru_cache(maxsize=32)
def expected(atlas: Atlas) -> Array:
    """Regions by regions, in no unit."""
    centres = atlas.regions[["x", "y", "z"]].to_numpy(float)
    folded = np.column_stack([np.abs(centres[:, 0]), centres[:, 1:]])
    near = [np.exp(-np.linalg.norm(at[:, None] - at, axis=2) / REACH) for at in (centres, folded)]
    networks = atlas.networks
    together = (networks[:, None] == networks) & (networks != UNKNOWN)
    return np.mean(near, axis=0) + SAME_NETWORK * together


def contrast(matrix: Array) -> Array:
    """A matrix less each region's mean, as a global signal sets it, and scaled to length 1."""
    size = len(matrix)
    between = np.where(np.eye(size, dtype=bool), 0.0, matrix)
    sums = between.sum(axis=0)
    left = between - (sums + sums[:, None] - sums.sum() / (size - 1)) / (size - 2)
    np.fill_diagonal(left, 0)
    return left / (np.linalg.norm(left) + 1e-30)


def agreements(connectome: Array, template: Array, readings: list[Array]) -> Array:
    """The correlation with a template under each reading: a place for each column, or -1."""
    present = connectome.any(axis=0)
    found = []
    for places in readings:
        kept = np.flatnonzero(present & (places >= 0))
        if len(kept) < FEWEST_REGIONS:
            found.append(0.0)
            continue
        own, theirs = connectome[np.ix_(kept, kept)], template[np.ix_(places[kept], places[kept])]
        found.append(float(np.vdot(contrast(own), contrast(theirs))))
    return np.array(found)


def connectome(series: Array) -> Array:
    """Pearson's r, with zeros for what is missing or constant."""
    series = np.nan_to_num(series, posinf=0, neginf=0).clip(-1e30, 1e30)
    series = series[series.any(axis=1)]
    series = (series - series[:1]).astype(float)
    series -= series.sum(axis=0) / max(len(series), 1)
    series /= np.linalg.norm(series, axis=0) + 1e-300
    return series.T @ series


def direct(connectome: Array) -> Array:
    """Shrunken partial correlations, which tell a region from its neighbours better than r does."""
    precision = np.linalg.inv(connectome + SHRINKAGE * np.eye(len(connectome)))
    scale = np.sqrt(np.abs(precision.diagonal()))
    present = connectome.any(axis=0)
    return -precision / scale / scale[:, None] * np.outer(present, present)


@cache
def _ho_less_each_region() -> Array:
    typical = to_matrices(np.load(TYPICAL_HO).astype(float), 0)
    without = (np.delete(np.delete(typical, at, 0), at, 1) for at in range(len(typical)))
    return np.array([contrast(each).ravel() for each in without], np.float32)


def missing_from_ho(connectome: Array, usual: int) -> list[int]:
    """The places of the regions that 110 Harvard-Oxford columns may lack, likeliest first.

    That is the usual one alone, unless ABIDE I's typical connectome clearly fits better otherwise.
    """
    templates, present = _ho_less_each_region(), connectome.any(axis=0)
    if present.sum() < FEWEST_REGIONS:
        return [usual]
    own, inside = np.zeros(connectome.shape, np.float32), np.ix_(present, present)
    own[inside] = contrast(direct(connectome[inside]))
    fits = templates @ own.ravel()

    def gains_over(place: int) -> Array:
        """Two readings that differ in few columns can differ but little, so scale by that."""
        apart = np.sqrt((2 - 2 * templates @ templates[place]).clip(1e-4))
        return (fits - fits[place]) / apart

    if fits.max() < SOME_PATTERN or gains_over(usual).max() < SUSPECT_GAIN:
        return [usual]
    close = gains_over(int(fits.argmax())) > -CLEAR_GAIN
    return [int(place) for place in np.argsort(-fits) if close[place]]
