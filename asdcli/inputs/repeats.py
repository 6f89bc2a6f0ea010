"""Finding the same scan under two ids, though trimmed, rounded, rescaled or saved as a matrix."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from asdcli.arrays import Array
from asdcli.cohort.scans import Scan

REGIONS, EDGES = 96, 768  # in a sketch
# The distance between two connectomes is one minus the correlation of their departures from the
# cohort's mean. A copy lies within this share of the distance to a scan's nearer quarter.
ALIKE = 0.2
IDENTICAL = 0.01  # with too few scans or edges to tell what is usual
FEWEST_SCANS, FEWEST_EDGES = 4, 300
ROWS_AT_ONCE, NEIGHBOURS = 1024, 512


def sketch(scan: Scan) -> Array:
    """A row for each run: a fixed sample of its correlations, with the global signal removed."""
    regions, first, second = _sample(scan.values.shape[1])
    rows = []
    for run in scan.runs():
        values = run.values[:, regions].astype(np.float64)
        products = values[regions] if run.is_matrix else _unit_diagonal(values.T @ values)
        shared = products.sum(axis=0)
        products = products - np.outer(shared, shared) / max(shared.sum(), 1e-12)
        present = np.asarray(values.any(axis=0))
        edges = _unit_diagonal(products)[first, second]
        rows.append(np.where(present[first] & present[second], edges, np.nan))
    return np.array(rows, np.float32)


def repeats(sketches: Sequence[Array]) -> list[list[int]]:
    """The sets of positions whose sketches, all in one atlas, share a run."""
    if sum(map(bool, map(len, sketches))) < 2:
        return []
    owner = np.repeat(np.arange(len(sketches)), [len(rows) for rows in sketches])
    rows = np.concatenate(sketches)
    known = ~np.isnan(rows)
    rows = np.where(known, rows, 0)
    is_telling = len(rows) >= FEWEST_SCANS and rows.shape[1] >= FEWEST_EDGES
    if len(rows) >= FEWEST_SCANS and np.ptp(rows, axis=0).max() > 1e-4:  # else the mean is all
        rows -= known * (rows.sum(axis=0) / np.maximum(known.sum(axis=0), 1)).astype(np.float32)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)
    limits = np.full(len(rows), IDENTICAL)
    if is_telling:
        others = rows[:: -(-len(rows) // NEIGHBOURS)]
        usual = np.quantile(1 - rows @ others.T, 0.25, axis=1, method="higher")
        limits = np.maximum(ALIKE * usual.clip(max=1), IDENTICAL)
        limits[known.sum(axis=1) < FEWEST_EDGES] = IDENTICAL
    pairs = []
    for start in range(0, len(rows), ROWS_AT_ONCE):
        block = slice(start, start + ROWS_AT_ONCE)
        near = rows[block] @ rows[start:].T > 1 - np.minimum(limits[block, None], limits[start:])
        pairs += owner[np.argwhere(near) + start].tolist()
    leaders = linked(len(sketches), pairs)
    shared = np.flatnonzero(np.bincount(leaders) > 1)
    return [np.flatnonzero(leaders == leader).tolist() for leader in shared]


def linked(count: int, sets: Iterable[Sequence[int]]) -> Array:
    """For each of `count` items, the first that any chain of these sets joins it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = np.array([(members[0], other) for members in sets for other in members], int)
    graph = coo_array((np.ones(len(ends)), ends.reshape(-1, 2).T), (count, count))
    component = connected_components(graph, directed=False)[1]
    return np.unique(component, return_index=True)[1][component]


@cache
def _sample(size: int) -> tuple[Array, Array, Array]:
    regions = np.linspace(0, size - 1, min(size, REGIONS)).round().astype(int)
    first, second = np.triu_indices(len(regions), k=1)
    edges = np.random.default_rng(0).permutation(len(first))[:EDGES]
    return regions, first[edges], second[edges]


def _unit_diagonal(products: Array) -> Array:
    scale = np.sqrt(np.maximum(products.diagonal(), 1e-30))
    return products / np.outer(scale, scale)
