"""What stops a recipe before training: phenotypes that give the diagnosis away, or are empty."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from asdcli._util.ranking import auc
from asdcli.arrays import Array
from asdcli.cohort.folds import Folds
from asdcli.cohort.table import Cohort, is_case
from asdcli.errors import InputError
from asdcli.model.phenotypes import fit_encoding
from asdcli.model.recipes import Recipe

MAX_AUC = 0.9
MAX_AUC_OF_PRESENCE = 0.8  # having an ADI-R score reaches 0.85 in ABIDE I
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


def giveaway(values: pd.Series, cases: Array, kind: str) -> str | None:
    """How this column alone all but tells the diagnosis, if it does."""
    known = values.notna().to_numpy()
    if (found := _separation(cases, known)) > MAX_AUC_OF_PRESENCE:
        return f"merely having a value tells the classes apart with AUC {found:.2f}"
    # Numbers may be codes, so they are tried as categories too.
    separations = [_separation(cases, _share_of_cases(values, cases))]
    if min(cases[known].sum(), (~cases[known]).sum()) >= FEW:
        separations.append(_separation(cases[known], _share_of_cases(values[known], cases[known])))
        if kind == "number":
            separations.append(_separation(cases[known], values[known].to_numpy(float)))
    if (found := max(separations)) > MAX_AUC:
        return f"it alone tells the classes apart with AUC {found:.2f}"
    return None


def _separation(cases: Array, values: Array) -> float:
    return 0.5 + abs(auc(cases, values.astype(float)) - 0.5)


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
