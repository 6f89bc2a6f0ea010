"""What stops a recipe before training: columns that give the diagnosis away, or are empty."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli._util.ranking import auc
from asdcli.arrays import Array
from asdcli.cohort.folds import Folds
from asdcli.cohort.measures import read_measures
from asdcli.cohort.table import Cohort, is_case
from asdcli.errors import InputError
from asdcli.model.phenotypes import fit_encoding
from asdcli.model.recipes import Recipe

MAX_AUC = 0.9
MAX_AUC_OF_PRESENCE = 0.8  # having an ADI-R score reaches 0.85 in ABIDE I
LUCK = 0.01  # the chance that a table of harmless measures is refused
MOST_LEVELS = 10  # a measure with more values than this is no code
FEW = 5  # subjects; fewer than this separate by chance


def check_phenotypes(recipes: dict[str, Recipe], cohort: Cohort, folds: Folds) -> None:
    """Looks at nobody in the lockbox."""
    table = cohort.table.iloc[folds.final.train]
    for name, recipe in recipes.items():
        for column in recipe.columns():
            kind = cohort.covariates.get(column)
            if kind and (why := giveaway(table[column], is_case(table), kind)):
                raise InputError(
                    f"{name} may not take {column}: {why}, so its score would say little about "
                    "the scans. Take it out of the recipe's `phenotypes` and of "
                    "`harmonize.covariates`. It can stay in data.covariates, to be reported on"
                )
        if not recipe.features and not all(have_values(recipe, cohort.table, folds)):
            raise InputError(
                f"{name} has only {', '.join(recipe.phenotypes)}, and too few subjects have a value"
            )


def check_measures(cohort: Cohort, folds: Folds, scans: Path) -> None:
    """The same for every column of a table of measures, among the subjects who have a row."""
    for name, columns in cohort.measures.items():
        table = cohort.table.iloc[folds.final.train[cohort.has(name)[folds.final.train]]]
        values, cases = read_measures(scans, name, table["scan"].to_numpy()), is_case(table)
        if min(cases.sum(), (~cases).sum()) < 1:
            continue
        for column, own in zip(columns, map(pd.Series, values.T), strict=True):
            kind = "number" if own.nunique() <= MOST_LEVELS else "amount"
            if why := giveaway(own, cases, kind, LUCK / len(columns)):
                raise InputError(
                    f"the table {name} may not have the column {column}: {why}, so a score would "
                    "say little about the brain. Take the column out of the table. It can go in "
                    "the participants table and in data.covariates, to be reported on"
                )


def giveaway(values: pd.Series, cases: Array, kind: str, luck: float | None = None) -> str | None:
    """How this column alone all but tells the diagnosis, if it does.

    A `number` may be a code, and an `amount` is not. Among hundreds of columns and a few people,
    one separates the classes by chance, so a separation counts only if its p is below any `luck`.
    Without that test, each class needs a few people.
    """
    known = values.notna().to_numpy()
    separation = partial(_separation, luck=luck)
    if (found := separation(cases, known)) > MAX_AUC_OF_PRESENCE:
        return f"merely having a value tells the classes apart with AUC {found:.2f}"
    tried = [] if kind == "amount" else [(cases, _share_of_cases(values, cases))]
    if min(cases[known].sum(), (~cases[known]).sum()) >= (FEW if luck is None else 1):
        if kind != "amount":
            tried.append((cases[known], _share_of_cases(values[known], cases[known])))
        if kind != "category":
            tried.append((cases[known], values[known].to_numpy(float)))
    if (found := max((separation(*pair) for pair in tried), default=0.5)) > MAX_AUC:
        return f"it alone tells the classes apart with AUC {found:.2f}"
    return None


def _separation(cases: Array, values: Array, luck: float | None) -> float:
    found = 0.5 + abs(auc(cases, values.astype(float)) - 0.5)
    if luck is None or found <= MAX_AUC_OF_PRESENCE:
        return found
    from scipy.stats import spearmanr

    return found if spearmanr(cases, values).pvalue < luck else 0.5


def _share_of_cases(values: pd.Series, cases: Array) -> Array:
    """Among the subjects with the same value. Rare values count as one, and so do gaps."""
    levels = pd.factorize(values, use_na_sentinel=False)[0]
    levels = np.where(np.bincount(levels)[levels] < FEW, -1, levels)
    return pd.Series(cases).groupby(levels).transform("mean").to_numpy()


def have_values(recipe: Recipe, table: pd.DataFrame, folds: Folds) -> Iterable[bool]:
    for fold in [*folds.outer, folds.final]:
        for rows in (fold.train, *(train for train, _ in fold.inner_splits(recipe.inner))):
            state = fit_encoding(table.iloc[rows], recipe.phenotypes, recipe.impute)
            yield any(map(len, state.values()))
