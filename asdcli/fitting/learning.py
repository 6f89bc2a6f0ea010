"""A recipe refitted on parts of each training set, and tested on the same test subjects."""

from dataclasses import replace

import numpy as np
import pandas as pd

from asdcli.arrays import Array
from asdcli.classifiers.base import KernelClassifier
from asdcli.cohort.folds import NOBODY, Fold, deal
from asdcli.fitting.crossval import FoldResult, Job, predictions
from asdcli.fitting.kernels import SubjectSpace
from asdcli.fitting.steps import NO_STORE, TrainingSet

SHARES = (1 / 8, 1 / 4, 1 / 2)
FEWEST = 4  # unrelated people of each diagnosis in a training set
DRAWS = 8  # of a part, where each costs next to nothing


def usable_shares(table: pd.DataFrame, folds: list[Fold]) -> list[float]:
    people = (table.iloc[fold.train].groupby("diagnosis")["group"].nunique() for fold in folds)
    fewest = min(counts.min() for counts in people)
    return [share for share in SHARES if share * fewest >= FEWEST]


def smaller_fits(job: Job, shares: list[float], task: tuple[Fold, FoldResult]) -> pd.DataFrame:
    """Predictions with the share as their `model`, the draw as their `repeat`, and `trained`.

    The settings are those that the whole training set chose, as `task` has them.
    """
    fold, whole = task
    recipe = replace(job.recipe.choose(whole.choice), calibration="none")
    job, table = replace(job, recipe=recipe), job.data.table
    rng = np.random.default_rng(fold.seed(job.runtime.seed))
    if quick := job.recipe.keeps_kernels:
        space = SubjectSpace(TrainingSet(job.data, fold.train, job.store), fold.test)
        train, test = space.inputs(space.training.model(recipe, job.views))

    def scored(part: Array) -> Array:
        if not quick:
            smaller = replace(fold, train=fold.train[part], inner=NOBODY)
            return replace(job, store=NO_STORE).run(smaller).scores
        assert isinstance(recipe.classifier, KernelClassifier)
        own, others = train.subset(part, part), test.subset(slice(None), part)
        return recipe.classifier.held_out(own, job.data.cases[fold.train[part]], others).scores

    found = []
    for draw in range(DRAWS if quick else 1):
        for share in (*shares, 1.0):
            part = np.flatnonzero(deal(table.iloc[fold.train], [share, 1 - share], rng) == 0)
            result = replace(whole, scores=scored(part)) if share < 1 else whole
            rows = predictions(str(share), table, [replace(fold, repeat=draw)], [result])
            found.append(rows.assign(trained=len(part) if share < 1 else len(fold.train)))
    return pd.concat(found)
