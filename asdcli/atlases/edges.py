"""Between a symmetric matrix and its vector of edges."""

from functools import cache

import numpy as np

from asdcli.arrays import Array


@cache
def edge_ends(regions: int) -> tuple[Array, Array]:
    """The two regions of each edge, in the order that feature vectors use."""
    first, second = np.triu_indices(regions, k=1)
    return first, second


def regions_behind(edges: int) -> int:
    return round((1 + (1 + 8 * edges) ** 0.5) / 2)


def to_edges(matrices: Array) -> Array:
    *others, regions, _ = matrices.shape
    return matrices.reshape(*others, regions**2).take(_cells(regions), axis=-1)


@cache
def _cells(regions: int) -> Array:
    return np.asarray(np.ravel_multi_index(edge_ends(regions), (regions, regions)))


@cache
def edge_of_pair(regions: int) -> Array:
    """Each pair's place in a feature vector; the diagonal points one past its end."""
    first, second = edge_ends(regions)
    places = np.full((regions, regions), len(first))
    places[first, second] = places[second, first] = np.arange(len(first))
    return places


def column_of_pair(regions: int, kept: Array) -> Array:
    """Each pair's place among the `kept` edges, and -1 for the others and the diagonal."""
    column_of_edge = np.full(regions * (regions - 1) // 2 + 1, -1)
    column_of_edge[kept] = np.arange(len(kept))
    return column_of_edge[edge_of_pair(regions)]


def to_matrices(edges: Array, diagonal: float) -> Array:
    padding = np.full((*edges.shape[:-1], 1), diagonal, edges.dtype)
    places = edge_of_pair(regions_behind(edges.shape[-1]))
    return np.concatenate([edges, padding], axis=-1).take(places, axis=-1)
