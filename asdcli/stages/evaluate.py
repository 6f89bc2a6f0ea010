"""Score every model and baseline from the table of predictions."""

from functools import partial
from typing import Any

import pandas as pd

from asdcli._util import layout
from asdcli._util.files import write_csv, write_json, write_spreadsheet
from asdcli._util.parallel import run_tasks
from asdcli.analysis.dvc_plots import CONFUSION, ROC
from asdcli.analysis.evidence import Evidence
from asdcli.analysis.intervals import Sampling
from asdcli.analysis.learning import CURVE_COLUMNS, GAIN_COLUMNS, learning_curve
from asdcli.classifiers.base import Runtime
from asdcli.cohort.table import Cohort, named, read_own_csv
from asdcli.fitting.crossval import load_results
from asdcli.fitting.learning import smaller_fits, usable_shares
from asdcli.fitting.project import Project
from asdcli.project.planning import Plan

PLOTS = layout.REPORTS / "plots"


def run(plan: Plan) -> None:
    params, models = plan.params, plan.params.models
    cohort = Cohort.load(layout.VALIDATE)
    folds = read_own_csv(layout.SPLIT / "folds.csv")
    own = pd.concat(read_own_csv(layout.TRAIN / name / "predictions.csv") for name in models)
    baselines = read_own_csv(layout.CONFOUNDS / "predictions.csv")
    null_aucs = {
        name: read_own_csv(layout.TRAIN / name / "permutations.csv")["auc"].to_numpy(float)
        for name in models
    }

    sampling = Sampling.of(cohort.table, folds, params.split.scheme)
    evidence = Evidence.of(own, baselines, cohort, sampling, params.evaluate, null_aucs)

    evidence.save(layout.EVALUATE)
    curve, gain = _learning(plan, evidence.contenders(models)[0], sampling)
    write_csv(layout.EVALUATE / "learning_curve.csv", curve)
    write_csv(layout.EVALUATE / "learning_gain.csv", gain)
    write_spreadsheet(
        layout.REPORTS / "predictions.csv",
        own.assign(diagnosis=named(own["diagnosis"], cohort.classes)),
    )
    write_json(layout.REPORTS / "summary.json", _summary(cohort, folds, evidence, models))
    plots = {"roc": (evidence.roc, ROC), "confusion": (evidence.confusion, CONFUSION)}
    for name, (table, template) in plots.items():
        write_csv(PLOTS / f"{name}.csv", table[table["model"].isin(models)])
        write_json(PLOTS / f"{name}.json", template)


def _learning(plan: Plan, name: str, sampling: Sampling) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Empty where it is switched off, or the training sets are too small to halve."""
    params, none = (
        plan.params,
        (pd.DataFrame(columns=CURVE_COLUMNS), pd.DataFrame(columns=GAIN_COLUMNS)),
    )
    if not (params.evaluate.learning_curve and plan.recipes[name].features):
        return none
    project = Project.open()
    folds = project.folds.first_repeats(1)
    if not (shares := usable_shares(project.cohort.table, folds)):
        return none
    runtime = Runtime(params.seed, params.train.bfloat16)
    job = project.job(plan.recipes[name], runtime)
    tasks = [(fold, load_results(project.result_path(name, fold))[0]) for fold in folds]
    fits = run_tasks(
        partial(smaller_fits, job, shares),
        tasks,
        f"Learning curve of {name}",
        params.compute,
        task_bytes=job.peak_bytes,
        threads=job.recipe.keeps_kernels,
        on_gpu=job.takes_gpu,
    )
    return learning_curve(pd.concat(fits, ignore_index=True), sampling)


def _summary(
    cohort: Cohort, folds: pd.DataFrame, evidence: Evidence, models: list[str]
) -> dict[str, Any]:
    """Each entry is a column of `dvc exp show`, so there are few."""
    aucs = evidence.scores("auc").loc[models, "value"]
    best = evidence.contenders(models)[0]
    persons = cohort.table.loc[cohort.table["subject"].isin(folds["subject"].unique()), "person"]
    return {
        "source": cohort.source,
        "subjects": len(persons),
        **({} if persons.is_unique else {"people": persons.nunique()}),
        "best": best,
        "best_auc": round(aucs[best], 3),
        "auc": aucs.round(3).to_dict(),
    }
