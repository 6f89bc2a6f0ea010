"""Metrics from the table of predictions: the mean over folds, weighted by size, never pooled.

Every metric here is a weighted mean of one number per row. That form gives its value, its value
in each fold, and how far each subject moves it, from which `intervals` takes its variance.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from asdcli.arrays import Array
from asdcli.cohort.table import is_case

METRICS = (
    "accuracy",
    "balanced_accuracy",
    "sensitivity",
    "specificity",
    "precision",
    "f1",
    "auc",
    "within_site_auc",
    "brier",
)
THRESHOLD = 0.5  # a subject is called a case where the probability is above it


@dataclass(frozen=True, eq=False)
class Metric:
    """One metric of one model, with an entry per row of its predictions."""

    terms: Array
    weights: Array  # they sum to one, or are all zero where the metric is undefined everywhere
    fold: Array
    strata: Array  # rows whose share of the weight is fixed, as each diagnosis's is in an AUC
    sides: int  # subjects in a comparison: two for an AUC

    @property
    def value(self) -> float:
        if not self.weights.any():
            return np.nan
        return float(np.clip(self.weights @ self.terms, 0, 1))

    @cached_property
    def by_fold(self) -> tuple[Array, Array]:
        """Each fold's value and weight, both zero where it is undefined."""
        weights = np.bincount(self.fold, self.weights)
        return _ratio(np.bincount(self.fold, self.weights * self.terms), weights), weights

    @cached_property
    def influence(self) -> Array:
        """What each row adds to the metric's error, to first order."""
        totals = _total(self.weights * self.terms, self.strata)
        centre = _ratio(totals, _total(self.weights, self.strata))
        return self.sides * self.weights * (self.terms - centre)


def summarize(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row per model, in order of appearance, and a column per metric."""
    values = {
        model: [metric.value for metric in measure(rows).values()]
        for model, rows in by_model(predictions)
    }
    return pd.DataFrame.from_dict(values, orient="index", columns=METRICS).rename_axis("model")


def by_model(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    return iter(table.groupby("model", sort=False, observed=True))


def fold_numbers(rows: pd.DataFrame) -> Array:
    """Number the (repeat, fold) pairs from zero."""
    return _combined(rows["repeat"].to_numpy(int), rows["fold"].to_numpy(int))


def measure(rows: pd.DataFrame) -> dict[str, Metric]:
    """METRICS for one model's predictions."""
    y = is_case(rows)
    score, probability = (rows[name].to_numpy(float) for name in ("score", "probability"))
    called = probability > THRESHOLD
    right = called == y
    fold = fold_numbers(rows)
    site = _combined(fold, pd.factorize(rows["site"], use_na_sentinel=False)[0])
    size = np.bincount(fold)[fold]
    everyone = np.ones(len(y))
    balance = _balance(y, fold)
    # With one diagnosis in a fold, precision is 0 or 1 whatever the model does.
    both = balance > 0

    def mean(terms: Array, shares: Array, stratified: bool = False, sides: int = 1) -> Metric:
        weights = size * _ratio(shares, _total(shares, fold))
        strata = (y & stratified).astype(int)
        return Metric(terms.astype(float), weights / max(weights.sum(), 1), fold, strata, sides)

    def auc(cell: Array) -> Metric:
        return mean(_placements(y, score, cell), _balance(y, cell), stratified=True, sides=2)

    return {
        "accuracy": mean(right, everyone),
        "balanced_accuracy": mean(right, balance, stratified=True),
        "sensitivity": mean(right, y),
        "specificity": mean(right, ~y),
        "precision": mean(right, both & called),
        "f1": mean(right, both * (everyone * y + called)),
        "auc": auc(fold),
        "within_site_auc": auc(site),
        "brier": mean((probability - y) ** 2, everyone),
    }


def _placements(y: Array, score: Array, cell: Array) -> Array:
    """The share of its cell's other diagnosis that each row is rightly ordered against."""
    order = np.lexsort((score, cell))
    y, score, cell = y[order], score[order], cell[order]
    level = np.cumsum(np.r_[False, (score[1:] != score[:-1]) | (cell[1:] != cell[:-1])])

    def share_below(members: Array) -> Array:
        at_level, in_cell = np.bincount(level, members), np.bincount(cell, members)
        below = (at_level.cumsum() - at_level / 2)[level] - (in_cell.cumsum() - in_cell)[cell]
        return _ratio(below, in_cell[cell])

    placements = np.empty(len(y))
    placements[order] = np.where(y, share_below(~y), 1 - share_below(y))
    return placements


def _balance(y: Array, cell: Array) -> Array:
    """Shares that give each diagnosis its cell's size in all, or zero where one is missing."""
    cases, controls = _total(y, cell), _total(~y, cell)
    return (cases * controls > 0) * (cases + controls) / np.where(y, cases, controls)


def _combined(first: Array, second: Array) -> Array:
    return pd.factorize(first * (second.max() + 1) + second, sort=True)[0]


def _total(values: Array, cell: Array) -> Array:
    return np.bincount(cell, values)[cell]


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)
