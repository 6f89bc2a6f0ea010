"""Classifiers that begin with a linear map, to which a shuffled column is a rank-one change."""

import numpy as np

from asdcli.arrays import Array
from asdcli.classifiers.base import Affine, LinearFirst
from asdcli.importance.trial import CACHED_CELLS, Group, Rescorer, Trial


class Mapped(Rescorer):
    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        assert isinstance(trial.classifier, LinearFirst)
        self.classifier = trial.classifier
        first_map = self.classifier.first_map(trial.state)
        self.weights = np.ascontiguousarray(trial.on_edges(first_map))
        self.mapped = trial.inputs.edges @ first_map
        self.scores = self.finish(self.mapped)

    def finish(self, mapped: Array) -> Array:
        return self.classifier.finish(self.trial.state, mapped, self.trial.inputs)

    def singly(self, columns: slice, values: Array) -> Array:
        changes, weights = values - self.trial.by_column[columns], self.weights[columns]
        stride = max(1, 2 * CACHED_CELLS // self.mapped.size)
        scores = np.empty(values.shape)
        for start in range(0, len(values), stride):
            part = slice(start, start + stride)
            mapped = np.einsum("ci,ck->cik", changes[part], weights[part])
            mapped += self.mapped
            scores[part] = self.finish(mapped)
        return scores

    def reordered(self, group: Group, order: Array) -> Array:
        return self.finish(self.mapped + self.change(group, order))

    def change(self, group: Group, order: Array) -> Array:
        part = self.trial.by_column[group.columns].T @ self.weights[group.columns]
        return part[order] - part


class Sloped(Mapped):
    """Where the rest is linear too, a subject's score has one slope on each of the outputs."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        assert isinstance(self.classifier, Affine)
        slopes = self.classifier.slopes(trial.state, trial.inputs)
        self.slopes = np.ascontiguousarray(slopes.T, self.weights.dtype)  # outputs by subjects
        self.scores = self.scores.astype(np.float64)

    def singly(self, columns: slice, values: Array) -> Array:
        changes = values - self.trial.by_column[columns]
        changes *= np.dot(self.weights[columns], self.slopes)
        return self.scores + changes

    def reordered(self, group: Group, order: Array) -> Array:
        return self.scores + np.einsum("ik,ki->i", self.change(group, order), self.slopes)
