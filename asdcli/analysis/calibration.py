"""Whether probabilities mean what they say, and what a prediction is worth at a prevalence."""

import numpy as np
import pandas as pd

from asdcli.analysis.metrics import by_model
from asdcli.cohort.table import is_case

BINS = 10
SUBJECTS_PER_BIN = 50  # smaller cohorts get fewer bins, since a small bin is mostly noise


def reliability(predictions: pd.DataFrame) -> pd.DataFrame:
    """Per model and bin of about equal size: the mean probability, and the share with autism."""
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


def predictive_values(summary: pd.DataFrame, prevalence: float) -> pd.DataFrame:
    """By Bayes' rule from `summarize`'s table; NaN for a prediction that a model never makes."""
    sensitivity, specificity = summary["sensitivity"], summary["specificity"]
    hits, misses = prevalence * sensitivity, prevalence * (1 - sensitivity)
    cleared, alarms = (1 - prevalence) * specificity, (1 - prevalence) * (1 - specificity)
    values = {"ppv": hits / (hits + alarms), "npv": cleared / (cleared + misses)}
    return pd.DataFrame({"prevalence": prevalence, **values}).reset_index()
