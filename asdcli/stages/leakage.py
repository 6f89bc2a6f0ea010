"""The leakage study's own stage: each shortcut beside the honest procedure."""

from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli._util import layout
from asdcli._util.files import read_state, write_csv, write_state
from asdcli._util.ranking import auc
from asdcli.classifiers.base import Runtime
from asdcli.cohort.folds import Fold, make_folds
from asdcli.fitting import shortcuts
from asdcli.fitting.checkpoints import Checkpoints, Task
from asdcli.fitting.crossval import Job
from asdcli.fitting.project import Project
from asdcli.project.planning import Plan

SHUFFLES = 2
METRICS = ["accuracy", "auc"]
BEST_SPLIT = "Best of many splits"
# shortcut, recipe, how it cheats
AUDITS = [
    ("RFE before the split", "svm_rfe", shortcuts.steps_on_everyone),
    ("RFE before the split", "gnn_rfe_pheno", shortcuts.steps_on_everyone),
    ("Diagnosis as a covariate", "svm_harmonized", shortcuts.diagnosis_as_covariate),
    ("Everyone's controls", "svm_harmonized_on_controls", shortcuts.steps_on_everyone),
    ("Best test epoch", "gnn_rfe_pheno", shortcuts.every_epoch),
    ("Best RFE size", "svm_rfe", shortcuts.every_rfe_size),
    (BEST_SPLIT, "svm_rfe", shortcuts.honest),
]
# A network's last epoch is its honest result, which saves fitting it again.
HONEST = {"gnn_rfe_pheno": shortcuts.every_epoch}


def run(plan: Plan) -> None:
    params, project = plan.params, Project.open()
    runtime = Runtime(params.seed, params.train.bfloat16)
    checkpoints = Checkpoints.of("leakage", plan.key, project)
    tasks: dict[str, Task] = {}
    listed = []
    for shuffle in range(1 + SHUFFLES):
        diagnoses, rows = (
            project.data.table["diagnosis"].to_numpy().copy(),
            project.folds.final.train,
        )
        if shuffle:
            diagnoses[rows] = np.random.default_rng([params.seed, shuffle]).permutation(
                diagnoses[rows]
            )
        data = project.data.with_diagnoses(diagnoses)
        folds = make_folds(data.table, params.split, params.seed, project.folds.lockbox)
        for shortcut, name, cheat in AUDITS:
            job = replace(project.job(plan.recipes[name], runtime), data=data)
            ways = {"honest": HONEST.get(name, shortcuts.honest), "shortcut": cheat}
            used = folds.first_repeats(None if shortcut == BEST_SPLIT else 1)
            for fold, (side, way) in product(used, ways.items()):
                file = f"{shuffle}-{name}-{way.__name__}-{fold.name}.npz"
                tasks[file] = partial(_measure, way, job, fold)
                listed.append((shuffle, shortcut, name, side, file))
    checkpoints.complete(tasks, "Auditing shortcuts", params.compute, job.peak_bytes, on_gpu=True)

    table = pd.DataFrame(listed, columns=["shuffle", "shortcut", "model", "side", "file"])
    found = [read_state(checkpoints.folder / file)["metrics"] for file in table["file"]]
    pairs = zip(found, table["side"], strict=True)
    table[METRICS] = [rows[-1] if side == "honest" else rows.max(axis=0) for rows, side in pairs]
    write_csv(layout.LEAKAGE / "inflation.csv", _inflation(table))
    checkpoints.discard()


def _measure(way: shortcuts.Shortcut, job: Job, fold: Fold, target: Path) -> None:
    truth = job.data.cases[fold.test]
    metrics = [(np.mean((scores > 0) == truth), auc(truth, scores)) for scores in way(job, fold)]
    write_state(target, {"metrics": np.array(metrics)})


def _inflation(by_fold: pd.DataFrame) -> pd.DataFrame:
    """Means over folds, then over shuffles. Only the best split's shortcut is a maximum."""
    folds = by_fold.groupby(["shuffle", "shortcut", "model", "side"], sort=False)[METRICS]
    table = folds.mean().reset_index()
    picks = (table["shortcut"] == BEST_SPLIT) & (table["side"] == "shortcut")
    table.loc[picks, METRICS] = folds.max().to_numpy()[picks]
    table["diagnoses"] = np.where(table["shuffle"] > 0, "shuffled", "real")
    wide = table.pivot_table(METRICS, ["diagnoses", "shortcut", "model"], "side", sort=False)
    wide.columns = [f"{side}_{metric}" for metric, side in wide.columns]
    return wide.reset_index()
