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
from asdcli.connectivity.views import View
from asdcli.fitting.crossval import predictions
from asdcli.fitting.phenotypes import have_values
from asdcli.fitting.project import Project
from asdcli.fitting.steps import fit_steps
from asdcli.model import recipes
from asdcli.model.recipes import Recipe
from asdcli.project.planning import Plan

NO_TRACES = pd.DataFrame(columns=["stage", "site", "guess", "seen", "mean"])


def run(plan: Plan) -> None:
    project = Project.open()
    write_csv(layout.CONFOUNDS / "predictions.csv", _baselines(project))

    # The plan cuts each recipe's steps off after `harmonize`, so one with steps is harmonized.
    imaging = sorted(
        (
            (recipe, view)
            for recipe in plan.recipes.values()
            for view in reversed(recipe.views(project.cohort))
            if not view.is_table
        ),
        key=lambda pair: (not pair[0].steps, pair[1].atlas in project.cohort.lacking),
    )
    work = [(*pair, fold) for pair in imaging[:1] for fold in project.folds.first_repeats(1)]
    trace, compute = partial(_site_traces, project), plan.params.compute
    tasks = run_tasks(lambda task: trace(*task), work, "Site effects", compute, threads=True)
    traces = pd.concat([own for own in tasks if len(own)] or [NO_TRACES], ignore_index=True)
    seen = traces[traces["seen"].astype(bool)]
    comparable = seen if seen["site"].nunique() > 1 and len(seen) > len(traces) / 2 else NO_TRACES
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


def _site_traces(project: Project, recipe: Recipe, view: View, fold: Fold) -> pd.DataFrame:
    """Each test subject's guessed site and mean connectivity, before and after harmonization."""
    data, has = project.data, project.cohort.has(view.atlas)
    trained, tested = fold.train[has[fold.train]], fold.test[has[fold.test]]
    if not (len(trained) and len(tested)):
        return NO_TRACES
    sites = data.table["site"].to_numpy(str)
    stages = {"before": replace(recipe, steps=())} | ({"after": recipe} if recipe.steps else {})
    traces = []
    for stage, variant in stages.items():
        chain = fit_steps(*variant.chains([view])[0], data, fold.train, project.store)
        train, test = (
            chain.apply(data.source[view][rows], data.blind(rows)) for rows in (trained, tested)
        )
        trace = {
            "stage": stage,
            "site": sites[tested],
            "guess": predict_sites(train, sites[trained], test),
            "seen": pd.Series(sites[tested]).isin(sites[trained]),
            "mean": test.mean(axis=1),
        }
        traces.append(pd.DataFrame(trace))
    return pd.concat(traces)
