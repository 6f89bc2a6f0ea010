"""Scores under shuffled diagnoses, with everything refitted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from asdcli._util.ranking import auc
from asdcli.arrays import Array
from asdcli.cohort.folds import make_folds
from asdcli.fitting.crossval import Job
from asdcli.params import Split


def shuffled_diagnoses(table: pd.DataFrame, rows: Array, rng: np.random.Generator) -> Array:
    """Shuffle among `rows` within each site. A group trades with another of its size, whole."""
    diagnoses = table["diagnosis"].to_numpy()
    shuffled = diagnoses.copy()
    alike: dict[tuple[str, int], list[Array]] = {}
    for (site, _), places in table.iloc[rows].groupby(["site", "group"]).indices.items():
        alike.setdefault((site, len(places)), []).append(rows[places])
    for groups in map(np.array, alike.values()):
        shuffled[groups] = diagnoses[rng.permuted(rng.permutation(groups), axis=1)]
    return shuffled


def null_auc(job: Job, split: Split, lockbox: Array, number: int) -> float:
    """One repeat's AUC for permutation `number`, from the split onwards."""
    rng = np.random.default_rng([job.runtime.seed, number])
    rows = np.setdiff1d(np.arange(len(job.data.table)), lockbox)
    data = job.data.with_diagnoses(shuffled_diagnoses(job.data.table, rows, rng))
    once = split.model_copy(update={"repeats": 1})
    folds = make_folds(data.table, once, job.runtime.seed, lockbox).outer
    # Calibration can't change an AUC.
    shuffled = replace(job, data=data, recipe=replace(job.recipe, calibration="none"))
    aucs = np.array([auc(data.cases[fold.test], shuffled.run(fold).scores) for fold in folds])
    sizes = np.array([len(fold.test) for fold in folds])
    return float(np.average(aucs[~np.isnan(aucs)], weights=sizes[~np.isnan(aucs)]))
