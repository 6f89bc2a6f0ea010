"""Baselines to set beside a saved model. They need fitting, so they get folds of their own."""

import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd

from asdcli._util.logistic import fit_logistic, sigmoid
from asdcli.analysis.confounds import Confound
from asdcli.arrays import Array
from asdcli.cohort.folds import deal
from asdcli.cohort.table import is_case
from asdcli.model.phenotypes import encode, fit_encoding

FOLDS, REPEATS, SEED = 5, 5, 0
COST = 1.0  # as the pipeline's baselines have


def fold_count(table: pd.DataFrame) -> int:
    """As many as leave every fold both classes."""
    return min(FOLDS, table.drop_duplicates("group")["diagnosis"].value_counts().min())


def cross_validated(table: pd.DataFrame, confounds: Iterable[Confound]) -> pd.DataFrame:
    """The long table of predictions, from each confound whose values differ."""
    count, rng, tables = fold_count(table), np.random.default_rng(SEED), []
    dealt = [deal(table, [1 / count] * count, rng) for _ in range(REPEATS)]
    for confound in confounds:
        if table[list(confound.columns)].nunique().max() > 1:
            for repeat, folds in enumerate(dealt):
                scores = _held_out(table, confound.columns, folds)
                about = {"model": confound.baseline, "repeat": repeat, "fold": folds}
                rows = table[["subject", "site", "diagnosis"]]
                tables.append(rows.assign(**about, score=scores, probability=sigmoid(scores)))
    return pd.concat(tables) if tables else pd.DataFrame(columns=["model"])


def _held_out(table: pd.DataFrame, names: tuple[str, ...], folds: Array) -> Array:
    y, scores, table = is_case(table), np.empty(len(table)), table[list(names)]
    for test in (folds == number for number in np.unique(folds)):
        columns = encode(fit_encoding(table[~test], names, "median"), table, names)
        with warnings.catch_warnings():
            # In groups that match exactly, the solver starts at the answer and finds no way on.
            warnings.filterwarnings("ignore", "Line search of Newton solver")
            weights, intercept = fit_logistic(columns[~test], y[~test], COST)
        scores[test] = columns[test] @ weights + intercept
    return scores
