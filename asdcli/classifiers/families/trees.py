"""Tree ensembles as flat node arrays, so that scoring needs neither its library nor a pickle."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from asdcli.arrays import Array, State
from asdcli.classifiers.base import Classifier, Inputs

LEAF = -1


class Tree(NamedTuple):
    left: Array  # taken where value <= threshold; LEAF at a leaf
    right: Array
    feature: Array
    threshold: Array
    value: Array  # what a leaf adds to the total


class TreeEnsemble(Classifier):
    structure = "trees"

    def score(self, state: State, inputs: Inputs) -> Array:
        return self.link(state, state["value"][leaves(state, inputs.table)].sum(axis=1))

    def link(self, state: State, total: Array) -> Array:
        """Log odds from the sum of the leaves."""
        raise NotImplementedError


def flatten(trees: Iterable[Tree]) -> State:
    trees = list(trees)
    roots = np.cumsum([0, *(len(tree.left) for tree in trees)])
    left, right, feature, threshold, value = map(np.concatenate, zip(*trees, strict=True))
    is_leaf = left == LEAF
    children = np.column_stack([left, right]) + np.repeat(roots[:-1], np.diff(roots))[:, None]
    return {
        "roots": roots[:-1].astype(np.int32),
        "children": np.where(is_leaf[:, None], LEAF, children).astype(np.int32),
        "feature": np.where(is_leaf, LEAF, feature).astype(np.int32),
        "threshold": threshold.astype(np.float64),
        "value": value.astype(np.float64),
    }


def descend(state: State, nodes: Array, value_of: Callable[[Array, Array], Array]) -> Array:
    """The leaf that each walk reaches from its node. `value_of(walks, features)` gives its data."""
    nodes = nodes.copy()
    walks = np.flatnonzero(state["feature"][nodes] != LEAF)
    while len(walks):
        at = nodes[walks]
        goes_right = value_of(walks, state["feature"][at]) > state["threshold"][at]
        nodes[walks] = at = state["children"][at, goes_right.astype(np.int8)]
        walks = walks[state["feature"][at] != LEAF]
    return nodes


def leaves(state: State, table: Array) -> Array:
    """Subjects by trees."""
    trees = len(state["roots"])
    starts = np.tile(state["roots"], len(table))
    reached = descend(state, starts, lambda walks, features: table[walks // trees, features])
    return reached.reshape(len(table), trees)
