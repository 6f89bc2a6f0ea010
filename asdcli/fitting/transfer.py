"""A recipe that starts from a frozen model, beside that model alone and the cohort alone."""

from dataclasses import replace

import pandas as pd

from asdcli._util.logistic import UNCALIBRATED, sigmoid
from asdcli.cohort.folds import Fold
from asdcli.cohort.table import Cohort
from asdcli.fitting.crossval import FoldResult, Job, predictions
from asdcli.model.recipes import TRUST, Recipe
from asdcli.model.variants import variants

SIDES = ALONE, FROZEN, TRANSFERRED = "alone", "frozen", "transferred"
SIDES_FILE = "sides.csv"


def start_columns(recipe: Recipe, cohort: Cohort) -> dict[str, list[str]]:
    """Each column of log odds that the recipe's models read, with the atlases that go into it."""
    return {
        recipe.start_column(variant.views): list(dict.fromkeys(v.atlas for v in variant.views))
        for variant in variants(recipe.views(cohort), {})
        if recipe.start_from
    }


def alone(job: Job) -> Job:
    """The same job without its starting model."""
    recipe = job.recipe
    grid = {key: values for key, values in recipe.grid.items() if key != TRUST}
    classifier = recipe.classifier.model_copy(update={TRUST: 0.0})
    return replace(job, recipe=replace(recipe, classifier=classifier, grid=grid, start_from=None))


def side_by_side(
    job: Job, folds: list[Fold], own: list[FoldResult], transferred: list[FoldResult]
) -> pd.DataFrame:
    """The predictions of SIDES. `own` are the results of `alone(job)`."""
    table = job.data.table
    log_odds = table[job.recipe.start_column(job.views)].to_numpy()
    tested = (log_odds[fold.test] for fold in folds)
    frozen = [FoldResult(each, sigmoid(each), {}, UNCALIBRATED, {}, None) for each in tested]
    sides = zip(SIDES, (own, frozen, transferred), strict=True)
    tables = [predictions(side, table, folds, results) for side, results in sides]
    return pd.concat(tables, ignore_index=True)
