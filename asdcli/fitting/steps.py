"""Fitting steps on given subjects, and sharing the fits between recipes."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from asdcli._util import fingerprint
from asdcli._util.files import read_state
from asdcli.arrays import Array, State
from asdcli.classifiers.base import Inputs
from asdcli.classifiers.logistic import Logistic
from asdcli.connectivity.views import View
from asdcli.errors import InputError
from asdcli.fitting.dataset import Dataset
from asdcli.model.fitted import Chain, Model
from asdcli.model.phenotypes import fit_encoding
from asdcli.model.recipes import Recipe
from asdcli.steps.base import Step, Training


@dataclass(frozen=True)
class StepStore:
    """Folders of fitted steps, named by all that a fit depends on. A miss is fitted afresh."""

    folders: tuple[Path, ...] = ()
    features_key: str = ""

    def keys(self, view: View, steps: tuple[Step, ...], data: Dataset, rows: Array) -> list[str]:
        subjects = hashlib.sha256(rows.astype("<i8").tobytes() + data.cases[rows].tobytes())
        earlier = fingerprint.digest(self.features_key, view.name, subjects.hexdigest())
        keys = []
        for step in steps:
            code = fingerprint.code(type(step).__module__, __name__)
            keys.append(f"{step.name}-{fingerprint.digest(earlier, code, step.fit_settings())}.npz")
            earlier = fingerprint.digest(keys[-1], step.model_dump())
        return keys

    def find(self, key: str) -> Path | None:
        return next((folder / key for folder in self.folders if (folder / key).exists()), None)


NO_STORE = StepStore()


def fit_steps(
    view: View, steps: tuple[Step, ...], data: Dataset, rows: Array, store: StepStore = NO_STORE
) -> Chain:
    """Fit a view's steps on these subjects and no others."""
    return _fit(view, steps, data, rows, store)[0]


def prepare(
    recipe: Recipe, views: list[View], data: Dataset, rows: Array, store: StepStore = NO_STORE
) -> tuple[Model, Inputs]:
    """Fit all that comes before the classifier, and return these subjects' inputs with it."""
    table = data.blind(rows)
    chains, outputs = [], []
    for view, steps in recipe.chains(views):
        chain, progress = _fit(view, steps, data, rows, store)
        chains.append(chain)
        outputs.append(progress.after(chain.states))
    encoding = fit_encoding(table, recipe.phenotypes, recipe.impute)
    model = Model(recipe, tuple(chains), encoding)
    inputs = model.assemble(outputs, table)
    # Logistic regression then gives the base rate, which is what a baseline should.
    if not views and not inputs.phenotypes.size and not isinstance(recipe.classifier, Logistic):
        raise InputError(
            f"a recipe has only {', '.join(recipe.phenotypes)}, and nobody has a value"
        )
    return model, inputs


class _Progress:
    """The subjects' edges, taken through the steps only as far as is asked."""

    def __init__(self, view: View, steps: tuple[Step, ...], data: Dataset, rows: Array) -> None:
        self.view, self.steps = view, steps
        self.features, self.table = data.subjects(rows)
        self.edges: Array | None = None
        self.done = 0

    def after(self, states: tuple[State, ...]) -> Array:
        edges = self.features[self.view] if self.edges is None else self.edges
        for step, state in zip(self.steps[self.done :], states[self.done :], strict=False):
            edges = step.apply(state, edges, self.table)
        self.edges, self.done = edges, len(states)
        return edges


def _fit(
    view: View, steps: tuple[Step, ...], data: Dataset, rows: Array, store: StepStore
) -> tuple[Chain, _Progress]:
    progress = _Progress(view, steps, data, rows)
    training = Training(progress.table, data.cases[rows], data.atlases[view.atlas])
    states: tuple[State, ...] = ()
    for step, key in zip(steps, store.keys(view, steps, data, rows), strict=True):
        stored = store.find(key)
        states += (read_state(stored) if stored else step.fit(progress.after(states), training),)
    return Chain(view, data.atlases[view.atlas].size, steps, states), progress
