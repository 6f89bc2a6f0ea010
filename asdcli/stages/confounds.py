"""What can be predicted without the brain, and how much of the site the features give away."""

from dataclasses import replace
from functools import partial

import pandas as pd

from asdcli._util import layout
from asdcli._util.files import write_csv
from asdcli._util.parallel import run_tasks
from asdcli.analysis.confounds import USUAL, confounds
from asdcli.analysis.site_effects import predict_sites, site_accuracy
from asdcli.classifiers.logistic import Logistic
from asdcli.cohort.folds import Fold
from asdcli.fitting.crossval import predictions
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
    varying = [c for c in confounds(project.cohort) if table[[*c.columns]].nunique().max() > 1]
    for confound in varying or USUAL[:1]:
        name = confound.baseline
        written = {"phenotypes": confound.columns, "classifier": Logistic().name}
        job = project.job(recipes.parse(written, name))
        tables.append(predictions(name, table, folds, [job.run(fold) for fold in folds]))
    return pd.concat(tables)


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
            chain.apply(data.features[view][rows], data.blind(rows))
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
