"""Made-up tables of predictions."""

import numpy as np
import pandas as pd
from scipy.special import expit

from asdcli.cohort.table import Cohort


def predictions(y, score, model="m", repeat=0, fold=0, site="A", subject=None):
    subject = np.arange(len(y)) if subject is None else subject
    return pd.DataFrame(
        {
            "model": model,
            "repeat": repeat,
            "fold": fold,
            "subject": [f"s{number}" for number in subject],
            "site": site,
            "diagnosis": np.where(y, "case", "control"),
            "score": score,
            "probability": expit(score),
        }
    )


def cohort(size, rng, sites=4):
    """A cohort table in which nothing has to do with the diagnosis."""
    subject = [f"s{number}" for number in range(size)]
    site = [f"site{number}" for number in rng.integers(sites, size=size)]
    return pd.DataFrame(
        {
            "subject": subject,
            "person": subject,
            "cohort": "first",
            "site": site,
            "institution": site,
            "group": subject,
            "diagnosis": rng.choice(["case", "control"], size),
            "sex": rng.choice(["male", "female"], size, p=[0.8, 0.2]),
            "age": rng.uniform(7, 35, size),
            "fiq": rng.normal(105, 14, size),
            "motion": rng.lognormal(-2.2, 0.6, size),
            "tr": 2.0,
            "runs": 1,
            **dict.fromkeys(["minutes", "eyes", "handedness", "viq", "piq"], np.nan),
        }
    )


def as_cohort(people, **facts):
    return Cohort(people, pd.DataFrame(), {}, "folder", "Made-up data", True, "", **facts)


def scored(people, scores, folds=5):
    """Predictions for a cohort table, from each model's score per subject."""
    y, fold = people["diagnosis"] == "case", np.arange(len(people)) % folds
    site = people["site"].to_numpy()
    tables = [predictions(y, np.asarray(s), name, 0, fold, site) for name, s in scores.items()]
    return pd.concat(tables, ignore_index=True)
