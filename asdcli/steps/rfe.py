"""SVM-RFE in the subjects' space: dropping features subtracts their share of the Gram matrix."""

import numpy as np
import pandas as pd

from asdcli import params
from asdcli._util.kernels import exact_gram, exact_sum, fit_svm
from asdcli.arrays import Array, State
from asdcli.steps.base import Step, Training


class Rfe(Step, params.Select):
    selects = builds_gram = True
    apply_only = frozenset({"keep"})
    reference = "Guyon et al. (2002), Machine Learning 46:389"

    @property
    def needs_diagnosis(self) -> bool:
        return True

    def fit(self, edges: Array, training: Training) -> State:
        return {"ranking": rank_features(edges, training.cases, self.step, self.C)}

    def apply(self, state: State, edges: Array, table: pd.DataFrame) -> Array:
        return edges.take(self.kept(state), axis=1)

    def kept(self, state: State) -> Array:
        return np.sort(state["ranking"][: self.keep])

    def describe(self) -> str:
        return (
            f"Recursive feature elimination with a linear SVM (C = {self.C:g}) kept at most "
            f"{self.keep:,} edges, dropping {self.step:.0%} of the starting number each round."
        )


def rank_features(edges: Array, cases: Array, step: float, cost: float) -> Array:
    """All columns, best first. Any head of this list is what scikit-learn's `RFE` would keep.

    Columns are ordered by the round that drops them, then by their squared weight in that round.
    The selection equals scikit-learn's only in float64.
    """
    kernel, per_round = exact_gram(edges), max(1, int(step * edges.shape[1]))
    left, dropped = np.arange(edges.shape[1]), []
    while True:
        dual, _ = fit_svm(kernel, cases, cost)
        weakest_first = left[np.argsort(np.square(exact_sum(edges, dual))[left])]
        dropped.append(weakest_first[:per_round])
        left = np.sort(weakest_first[per_round:])
        if not len(left):
            return np.concatenate(dropped)[::-1].astype(np.int32)
        kernel -= exact_gram(edges.take(np.sort(dropped[-1]), axis=1))
