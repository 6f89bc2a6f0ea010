"""95% confidence intervals that count each person once, however often they were tested."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from asdcli.analysis.metrics import METRICS, Metric, by_model, measure
from asdcli.arrays import Array

LEVEL = 0.95
MIN_INSTITUTIONS = 8  # fewer say too little about how institutions differ
BORROWED = 8  # people's worth of the pooled spread that a class with less spread is given
COLUMNS = ["model", "metric", "value", "low", "high", "sd", "repeats"]


@dataclass(frozen=True, eq=False)
class Sampling:
    """What the predictions don't tell about their split. The default suits a saved model."""

    groups: pd.Series | None = None  # each subject's person or family; None makes each their own
    unseen_sites: bool = False  # each fold is an institution
    training_size: float | None = None  # None: k-fold as the table shows it, or one saved model

    @classmethod
    def of(cls, cohort: pd.DataFrame, folds: pd.DataFrame, scheme: str) -> Sampling:
        """From a run's cohort table and its `folds.csv`."""
        training = folds[folds["role"] == "train"].groupby(["repeat", "fold"]).size()
        return cls(cohort.set_index("subject")["group"], scheme == "site", training.mean())


INDEPENDENT = Sampling()


@dataclass(frozen=True)
class Error:
    variance: float
    freedom: float  # degrees of freedom
    people: float  # independent subjects that the estimate is worth, at most

    @property
    def quantile(self) -> float:
        return float(stdtrit(self.freedom, (1 + LEVEL) / 2))


class Sample:
    """The people behind one model's rows, and how much its training sets overlap."""

    def __init__(self, rows: pd.DataFrame, sampling: Sampling) -> None:
        person, subjects = pd.factorize(rows["subject"])
        if sampling.groups is not None:
            person = pd.factorize(sampling.groups.loc[np.asarray(subjects)])[0][person]
        self.person = person
        self.unseen_sites = sampling.unseen_sites
        # Nadeau and Bengio's correction adds the subjects tested per training subject. Across
        # folds that stops at 1: two people meet at most twice, each once in the other's training.
        ratio = len(subjects) / sampling.training_size if sampling.training_size else None
        self.overlap = min(ratio or 1, 1) if rows["fold"].nunique() > 1 else ratio or 0

    def error(self, metric: Metric, minus: Metric | None = None) -> Error:
        """The sampling error of a metric, or of its difference from another on the same rows."""
        influence = metric.influence - (minus.influence if minus else 0)
        weights = np.bincount(self.person, metric.weights)
        people = 1 / float(weights @ weights) / (1 + self.overlap)
        by_person = np.bincount(self.person, influence)
        of_people, freedom = _by_class(by_person, weights, self._shares(metric, weights))
        values, shares = metric.by_fold
        if not (self.unseen_sites and np.count_nonzero(shares) >= MIN_INSTITUTIONS):
            return Error((1 + self.overlap) * of_people, freedom, people)
        of_sites = _jackknife(values - (minus.by_fold[0] if minus else 0), shares)
        # Institutions differ at least as much as chance makes them; the overlap comes on top.
        of_sites = max(of_sites, of_people)
        variance = of_sites + self.overlap * of_people
        site_freedom = max(1 / float(shares @ shares) - 1, 1)
        if of_sites:
            freedom = min(freedom, site_freedom * (variance / of_sites) ** 2)  # Satterthwaite
        return Error(variance, freedom, people)

    def _shares(self, metric: Metric, weights: Array) -> Array:
        """Classes by people: each one's share in each class, since a family can be in both."""
        sides = (metric.weights * (metric.strata == side) for side in (0, 1))
        held = np.array([np.bincount(self.person, side) for side in sides if side.any()])
        return held / np.where(weights > 0, weights, 1)


def intervals(
    predictions: pd.DataFrame,
    sampling: Sampling = INDEPENDENT,
    metrics: tuple[str, ...] = METRICS,
) -> pd.DataFrame:
    """COLUMNS, with a row per model and metric; NaN where a metric is undefined in every fold."""
    found = []
    for model, rows in by_model(predictions):
        sample, measured = Sample(rows, sampling), measure(rows)
        repeats = rows["repeat"].nunique()
        for name in metrics:
            metric = measured[name]
            values, shares = metric.by_fold
            defined = values[shares > 0]
            bounds = _bounds(metric, sample) if len(defined) else (np.nan, np.nan)
            spread = defined.std(ddof=1) if len(defined) > 1 else np.nan
            found.append((model, name, metric.value, *bounds, spread, repeats))
    return pd.DataFrame(found, columns=COLUMNS)


def wilson(share: float, size: float, quantile: float) -> tuple[float, float]:
    """Wilson's interval for a proportion."""
    pull = quantile**2 / size
    centre = (share + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))


def _bounds(metric: Metric, sample: Sample) -> tuple[float, float]:
    """Wilson's interval, at the sample size that gives a proportion this variance."""
    value, error = metric.value, sample.error(metric)
    if np.isclose(value * (1 - value), 0):  # a perfect score shows no spread, yet isn't certain
        return wilson(value, error.people / metric.sides, error.quantile)
    if error.variance < 1e-20:  # as when every score is the same
        return value, value
    return wilson(value, value * (1 - value) / error.variance, error.quantile)


def _by_class(influence: Array, weights: Array, shares: Array) -> tuple[float, float]:
    """The sum of each class's variance, and Welch's degrees of freedom for it.

    A handful of people can agree by luck, and that is when an AUC is furthest from the truth. So a
    class's spread is drawn up towards that of both classes, and never down.
    """
    counts, scales = np.count_nonzero(shares, axis=1), shares @ weights**2
    freedoms = np.maximum(counts - 1, 1)
    spreads = shares @ influence**2 / scales * counts / freedoms
    shortfalls = np.maximum(np.average(spreads, weights=counts) - spreads, 0)
    variances = scales * (spreads + shortfalls * BORROWED / (counts - 1 + BORROWED))
    total, most = float(variances.sum()), max(int(np.count_nonzero(weights)) - 1, 1)
    welch = 1 / np.sum((variances / total) ** 2 / freedoms) if total else most
    return total, float(min(welch, most))


def _jackknife(values: Array, shares: Array) -> float:
    """The variance of a weighted mean, from leaving out one value at a time."""
    count = np.count_nonzero(shares)
    shifts = shares * (values - shares @ values) / (1 - shares)
    return float(shifts @ shifts) * (count - 1) / count
