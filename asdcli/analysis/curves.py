"""ROC curves and confusion counts from the table of predictions."""

import numpy as np
import pandas as pd

from asdcli.analysis.metrics import THRESHOLD, by_model, fold_numbers
from asdcli.arrays import Array
from asdcli.cohort.table import CASE, CONTROL, is_case

RATES = np.linspace(0, 1, 101)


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


def confusion(predictions: pd.DataFrame) -> pd.DataFrame:
    """Subjects by diagnosis and prediction, per repeat."""
    found = []
    for model, rows in by_model(predictions):
        y, called = is_case(rows), rows["probability"].to_numpy() > THRESHOLD
        counts = np.bincount(2 * ~y + ~called, minlength=4) / rows["repeat"].nunique()
        cells = [(actual, said) for actual in (CASE, CONTROL) for said in (CASE, CONTROL)]
        found += [(model, *cell, round(n, 1)) for cell, n in zip(cells, counts, strict=True)]
    return pd.DataFrame(found, columns=["model", "diagnosis", "prediction", "subjects"])


def _true_positive_rates(y: Array, score: Array) -> Array:
    level = np.unique(-score, return_inverse=True)[1]
    false, true = (np.r_[0, np.bincount(level, side).cumsum()] / side.sum() for side in (~y, y))
    return np.interp(RATES, false, true)
