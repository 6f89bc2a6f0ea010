"""Paired tests between models, and the label-permutation test."""

from collections.abc import Collection
from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy.special import stdtr

from asdcli.analysis.intervals import INDEPENDENT, Sample, Sampling
from asdcli.analysis.metrics import Metric, by_model, measure
from asdcli.arrays import Array

COMPARED = ("auc", "accuracy")
ALPHA = 0.05
COLUMNS = ["family", "metric", "model", "against", "difference", "low", "high", "p", "p_holm"]

Pair = tuple[str, str]


def compare(
    predictions: pd.DataFrame, sampling: Sampling = INDEPENDENT, baselines: Collection[str] = ()
) -> pd.DataFrame:
    """Test every model against every baseline, and every other model.

    Holm's correction covers all pairs of a family and metric, so it still holds for the pairs of
    whichever model came out best.
    """
    names = list(predictions["model"].unique())
    models = [name for name in names if name not in baselines]
    families = {
        "baselines": list(product(models, [name for name in names if name in baselines])),
        "models": list(combinations(models, 2)),
    }
    return compare_pairs(_on_the_same_folds(predictions), families, sampling)


def _on_the_same_folds(predictions: pd.DataFrame) -> pd.DataFrame:
    """A saved model has one score for each subject, which stands in each of the others' folds."""
    tables = [rows for _, rows in by_model(predictions)]
    folds = max(tables, key=lambda rows: rows["fold"].max())[["repeat", "fold", "subject"]]
    if not folds["fold"].any():
        return predictions
    return pd.concat(
        rows if rows["fold"].any() else folds.merge(rows.drop(columns=["repeat", "fold"]))
        for rows in tables
    )


def compare_pairs(
    predictions: pd.DataFrame,
    families: dict[str, list[Pair]],
    sampling: Sampling = INDEPENDENT,
) -> pd.DataFrame:
    """COLUMNS for each pair, on the repeats that both ran: `model` minus `against`."""
    tables = {
        model: rows.sort_values(["repeat", "fold", "subject"])
        for model, rows in by_model(predictions)
    }
    repeats = {model: frozenset(rows["repeat"].unique()) for model, rows in tables.items()}

    @cache
    def measured(model: str, shared: frozenset[int]) -> tuple[Sample, dict[str, Metric]]:
        rows = tables[model][tables[model]["repeat"].isin(shared)]
        metrics = measure(rows)
        return Sample(rows, sampling), {name: metrics[name] for name in COMPARED}

    found = []
    for family, pairs in families.items():
        for name, (model, against) in product(COMPARED, pairs):
            shared = repeats[model] & repeats[against]
            (sample, first), (_, second) = measured(model, shared), measured(against, shared)
            if not np.isnan(first[name].value):
                result = _test(sample, first[name], second[name])
                found.append((family, name, model, against, *result))
    table = pd.DataFrame(found, columns=COLUMNS[:-1])
    return table.assign(p_holm=table.groupby(["family", "metric"])["p"].transform(holm))


def against_others(comparisons: pd.DataFrame, model: str) -> pd.DataFrame:
    """The comparisons that involve `model`, each turned to be `model` minus the other."""
    other = comparisons[comparisons["against"] == model]
    turned = other.assign(
        model=model,
        against=other["model"],
        difference=-other["difference"],
        low=-other["high"],
        high=-other["low"],
    )
    return pd.concat([comparisons[comparisons["model"] == model], turned]).sort_index()


def holm(p: Array) -> Array:
    p = np.asarray(p, float)
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1)


def permutation_p(observed: float, null: Array) -> float:
    """The real labels count as one of the permutations, so p is never zero."""
    return (1 + np.count_nonzero(null >= observed - 1e-12)) / (1 + len(null))


def _test(sample: Sample, first: Metric, second: Metric) -> tuple[float, float, float, float]:
    difference, error = first.value - second.value, sample.error(first, second)
    # Two models can differ with no spread at all, but one person could always have gone otherwise.
    spread = max(np.sqrt(error.variance), abs(difference) / error.people)
    # A count of right calls moves in whole steps, and needs a continuity correction.
    half_step = first.weights.max() / 2 if first.sides == 1 else 0
    excess = abs(difference) - half_step
    p = 2 * stdtr(error.freedom, -excess / spread) if excess > 1e-12 else 1.0
    margin = error.quantile * spread + half_step
    return difference, max(difference - margin, -1), min(difference + margin, 1), float(p)
