"""Fitting, ahead of training, the steps that recipes share."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from asdcli._util.files import write_state
from asdcli._util.parallel import run_tasks
from asdcli.arrays import Array
from asdcli.connectivity.views import View
from asdcli.fitting.dataset import Dataset
from asdcli.fitting.project import Project
from asdcli.fitting.steps import StepStore, fit_steps
from asdcli.model.recipes import Recipe
from asdcli.params import Compute
from asdcli.steps.base import Step


@dataclass(frozen=True, eq=False)
class Need:
    """One view's steps on one training set."""

    view: View
    steps: tuple[Step, ...]
    rows: Array
    keys: list[str]


def needs(project: Project, recipe: Recipe, final_fit: bool) -> list[Need]:
    """Every fit of steps that training this recipe can ask for."""
    folds = project.folds.first_repeats(recipe.repeats) + [project.folds.final] * final_fit
    training_sets = [
        rows
        for fold in folds
        for rows in (fold.train, *(train for train, _ in fold.inner_splits(recipe.inner)))
    ]
    views = recipe.views(project.cohort)
    chains = [chain for choice in recipe.choices() for chain in recipe.choose(choice).chains(views)]
    return [
        Need(view, steps, rows, project.store.keys(view, steps, project.data, rows))
        for view, steps in {repr(chain): chain for chain in chains}.values()
        for rows in training_sets
    ]


def fit_missing(
    project: Project, wanted: list[Need], folder: Path, label: str, compute: Compute
) -> set[Path]:
    """Fit into `folder` what the store lacks, and return the files there that `wanted` uses."""
    # Chains that start alike go to one worker, in turn, so that their common steps are fitted once.
    batches: dict[str, dict[str, Need]] = {}
    for need in wanted:
        if not all(map(project.store.find, need.keys)):
            batches.setdefault(need.keys[0], {})[need.keys[-1]] = need
    tasks = [list(batch.values()) for batch in batches.values()]
    largest = max((project.data.peak_bytes([task[0].view]) for task in tasks), default=0)
    fit = partial(_fit_and_save, project.data, project.store, folder.resolve())
    steps = (step for task in tasks for need in task for step in need.steps)
    on_gpu = project.data.is_large and any(step.builds_gram for step in steps)
    list(run_tasks(fit, tasks, label, compute, task_bytes=largest, on_gpu=on_gpu))
    return {folder / key for need in wanted for key in need.keys}


def _fit_and_save(data: Dataset, store: StepStore, folder: Path, batch: list[Need]) -> None:
    for need in batch:
        chain = fit_steps(need.view, need.steps, data, need.rows, store)
        for key, state in zip(need.keys, chain.states, strict=True):
            if not store.find(key):
                write_state(folder / key, state)
