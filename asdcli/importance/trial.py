"""A fitted classifier with its test subjects, and the contract for rescoring them quickly."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from asdcli.arrays import Array, State
from asdcli.classifiers.base import Classifier, Inputs
from asdcli.model.chain import Chain
from asdcli.model.fitted import Model, ViewSource

CACHED_CELLS = 2**16  # a block of this many numbers stays in the processor's cache


class Group(NamedTuple):
    """Columns that share one permutation."""

    columns: Array  # of `Trial.edges`
    graph: Array = np.empty(0, int)  # of `Inputs.graph`


@dataclass(frozen=True, eq=False)
class Trial:
    classifier: Classifier
    state: State
    inputs: Inputs
    cases: Array
    edges: Array  # what is shuffled: `inputs.edges`, or what went into a closing PCA
    projection: Array | None = None  # that PCA's, edges by components

    @classmethod
    def of(cls, model: Model, features: ViewSource, table: pd.DataFrame, cases: Array) -> Trial:
        chains = model.feature_chains
        if not chains[0].steps[-1].mixes:
            inputs = model.inputs(features, table)
            return cls(model.recipe.classifier, model.state, inputs, cases, inputs.edges)
        from scipy.linalg import block_diag

        parts = [split(chain, -1) for chain in chains]
        edges = [head.apply(features[head.view], table) for head, _ in parts]
        outputs = [tail.apply(block, table) for (_, tail), block in zip(parts, edges, strict=True)]
        axes = [chain.steps[-1].projection(chain.states[-1]) for chain in chains]
        inputs = model.assemble(outputs, table)
        classifier = model.recipe.classifier
        return cls(classifier, model.state, inputs, cases, np.hstack(edges), block_diag(*axes))

    @property
    def subjects(self) -> int:
        return len(self.edges)

    @cached_property
    def by_column(self) -> Array:
        return np.ascontiguousarray(self.edges.T)

    def on_edges(self, weights: Array) -> Array:
        """Weights on the classifier's columns, as weights on the shuffled ones."""
        return weights if self.projection is None else self.projection @ weights

    def shuffled(self, group: Group, order: Array) -> Inputs:
        """The classifier's inputs once subject i has subject order[i]'s values in the group."""
        inputs = self.inputs
        if self.projection is None:
            edges = _reordered(inputs.edges, group.columns, order)
        else:
            part = self.by_column[group.columns].T @ self.projection[group.columns]
            edges = inputs.edges + (part[order] - part)
        graph = None if inputs.graph is None else _reordered(inputs.graph, group.graph, order)
        return replace(inputs, edges=edges, graph=graph)


class Rescorer:
    """Scores after a shuffle, for one kind of classifier, without starting from scratch."""

    scores: Array  # unshuffled, by the same arithmetic, so that no change gives a drop of just 0

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.block = max(1, CACHED_CELLS // trial.subjects)  # columns in a call to `singly`

    def singly(self, columns: slice, values: Array) -> Array:
        """Columns by subjects: the scores when each column alone takes its row of `values`."""
        raise NotImplementedError

    def jointly(self, groups: list[Group], orders: Array) -> Array:
        """Groups by subjects: the scores when each group alone is put in its row of `orders`."""
        return np.array([self.reordered(*pair) for pair in zip(groups, orders, strict=True)])

    def reordered(self, group: Group, order: Array) -> Array:
        raise NotImplementedError


def split(chain: Chain, place: int) -> tuple[Chain, Chain]:
    """The steps before `place`, and the rest."""
    head, tail = (
        replace(chain, steps=chain.steps[part], states=chain.states[part])
        for part in (slice(place), slice(place, None))
    )
    return head, tail


def _reordered(table: Array, columns: Array, order: Array) -> Array:
    output = table.copy()
    output[:, columns] = table[:, columns][order]
    return output
