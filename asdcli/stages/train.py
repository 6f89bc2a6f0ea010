"""Fit one recipe on every fold, and once more on everyone for its bundle."""

import shutil
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli._util import layout
from asdcli._util.files import read_json, write_csv, write_json
from asdcli.analysis.intervals import Sampling, intervals
from asdcli.arrays import Array
from asdcli.bundle.assemble import assemble
from asdcli.bundle.contents import NOTE, Bundle
from asdcli.bundle.save import save
from asdcli.bundle.start import ORIGIN_FILE, Origin, carrying, open_start
from asdcli.classifiers.base import Runtime
from asdcli.cohort.folds import FINAL, Fold, Folds
from asdcli.cohort.table import read_own_csv
from asdcli.fitting.checkpoints import Checkpoints, Task
from asdcli.fitting.crossval import FoldResult, Job, load_results, predictions, save_results
from asdcli.fitting.permutation import (
    null_auc,
    null_aucs_in,
    over_folds,
    permutation_count,
    shuffles,
    solves_all_at_once,
)
from asdcli.fitting.phenotypes import check_phenotypes
from asdcli.fitting.project import Project
from asdcli.fitting.transfer import SIDES_FILE, alone, side_by_side
from asdcli.model.fitted import Model
from asdcli.model.score import Score
from asdcli.params import Split
from asdcli.project.planning import Plan


def run(plan: Plan) -> None:
    name, recipe = plan.only_recipe
    params, project = plan.params, Project.open()
    check_phenotypes(plan.recipes, project.cohort, project.folds)
    job = project.job(recipe, Runtime(params.seed, params.train.bfloat16))
    folds, final = project.folds.first_repeats(recipe.repeats), project.folds.final
    first = project.folds.first_repeats(1)
    permutations = permutation_count(job, params.train.permutations)
    at_once = bool(permutations) and solves_all_at_once(job)

    # The final fold is the longest, with all its fallbacks, so it starts first.
    tasks: dict[str, Task] = {
        f"{fold.name}.npz": partial(_run_fold, job, fold)
        for fold in [final] * params.train.final_fit + folds
    }
    nulls: dict[str, Task]
    if at_once:
        cases = job.data.cases[
            shuffles(job.data.table, final.train, params.seed, range(permutations))
        ]
        nulls = {f"nulls-{fold.name}.json": partial(_run_nulls, job, fold, cases) for fold in first}
    else:
        nulls = {
            f"null-{number}.json": partial(_run_null, job, params.split, project.folds, number)
            for number in range(permutations)
        }
    tasks |= nulls
    if recipe.start_from:
        tasks |= {f"alone-{f.name}.npz": partial(_run_fold, alone(job), f) for f in folds}
    checkpoints = Checkpoints.of(name, plan.key, project)
    is_trivial = not job.views and recipe.classifier.inner == "folds"  # not worth a process
    label = f"Training {name}"
    checkpoints.complete(tasks, label, params.compute, job.peak_bytes, is_trivial, job.takes_gpu)

    done, output = checkpoints.folder, layout.TRAIN / name
    by_fold = [load_results(done / f"{fold.name}.npz") for fold in folds]
    by_variant = [list(results) for results in zip(*by_fold, strict=True)]
    tables = [predictions(name, project.cohort.table, folds, results) for results in by_variant]
    write_csv(output / "predictions.csv", tables[0])
    _write_details(output, folds, by_variant[0])
    aucs = np.array([read_json(done / file) for file in nulls], float)
    aucs = over_folds(aucs, first) if at_once else aucs
    write_csv(
        output / "permutations.csv", pd.DataFrame({"permutation": range(len(aucs)), "auc": aucs})
    )
    (output / "folds").mkdir(exist_ok=True)
    for fold in first:
        shutil.copyfile(done / f"{fold.name}.npz", project.result_path(name, fold))

    start = open_start(recipe.start_from, project.cohort.classes) if recipe.start_from else None
    if start:
        own = [load_results(done / f"alone-{fold.name}.npz")[0] for fold in folds]
        write_csv(output / SIDES_FILE, side_by_side(job, folds, own, by_variant[0]))
        write_json(output / ORIGIN_FILE, Origin.of(start, project.cohort).model_dump())

    folder = layout.MODELS / name
    folder.mkdir(parents=True, exist_ok=True)
    if params.train.final_fit:
        models = job.models(final, load_results(done / f"{final.name}.npz"))
        bundle = _bundle(plan, project, models, tables)
        save(carrying(bundle, start) if start else bundle, folder)
    else:
        (folder / NOTE).write_text("There is no bundle here, because train.final_fit is false.\n")
    checkpoints.discard()


def _bundle(
    plan: Plan, project: Project, models: list[Model], tested: list[pd.DataFrame]
) -> Bundle:
    """`tested` has the outer folds' predictions for the first of the models, or for all."""
    (name, recipe), params = plan.only_recipe, plan.params
    sampling = Sampling.of(
        project.cohort.table, read_own_csv(layout.SPLIT / "folds.csv"), params.split.scheme
    )
    scored = []
    for model, table in zip_longest(models, tested):
        if table is not None:
            model = replace(
                model, scores=(Score.of(params.split.scheme, table, intervals(table, sampling)),)
            )
        elif model.inner_auc is not None:
            inner = Score(scheme="inner", metrics={"auc": round(model.inner_auc, 4)})
            model = replace(model, scores=(inner,))
        scored.append(model)
    parameters = {
        "seed": params.seed,
        "split": params.split.model_dump(mode="json", exclude={"lockbox": {"subjects"}}),
        "recipe": recipe.to_dict(),
    }
    rows = project.folds.final.train
    return assemble(name, scored, parameters, project.cohort, rows, layout.SCANS, layout.SHARED)


def _run_fold(job: Job, fold: Fold, target: Path) -> None:
    with_fallbacks = fold.repeat == FINAL or job.recipe.fallbacks.tested
    save_results(target, job.run_variants(fold, None if with_fallbacks else 1))


def _run_null(job: Job, split: Split, folds: Folds, number: int, target: Path) -> None:
    write_json(target, null_auc(job, split, folds, number))


def _run_nulls(job: Job, fold: Fold, cases: Array, target: Path) -> None:
    write_json(target, [None if np.isnan(auc) else auc for auc in null_aucs_in(job, fold, cases)])


def _write_details(output: Path, folds: list[Fold], results: list[FoldResult]) -> None:
    curves, choices = [], []
    for fold, result in zip(folds, results, strict=True):
        place = (fold.repeat, fold.number)
        curves += [(*place, *point) for point in enumerate(result.state.get("loss", []), start=1)]
        choices += [(*place, *chosen) for chosen in result.choice.items()]
    write_csv(
        output / "curves.csv", pd.DataFrame(curves, columns=["repeat", "fold", "epoch", "loss"])
    )
    columns = ["repeat", "fold", "setting", "value"]
    write_csv(output / "choices.csv", pd.DataFrame(choices, columns=columns))
