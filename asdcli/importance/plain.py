"""Importance by eli5 itself, for a classifier that has no quicker way."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from eli5.permutation_importance import get_score_importances

from asdcli._util.ranking import auc_of_rows
from asdcli.arrays import Array
from asdcli.classifiers.base import Inputs
from asdcli.importance.trial import Group, Trial


def edge_drops(trial: Trial, shuffles: int, seed: int) -> Array:
    def inputs(edges: Array) -> Inputs:
        if trial.projection is not None:
            edges = trial.inputs.edges + (edges - trial.edges) @ trial.projection
        return replace(trial.inputs, edges=edges)

    return _drops(trial, trial.edges, inputs, shuffles, seed)


def group_drops(trial: Trial, groups: list[Group], shuffles: int, seed: int) -> Array:
    """eli5 can't shuffle a list of columns, so it gets a column of row numbers for each group."""
    in_order = np.arange(trial.subjects)[:, None]

    def inputs(orders: Array) -> Inputs:
        moved = (orders != in_order).any(axis=0).argmax()
        return trial.shuffled(groups[moved], orders[:, moved])

    return _drops(trial, in_order.repeat(len(groups), axis=1), inputs, shuffles, seed)


def _drops(
    trial: Trial, table: Array, inputs: Callable[[Array], Inputs], shuffles: int, seed: int
) -> Array:
    def auc(shuffled: Array, cases: Array) -> float:
        scores = trial.classifier.score(trial.state, inputs(shuffled))
        return float(auc_of_rows(scores[None], cases)[0])

    _, drops = get_score_importances(auc, table, trial.cases, shuffles, random_state=seed)
    return np.mean(drops, axis=0)
