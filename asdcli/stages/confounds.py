"""What can be predicted without the brain, and how much of the site the features give away."""

from dataclasses import replace
from functools import partial

import pandas as pd

from asdcli._util import layout
from asdcli._util.files import write_csv
from asdcli._util.parallel import run_tasks
from asdcli.analysis.confounds import USUAL, Confound, confounds
from asdcli.analysis.site_effects import predict_sites, site_accuracy
from asdcli.classifiers.logistic import Logistic
from asdcli.cohort.folds import Fold
from asdcli.fitting.crossval import predictions
from asdcli.fitting.phenotypes import have_values
from asdcli.fitting.project import Project
from asdcli.fitting.steps import fit_steps
from asdcli.model import recipes
from asdcli.model.recipes import Recipe
from asdcli.project.planning import Plan


def run(plan: Plan) -> None:
    project = Project.open()
    write_csv(layout.CONFOUNDS / "predictions.csv", _baselines(project))

    # The plan cuts each recipe's steps off after `harmonize`, so one with steps is harmonized.
    imaging = sorted((r for r in plan.recipes.values() if r.features), key=lambda r: not r.steps)
    folds = project.folds.first_repeats(1) if imaging else []
    tasks = run_tasks(
        partial(_site_traces, project, imaging),
        folds,
        "Site effects",
        plan.params.compute,
        threads=True,
    )
    empty = pd.DataFrame(columns=["stage", "site", "guess", "seen", "mean"])
    traces = pd.concat(list(tasks) or [empty], ignore_index=True)
    seen = traces[traces["seen"].astype(bool)]
    comparable = seen if seen["site"].nunique() > 1 and len(seen) > len(traces) / 2 else empty
    write_csv(layout.CONFOUNDS / "site_effects.csv", site_accuracy(comparable))
    means = traces.groupby(["stage", "site"], sort=False)["mean"].agg(mean="mean", sd="std")
    write_csv(layout.CONFOUNDS / "site_means.csv", means.reset_index())


def _baselines(project: Project) -> pd.DataFrame:
    table, folds, tables = project.cohort.table, project.folds.outer, []
    # A baseline with nothing to go on would only enlarge Holm's family. One stands for chance.
    usable = [each for each in confounds(project.cohort) if _has_values(project, each)]
    for confound in usable or USUAL[:1]:
        job = project.job(_recipe(confound))
        tables.append(predictions(confound.baseline, table, folds, [*map(job.run, folds)]))
    return pd.concat(tables)


def _recipe(confound: Confound) -> Recipe:
    written = {"phenotypes": confound.columns, "classifier": Logistic().name}
    return recipes.parse(written, confound.baseline)


def _has_values(project: Project, confound: Confound) -> bool:
    table = project.cohort.table
    varies = table[list(confound.columns)].nunique().max() > 1
    return varies and all(have_values(_recipe(confound), table, project.folds))


def _site_traces(project: Project, imaging: list[Recipe], fold: Fold) -> pd.DataFrame:
    """Each test subject's guessed site and mean connectivity, before and after harmonization."""
    recipe = imaging[0]
    data, view = project.data, recipe.views(project.cohort)[-1]
    sites = data.table["site"].to_numpy(str)
    stages = {"before": replace(recipe, steps=())} | ({"after": recipe} if recipe.steps else {})
    traces = []
    for stage, variant in stages.items():
        chain = fit_steps(*variant.chains([view])[0], data, fold.train, project.store)
        train, test = (
            chain.apply(data.source[view][rows], data.blind(rows))
            for rows in (fold.train, fold.test)
        )
        trace = {
            "stage": stage,
            "site": sites[fold.test],
            "guess": predict_sites(train, sites[fold.train], test),
            "seen": pd.Series(sites[fold.test]).isin(sites[fold.train]),
            "mean": test.mean(axis=1),
        }
        traces.append(pd.DataFrame(trace))
    return pd.concat(traces)
