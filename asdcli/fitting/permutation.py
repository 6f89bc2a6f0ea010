"""Scores under diagnoses that are shuffled within each site."""

from dataclasses import replace

import numpy as np
import pandas as pd

from asdcli._util.ranking import auc, auc_of_rows
from asdcli.arrays import Array
from asdcli.classifiers.base import KernelClassifier
from asdcli.cohort.folds import Fold, Folds, make_folds
from asdcli.fitting.crossval import Job
from asdcli.fitting.kernels import SubjectSpace
from asdcli.fitting.models import by_steps
from asdcli.fitting.steps import TrainingSet
from asdcli.params import Split

USUAL_COUNT = 999
MOST_SUBJECTS = 5000  # for that; beyond, inner products are too large to keep


def permutation_count(job: Job, asked: int | None) -> int:
    is_cheap = solves_all_at_once(job) and len(job.data.table) <= MOST_SUBJECTS
    return USUAL_COUNT * is_cheap if asked is None else asked


def solves_all_at_once(job: Job) -> bool:
    """Whether each fold's scores are a fixed linear function of its training diagnoses."""
    points = [job.recipe.choose(choice).classifier for choice in job.recipe.choices()]
    is_linear = all(isinstance(c, KernelClassifier) and c.is_linear_in_labels for c in points)
    is_whole = not any(view.lacked for view in job.views)
    return is_linear and is_whole and job.recipe.keeps_kernels and not job.recipe.start_from


def shuffles(table: pd.DataFrame, rows: Array, seed: int, numbers: range) -> Array:
    """Permutations by subjects: whose diagnosis each gets, from among `rows` at the same site.

    A person or family trades with another of its size, whole.
    """
    alike: dict[tuple[str, int], list[Array]] = {}
    for (site, _), places in table.iloc[rows].groupby(["site", "group"]).indices.items():
        alike.setdefault((site, len(places)), []).append(rows[places])
    strata = list(map(np.array, alike.values()))
    orders = np.tile(np.arange(len(table)), (len(numbers), 1))
    for order, number in zip(orders, numbers, strict=True):
        rng = np.random.default_rng([seed, number])
        for groups in strata:
            order[groups] = rng.permuted(rng.permutation(groups), axis=1)
    return orders


def null_auc(job: Job, split: Split, folds: Folds, number: int) -> float:
    """One repeat's AUC for permutation `number`, with all that reads a diagnosis fitted again."""
    table, seed = job.data.table, job.runtime.seed
    (order,) = shuffles(table, folds.final.train, seed, range(number, number + 1))
    data = job.data.with_diagnoses(table["diagnosis"].to_numpy()[order])
    tested = folds.first_repeats(1)
    if not job.recipe.keeps_kernels:  # other classifiers need both classes in every training set
        once = split.model_copy(update={"repeats": 1})
        tested = make_folds(data.table, once, seed, folds.lockbox).outer
    # Calibration can't change an AUC, unless it evens out the views that subjects lack.
    is_needed = job.recipe.takes_lacking and job.recipe.calibration != "none"
    recipe = job.recipe if is_needed else replace(job.recipe, calibration="none")
    shuffled = replace(job, data=data, recipe=recipe)
    aucs = [[auc(data.cases[fold.test], shuffled.run(fold).scores)] for fold in tested]
    return float(over_folds(np.array(aucs), tested)[0])


def null_aucs_in(job: Job, fold: Fold, cases: Array) -> Array:
    """One fold's test AUC for each row of `cases`. Each makes its own choice from the grid."""
    choices = job.recipe.choices()
    splits = fold.inner_splits(job.recipe.inner) if choices[1:] else []
    inner = np.zeros((len(choices), len(cases)))
    for split in splits:
        inner += np.nan_to_num(_aucs(job, *split, cases), nan=0.5)
    return _aucs(job, fold.train, fold.test, cases)[inner.argmax(axis=0), np.arange(len(cases))]


def over_folds(aucs: Array, folds: list[Fold]) -> Array:
    """From folds by permutations: the mean by size, over the folds that have both diagnoses."""
    sizes = np.array([len(fold.test) for fold in folds])[:, None] * ~np.isnan(aucs)
    means = np.nansum(aucs * sizes, axis=0) / np.maximum(sizes.sum(axis=0), 1)
    return np.where(sizes.any(axis=0), means, 0.5)


def _aucs(job: Job, train: Array, held_out: Array, cases: Array) -> Array:
    """Points of the grid by permutations."""
    labels = np.where(cases[:, train], np.float32(1), np.float32(-1))
    candidates = [(job.recipe.choose(choice), job.variants[0]) for choice in job.recipe.choices()]
    found = np.empty((len(candidates), len(cases)))
    for places in by_steps(candidates):
        space = SubjectSpace(TrainingSet(job.data, train, job.store), held_out)
        for place in places:
            recipe, _ = candidates[place]
            assert isinstance(recipe.classifier, KernelClassifier)
            inputs = space.inputs(space.training.model(recipe, job.views))
            smoother = recipe.classifier.smoother(*inputs).astype(np.float32)
            found[place] = auc_of_rows(labels @ smoother.T, cases[:, held_out])
    return found
