"""The transfer study's own stage: each institution in turn is a lab that starts from the rest.

The run's one model is the starting model. Its split is by site, so each subject's prediction comes
from a model that never saw their institution.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit

from asdcli._util import fingerprint, layout
from asdcli._util.files import read_json, write_csv, write_json
from asdcli.analysis.metrics import summarize
from asdcli.arrays import Array
from asdcli.cohort.folds import Fold, deal, make_folds
from asdcli.cohort.table import CATEGORIES, read_own_csv
from asdcli.connectivity.store import ViewStore
from asdcli.errors import InputError
from asdcli.fitting.checkpoints import Checkpoints, Task
from asdcli.fitting.crossval import Job
from asdcli.fitting.project import Project
from asdcli.fitting.steps import NO_STORE
from asdcli.fitting.transfer import alone, side_by_side
from asdcli.params import Split
from asdcli.project.planning import Plan

START = "start"  # the name of the run's model
SIZES = (20, 40, 80, 160)
REAL, RANDOM, USELESS = "real", "random diagnoses", "useless start"
WHOLE = 0  # in place of a size


def run(plan: Plan) -> None:
    params, project = plan.params, Project.open()
    table, job = project.data.table, project.job(plan.only_recipe[1])
    frozen = read_own_csv(layout.TRAIN / START / "predictions.csv").set_index("subject")
    log_odds = logit(table["subject"].map(frozen["probability"]))
    key = fingerprint.digest(plan.key, log_odds.tolist())
    checkpoints = Checkpoints.of("transfer", key, project)
    views = ViewStore.of(project.cohort, checkpoints.folder)
    for view in job.views:
        views.ensure(view, project.cohort, layout.SCANS, params.compute)
    table = table.assign(**{job.recipe.start_column(job.views): log_odds})
    job = replace(job, data=replace(job.data, table=table, source=views), store=NO_STORE)

    split = params.split.model_copy(update={"scheme": "kfold", "repeats": 1})
    tasks: dict[str, Task] = {}
    listed = []
    for lab, rows in _labs(table.iloc[project.folds.final.train], split.folds).items():
        sized = [(REAL, size) for size in (WHOLE, *SIZES) if size <= len(rows)]
        for condition, size in [*sized, (RANDOM, WHOLE), (USELESS, WHOLE)]:
            for repeat in range(params.split.repeats):
                seed = int(np.random.default_rng([params.seed, repeat]).integers(2**31))
                tasks[f"{len(tasks)}.json"] = partial(
                    _measure, job, rows, split, condition, size, seed
                )
                listed.append((lab, len(rows), condition, size, repeat))
    checkpoints.complete(tasks, "Transferring", params.compute, task_bytes=0)

    found = pd.DataFrame(listed, columns=["lab", "subjects", "condition", "size", "repeat"])
    scores = pd.DataFrame(read_json(checkpoints.folder / file) for file in tasks)
    write_csv(layout.TRANSFER / "labs.csv", found.join(scores))
    checkpoints.discard()


def _labs(table: pd.DataFrame, folds: int) -> dict[str, Array]:
    """The rows of each institution that has enough of both diagnoses to cross-validate."""
    labs = {}
    for name, own in table.groupby("institution"):
        counts = own.groupby("diagnosis")["group"].nunique()
        if counts.reindex(CATEGORIES["diagnosis"], fill_value=0).min() >= folds:
            labs[str(name)] = own.index.to_numpy()
    if not labs:
        raise InputError(f"no institution has {folds} unrelated subjects of each diagnosis")
    return labs


def _measure(
    job: Job, rows: Array, split: Split, condition: str, size: int, seed: int, target: Path
) -> None:
    """One cross-validation of one lab."""
    table, rng = job.data.table.copy(), np.random.default_rng([seed, rows[0]])
    if column := {RANDOM: "diagnosis", USELESS: job.recipe.start_column(job.views)}.get(condition):
        table.loc[rows, column] = rng.permutation(table.loc[rows, column])
    job = replace(job, data=replace(job.data, table=table))
    folds = make_folds(table, split, seed, np.setdiff1d(table.index, rows)).outer
    if size != WHOLE:
        folds = [_smaller(fold, size / len(rows), table, split, rng) for fold in folds]
    own = alone(job)
    own = replace(own, recipe=replace(own.recipe, calibration="none"))  # AUC has no use for it
    transferred = list(map(job.run, folds))
    sides = side_by_side(job, folds, list(map(own.run, folds)), transferred)
    trust = np.mean([result.choice["trust"] for result in transferred])
    write_json(target, summarize(sides)["auc"].to_dict() | {"trust": trust})


def _smaller(
    fold: Fold, share: float, table: pd.DataFrame, split: Split, rng: np.random.Generator
) -> Fold:
    """As a smaller lab would train. The test set stays, so that sizes differ by less noise."""
    train = fold.train[deal(table.iloc[fold.train], [share, 1 - share], rng) == 0]
    inner = deal(table.iloc[train], [1 / split.inner_folds] * split.inner_folds, rng)
    return replace(fold, train=train, inner=inner)
