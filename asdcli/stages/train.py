"""Fit one recipe on every fold, and once more on everyone for its bundle."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from asdcli._util import layout
from asdcli._util.files import read_json, write_csv, write_json
from asdcli.analysis.intervals import Sampling, intervals
from asdcli.arrays import Array
from asdcli.bundle.assemble import assemble
from asdcli.bundle.contents import NOTE
from asdcli.bundle.save import save
from asdcli.classifiers.base import Linear, Runtime
from asdcli.cohort.folds import Fold
from asdcli.cohort.table import read_own_csv
from asdcli.connectivity.views import View
from asdcli.fitting.checkpoints import Checkpoints, Task
from asdcli.fitting.crossval import FoldResult, Job, predictions
from asdcli.fitting.permutation import null_auc
from asdcli.fitting.project import Project
from asdcli.model.fitted import Model
from asdcli.model.score import Score
from asdcli.params import Split
from asdcli.project.planning import Plan


def run(plan: Plan) -> None:
    name, recipe = plan.only_recipe
    params, project = plan.params, Project.open()
    job = project.job(recipe, Runtime(params.seed, params.compute.device, params.train.bfloat16))
    folds, final = project.folds.first_repeats(recipe.repeats), project.folds.final
    view_sets = _view_sets(job.views) if params.train.final_fit else []
    finals = {f"final-{n}.npz": replace(job, views=views) for n, views in enumerate(view_sets)}
    nulls = {f"null-{number}.json": number for number in range(params.train.permutations)}

    tasks: dict[str, Task] = {f"{f.name}.npz": partial(_run_fold, job, f) for f in folds}
    tasks |= {file: partial(_run_fold, variant, final) for file, variant in finals.items()}
    tasks |= {
        file: partial(_run_null, job, params.split, project.folds.lockbox, n)
        for file, n in nulls.items()
    }
    checkpoints = Checkpoints.of(name, plan.key, project)
    is_trivial = not job.views and isinstance(recipe.classifier, Linear)  # not worth a process
    checkpoints.complete(tasks, f"Training {name}", params.compute, job.peak_bytes, is_trivial)

    done, output = checkpoints.folder, layout.TRAIN / name
    results = [FoldResult.load(done / f"{fold.name}.npz") for fold in folds]
    table = predictions(name, project.cohort.table, folds, results)
    write_csv(output / "predictions.csv", table)
    _write_details(output, folds, results)
    aucs = [(number, read_json(done / file)) for file, number in nulls.items()]
    write_csv(output / "permutations.csv", pd.DataFrame(aucs, columns=["permutation", "auc"]))
    (output / "folds").mkdir(exist_ok=True)
    for fold in project.folds.first_repeats(1):
        shutil.copyfile(done / f"{fold.name}.npz", project.result_path(name, fold))

    fits = [(variant, FoldResult.load(done / file)) for file, variant in finals.items()]
    _save_bundle(plan, project, fits, table)
    checkpoints.discard()


def _save_bundle(
    plan: Plan, project: Project, finals: list[tuple[Job, FoldResult]], tested: pd.DataFrame
) -> None:
    (name, recipe), params, final = plan.only_recipe, plan.params, project.folds.final
    folder = layout.MODELS / name
    folder.mkdir(parents=True, exist_ok=True)
    if not finals:
        (folder / NOTE).write_text("There is no bundle here, because train.final_fit is false.\n")
        return
    sampling = Sampling.of(
        project.cohort.table, read_own_csv(layout.SPLIT / "folds.csv"), params.split.scheme
    )
    fits: list[Model] = []
    for job, result in finals:
        # Only the first fit, which has every view, went through the outer folds.
        scores = [] if fits else [Score.of(params.split.scheme, intervals(tested, sampling))]
        if fits and result.inner_auc is not None:
            scores = [Score(scheme="inner", metrics={"auc": round(result.inner_auc, 4)})]
        fits.append(replace(job.model(final, result), scores=tuple(scores)))
    parameters = {
        "seed": params.seed,
        "split": params.split.model_dump(mode="json", exclude={"lockbox": {"subjects"}}),
        "recipe": recipe.to_dict(),
    }
    save(assemble(name, fits, parameters, project.cohort, final.train, layout.SCANS), folder)


def _view_sets(views: list[View]) -> list[list[View]]:
    """All the views, then what a subject without a TR, or with one atlas, can give."""
    unfiltered = [view for view in views if not view.band_pass]
    by_atlas = [[view for view in unfiltered if view.atlas == each.atlas] for each in unfiltered]
    distinct = dict.fromkeys(map(tuple, [views, *filter(None, [unfiltered, *by_atlas])]))
    return list(map(list, distinct))


def _run_fold(job: Job, fold: Fold, target: Path) -> None:
    job.run(fold).save(target)


def _run_null(job: Job, split: Split, lockbox: Array, number: int, target: Path) -> None:
    write_json(target, null_auc(job, split, lockbox, number))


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
