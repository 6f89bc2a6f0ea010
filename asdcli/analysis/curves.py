"""ROC curves and confusion counts from the table of predictions."""

from itertools import product

import numpy as np
import pandas as pd

from asdcli.analysis.intervals import Sample, Sampling, wilson
from asdcli.analysis.metrics import THRESHOLD, by_model, fold_numbers, measure
from asdcli.arrays import Array
from asdcli.cohort.table import is_case
from asdcli.params import Classes

RATES = np.linspace(0, 1, 101)
ARC = [(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, np.pi / 2, 9)]


def roc(predictions: pd.DataFrame) -> pd.DataFrame:
    """True positive rates at fixed false positive rates, averaged over folds by size."""
    found = []
    for model, rows in by_model(predictions):
        y, score, fold = is_case(rows), rows["score"].to_numpy(), fold_numbers(rows)
        folds = [fold == number for number in range(fold.max() + 1)]
        folds = [inside for inside in folds if 0 < y[inside].mean() < 1]
        if folds:
            curves = [_true_positive_rates(y[inside], score[inside]) for inside in folds]
            mean = np.average(curves, axis=0, weights=np.sum(folds, axis=1))
            found += [(model, 0.0, 0.0), *zip([model] * len(RATES), RATES, mean, strict=True)]
    columns = ["model", "false_positive_rate", "true_positive_rate"]
    return pd.DataFrame(found, columns=columns).round(4).drop_duplicates()


def roc_bands(predictions: pd.DataFrame, curves: pd.DataFrame, sampling: Sampling) -> pd.DataFrame:
    """Pointwise 95% bands around `curves`.

    Each point has an ellipse whose axes are the intervals of its two rates, and a band is their
    envelope.
    """
    found: list[tuple[str, float, float, float]] = []
    for model, curve in by_model(curves):
        rows = predictions[predictions["model"] == model]
        sample, measured, reaches = Sample(rows, sampling), measure(rows), []
        false, true = (curve[f"{side}_positive_rate"].to_numpy() for side in ("false", "true"))
        for metric, rates in (("specificity", false), ("sensitivity", true)):
            error = sample.error(measured[metric])
            size, quantile = error.people, error.quantile
            reaches += [*np.transpose([wilson(rate, size, quantile) for rate in rates]) - rates]
        left, right, down, up = reaches
        low = np.min([np.interp(RATES, false + x * right, true + y * down) for x, y in ARC], axis=0)
        high = np.max([np.interp(RATES, false + x * left, true + y * up) for x, y in ARC], axis=0)
        found += zip([model] * len(RATES), RATES, low, high, strict=True)
    return pd.DataFrame(found, columns=["model", "false_positive_rate", "low", "high"]).round(4)


def confusion(predictions: pd.DataFrame, classes: Classes) -> pd.DataFrame:
    """Subjects by diagnosis and prediction, per repeat."""
    found = []
    for model, rows in by_model(predictions):
        y, called = is_case(rows), rows["probability"].to_numpy() > THRESHOLD
        counts = np.bincount(2 * ~y + ~called, minlength=4) / rows["repeat"].nunique()
        cells = product((classes.case, classes.control), repeat=2)
        found += [(model, *cell, round(n, 1)) for cell, n in zip(cells, counts, strict=True)]
    return pd.DataFrame(found, columns=["model", "diagnosis", "prediction", "subjects"])


def _true_positive_rates(y: Array, score: Array) -> Array:
    level = np.unique(-score, return_inverse=True)[1] + 1  # tied scores make one step
    false, true = (np.bincount(level, side).cumsum() / side.sum() for side in (~y, y))
    return np.interp(RATES, false, true)
