"""Whether probabilities mean what they say, and what a prediction is worth at a prevalence."""

import numpy as np
import pandas as pd

from asdcli.analysis.metrics import by_model, fold_numbers
from asdcli.cohort.table import is_case

BINS = 10
SUBJECTS_PER_BIN = 50  # smaller cohorts get fewer bins, since a small bin is mostly noise
FLAT = 1e-4  # a fold's probabilities within this range tell nobody apart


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
