"""Phenotypes as model inputs. Only ours and those in `data.covariates` can reach a model."""

from typing import Literal

import numpy as np
import pandas as pd

from asdcli.arrays import Array, State
from asdcli.cohort.table import IDENTIFIERS
from asdcli.steps.base import is_category

Phenotype = Literal["site", "sex", "eyes", "handedness", "age", "fiq", "viq", "piq", "motion"]
PHENOTYPES = ["site", "sex", "eyes", "handedness", "age", "fiq", "viq", "piq"]  # the usual set
RESERVED = {"diagnosis", "scan", *IDENTIFIERS} - {"site"}  # whatever `data.covariates` lists
Imputation = Literal["median", "mean"]


def fit_encoding(table: pd.DataFrame, names: tuple[str, ...], impute: Imputation) -> State:
    state = {}
    for name in names:
        known = table[name].dropna()
        if is_category(table[name]):
            shares = known.value_counts(normalize=True).sort_index()
            state[f"{name}.levels"] = shares.index.to_numpy(str)
            state[f"{name}.shares"] = shares.to_numpy(np.float32)
        elif known.nunique() > 1:
            state[f"{name}.range"] = np.array([known.min(), known.agg(impute), known.max()], float)
    return state


def encoded(state: State, names: tuple[str, ...]) -> list[str]:
    """Those in which the training subjects differed. No other can change a score."""
    return [n for n in names if f"{n}.range" in state or len(state.get(f"{n}.levels", ())) > 1]


def encode(state: State, table: pd.DataFrame, names: tuple[str, ...]) -> Array:
    """Numbers scaled to the training range, and categories one-hot.

    A missing or unseen category takes the training shares. Which values are missing often follows
    the diagnosis through a site's paperwork, so a gap gets no column of its own.
    """
    columns = [np.empty((len(table), 0))]
    for name in names:
        if f"{name}.levels" in state:
            one_hot = table[name].to_numpy(object)[:, None] == state[f"{name}.levels"].astype(
                object
            )
            seen = one_hot.any(axis=1, keepdims=True)
            columns.append(np.where(seen, one_hot, state[f"{name}.shares"]))
        elif f"{name}.range" in state:
            low, typical, high = state[f"{name}.range"]
            values = np.nan_to_num(table[name].to_numpy(float), nan=typical)
            columns.append(((values - low) / (high - low)).clip(0, 1)[:, None])
    return np.hstack(columns).astype(np.float32)
