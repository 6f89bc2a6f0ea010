"""Whether probabilities mean what they say, and what a prediction is worth at a prevalence."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from asdcli._util.logistic import fit_logistic, logit, sigmoid
from asdcli.analysis.intervals import LEVEL, Sample, Sampling
from asdcli.analysis.metrics import by_model, fold_numbers
from asdcli.arrays import Array
from asdcli.cohort.table import is_case

BINS = 10
SUBJECTS_PER_BIN = 50  # smaller cohorts get fewer bins, since a small bin is mostly noise
SPAN, SMOOTH_POINTS = 0.75, 40  # the share of the subjects behind each point of a smooth curve
FLAT = 1e-4  # a fold's probabilities within this range tell nobody apart
SUREST = 1e-9  # a probability nearer to 0 or 1 counts as this near


def reliability(predictions: pd.DataFrame) -> pd.DataFrame:
    """Per model and bin of about equal size: the mean probability, and the share of cases."""
    found = []
    for model, rows in by_model(predictions):
        probability, y = rows["probability"].to_numpy(), is_case(rows)
        subjects = rows["subject"].nunique()
        bins = int(np.clip(subjects // SUBJECTS_PER_BIN, 2, BINS))
        place = np.searchsorted(np.quantile(probability, np.arange(1, bins) / bins), probability)
        for inside in (place == number for number in np.unique(place)):
            count = round(subjects * inside.mean())
            found.append((model, probability[inside].mean(), y[inside].mean(), count))
    return pd.DataFrame(found, columns=["model", "predicted", "observed", "subjects"])


def smooth_reliability(predictions: pd.DataFrame, sampling: Sampling) -> pd.DataFrame:
    """Per model, the share of cases at each probability by LOESS, with a pointwise 95% band."""
    found = [pd.DataFrame(columns=["model", "predicted", "observed", "low", "high"])]
    for model, rows in by_model(predictions):
        x, y = rows["probability"].to_numpy(float), is_case(rows)
        points = np.linspace(np.quantile(x, 0.02), np.quantile(x, 0.98), SMOOTH_POINTS)
        if np.ptp(points) < 100 * FLAT:
            continue
        offsets = x - points[:, None]
        reach = np.quantile(np.abs(offsets), SPAN, axis=1, keepdims=True) + FLAT
        weights = (1 - np.abs(offsets / reach).clip(max=1) ** 3) ** 3
        total, first, second = ((weights * offsets**k).sum(axis=1, keepdims=True) for k in range(3))
        second += FLAT**2 * total  # where the neighbours share one probability, it is their mean
        weights *= (second - first * offsets) / (total * second - first**2)
        observed, person = weights @ y, Sample(rows, sampling).person
        errors = weights * (y - np.interp(x, points, observed))
        spread = np.array([np.linalg.norm(np.bincount(person, row)) for row in errors])
        margin = ndtri((1 + LEVEL) / 2) * spread
        curve = {"observed": observed, "low": observed - margin, "high": observed + margin}
        found.append(pd.DataFrame(curve).clip(0, 1).assign(model=model, predicted=points))
    return pd.concat(found[1:] or found)[found[0].columns]


def recalibration(rows: pd.DataFrame) -> pd.DataFrame:
    """Cox's slope and intercept of one saved model, with 95% intervals that count a `group` once.

    The `slope` and its `offset` are from a logistic regression on the model's log odds. The
    `intercept` is from one with the slope held at 1: calibration in the large.
    """
    from scipy.optimize import brentq

    y, groups = is_case(rows), pd.factorize(rows["group"])[0]
    probability = rows["probability"].to_numpy(float).clip(SUREST, 1 - SUREST)
    x, ones = logit(probability), np.ones(len(y))
    intercept = brentq(lambda shift: sigmoid(x + shift).mean() - y.mean(), -50, 50)
    slope = offset = slope_margin = offset_margin = np.nan
    # The slope is infinite where a threshold parts the classes.
    overlaps = x[y].min() < x[~y].max() and x[~y].min() < x[y].max()
    if overlaps and np.ptp(probability) >= FLAT:
        (weight,), centre = fit_logistic((x[:, None] - x.mean()) / x.std(), y, np.inf)
        slope = weight / x.std()
        offset = centre - slope * x.mean()
        slope_margin, offset_margin = _margins(np.c_[x, ones], slope * x + offset, y, groups)
    value = np.array([slope, intercept, offset])
    margin = [slope_margin, *_margins(ones[:, None], x + intercept, y, groups), offset_margin]
    columns = {"value": value, "low": value - margin, "high": value + margin}
    return pd.DataFrame(columns, index=pd.Index(["slope", "intercept", "offset"], name="term"))


def _margins(columns: Array, log_odds: Array, y: Array, groups: Array) -> Array:
    """Half of each coefficient's interval, by the sandwich estimate over groups."""
    fitted, count = sigmoid(log_odds), groups.max() + 1
    information = columns.T * (fitted * (1 - fitted)) @ columns
    by_group = np.array([np.bincount(groups, column * (y - fitted)) for column in columns.T])
    freedom = count - columns.shape[1]
    variances = np.square(np.linalg.pinv(information) @ by_group).sum(axis=1) * count / freedom
    return np.sqrt(variances) * stdtrit(freedom, (1 + LEVEL) / 2)


def flat_folds(predictions: pd.DataFrame) -> pd.DataFrame:
    """Per model, the folds whose calibration gave everyone one probability, whatever the score."""
    found = []
    for model, rows in by_model(predictions):
        folds = rows.groupby(fold_numbers(rows))[["score", "probability"]]
        ranges = folds.max() - folds.min()
        is_flat = (ranges["probability"] < FLAT) & (ranges["score"] > 0)
        found.append((model, is_flat.sum(), len(is_flat)))
    return pd.DataFrame(found, columns=["model", "flat", "folds"])


def predictive_values(summary: pd.DataFrame, prevalence: float) -> pd.DataFrame:
    """By Bayes' rule from `summarize`'s table; NaN for a prediction that a model never makes."""
    sensitivity, specificity = summary["sensitivity"], summary["specificity"]
    hits, misses = prevalence * sensitivity, prevalence * (1 - sensitivity)
    cleared, alarms = (1 - prevalence) * specificity, (1 - prevalence) * (1 - specificity)
    values = {"ppv": hits / (hits + alarms), "npv": cleared / (cleared + misses)}
    return pd.DataFrame({"prevalence": prevalence, **values}).reset_index()
