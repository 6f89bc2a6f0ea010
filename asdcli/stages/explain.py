"""Find what one recipe's models use, on the folds of the first repeat."""

from functools import partial

import pandas as pd

from asdcli._util import layout
from asdcli._util.files import write_csv
from asdcli._util.parallel import run_tasks
from asdcli.cohort.folds import Fold
from asdcli.fitting.project import Project
from asdcli.importance.catalogue import Catalogue
from asdcli.importance.findings import Findings, examine
from asdcli.importance.shuffling import fast_path
from asdcli.importance.tables import EDGE_COLUMNS, GROUP_COLUMNS, edge_table, group_table
from asdcli.project.planning import Plan


def run(plan: Plan) -> None:
    name, _ = plan.only_recipe
    empty = pd.DataFrame(columns=EDGE_COLUMNS), pd.DataFrame(columns=GROUP_COLUMNS)
    edges, groups = _tables(plan) or empty
    write_csv(layout.EXPLAIN / name / "edges.csv", edges)
    write_csv(layout.EXPLAIN / name / "groups.csv", groups)


def _tables(plan: Plan) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    (name, recipe), compute = plan.only_recipe, plan.params.compute
    if not (recipe.features and recipe.explain and plan.params.explain.shuffles):
        return None
    project = Project.open()
    cases, job = project.data.cases, project.job(recipe)
    folds = [f for f in project.folds.first_repeats(1) if len(set(cases[f.test])) == 2]
    if not folds:
        return None
    catalogue = Catalogue.of(job.views, project.data.atlases, project.cohort.measures)
    task = partial(_examine, plan, project, catalogue)
    task_bytes = job.peak_bytes * max(len(fold.test) for fold in folds) / len(cases)
    is_numpy = not recipe.classifier.is_network and bool(fast_path(recipe.classifier))
    threads = is_numpy and not compute.cluster
    label = f"Explaining {name}"
    findings = list(run_tasks(task, folds, label, compute, task_bytes=task_bytes, threads=threads))
    selects = any(step.selects for step in recipe.steps)
    return edge_table(catalogue, findings, selects), group_table(catalogue, findings)


def _examine(plan: Plan, project: Project, catalogue: Catalogue, fold: Fold) -> Findings:
    model = project.trained(*plan.only_recipe, fold)
    return examine(model, project.data, fold, catalogue, plan.params.explain, plan.params.seed)
