"""Fitting steps on given subjects, and sharing the fits between recipes."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from asdcli._util import fingerprint
from asdcli._util.files import read_state
from asdcli.arrays import Array
from asdcli.classifiers.base import Inputs
from asdcli.connectivity.views import View
from asdcli.fitting.dataset import Dataset
from asdcli.model.chain import Chain
from asdcli.model.fitted import Model
from asdcli.model.phenotypes import fit_encoding
from asdcli.model.recipes import Recipe
from asdcli.steps.base import Step, Training

CACHED_ROWS = 16  # this many subjects' edges stay in the processor's cache through their steps


@dataclass(frozen=True)
class StepStore:
    """Folders of fitted steps, named by all that a fit depends on. A miss is fitted afresh."""

    folders: tuple[Path, ...] = ()
    views_key: str = ""
    kernels: Path | None = None  # where inner products are kept: see `fitting.kernels`

    def keys(self, view: View, steps: tuple[Step, ...], data: Dataset, rows: Array) -> list[str]:
        earlier, keys = fingerprint.digest(self.views_key, repr(view), array_key(rows)), []
        for step in steps:
            earlier += array_key(data.cases[rows]) if step.needs_diagnosis else ""
            code = fingerprint.code(type(step).__module__, __name__)
            keys.append(f"{step.name}-{fingerprint.digest(earlier, code, step.fit_settings())}.npz")
            earlier = fingerprint.digest(keys[-1], step.model_dump())
        return keys

    def find(self, key: str) -> Path | None:
        return next((folder / key for folder in self.folders if (folder / key).exists()), None)


NO_STORE = StepStore()


def array_key(values: Array) -> str:
    return hashlib.sha256(values.astype("<i8").tobytes()).hexdigest()


class TrainingSet:
    """Subjects to fit steps on, and no others. Models that share a view share its fitted steps."""

    def __init__(
        self, data: Dataset, rows: Array, store: StepStore = NO_STORE, shares_views: bool = False
    ) -> None:
        self.data, self.rows, self.store, self.shares_views = data, rows, store, shares_views
        self.subjects = data.batch(rows)
        self._chains: dict[str, Chain] = {}

    def model(self, recipe: Recipe, views: list[View]) -> Model:
        """All that comes before the classifier."""
        chains = tuple(self.chain(*part) for part in recipe.chains(views))
        encoding = fit_encoding(self.subjects.table, recipe.phenotypes, recipe.impute)
        return Model(recipe, chains, encoding)

    def prepare(self, recipe: Recipe, views: list[View]) -> tuple[Model, Inputs]:
        """That, with these subjects' inputs to the classifier."""
        for view, steps in recipe.chains(views):
            self.chain(view, steps, keep_output=True)
        model = self.model(recipe, views)
        inputs = self.subjects.inputs(model)
        if not self.shares_views:
            self.subjects.outputs.clear()  # frees a copy of every view for the classifier
        return model, inputs

    def chain(self, view: View, steps: tuple[Step, ...], keep_output: bool = False) -> Chain:
        if (name := repr((view, steps))) not in self._chains:
            self._chains[name] = self._fit(view, steps, keep_output)
        return self._chains[name]

    def _fit(self, view: View, steps: tuple[Step, ...], keep_output: bool) -> Chain:
        """The edges are taken only as far as a step that isn't in the store needs them."""
        data, has = self.data, self.subjects.has_view(view)
        rows = self.rows[has] if has.any() else self.rows  # those who lack it have no say
        table, atlas = data.blind(rows), data.atlases.get(view.atlas)
        size = atlas.size if atlas else data.source[view].shape[1]
        chain, edges, done = Chain(view, size, (), ()), None, 0
        for step, key in zip(steps, self.store.keys(view, steps, data, self.rows), strict=True):
            if stored := self.store.find(key):
                state = read_state(stored)
            else:
                if edges is None and chain.steps:
                    edges = chain.apply_to_rows(data.source[view], rows, table)
                else:
                    edges = (
                        data.source[view][rows]
                        if edges is None
                        else chain.apply(edges, table, done)
                    )
                done, forms = len(chain.steps), self._form_means(chain, rows)
                cases = data.cases[rows if step.needs_diagnosis else rows[:0]]
                state = step.fit(edges, Training(table, cases, atlas, forms, data.has_series))
            chain = replace(chain, steps=(*chain.steps, step), states=(*chain.states, state))
        if keep_output and edges is not None and len(rows) == len(self.rows):
            self.subjects.outputs[chain] = chain.apply(edges, table, start=done)
        return chain

    def _form_means(self, chain: Chain, rows: Array) -> Iterator[Array]:
        parts = np.array_split(rows, -(-len(rows) // CACHED_ROWS))
        tables = list(map(self.data.blind, parts))
        for form in chain.view.other_forms(self.data.atlases):
            edges = self.data.source[form]
            blocks = (
                chain.apply(edges[part], table) for part, table in zip(parts, tables, strict=True)
            )
            yield np.asarray(sum(block.sum(axis=0) for block in blocks)) / len(rows)


def fit_steps(
    view: View, steps: tuple[Step, ...], data: Dataset, rows: Array, store: StepStore = NO_STORE
) -> Chain:
    return TrainingSet(data, rows, store).chain(view, steps)


def prepare(
    recipe: Recipe, views: list[View], data: Dataset, rows: Array, store: StepStore = NO_STORE
) -> tuple[Model, Inputs]:
    return TrainingSet(data, rows, store).prepare(recipe, views)
