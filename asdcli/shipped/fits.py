"""The shipped model's twelve fits on one training set, with their common work done once."""

from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from asdcli._util.logistic import fit_calibration
from asdcli.arrays import Array
from asdcli.classifiers.base import Runtime
from asdcli.cohort.folds import Fold
from asdcli.connectivity.views import View
from asdcli.fitting.dataset import Dataset
from asdcli.fitting.steps import prepare
from asdcli.model import recipes
from asdcli.model.fitted import Chain, Model, ViewSource
from asdcli.model.recipes import Recipe

ATLASES = ("cc200", "ho")
VIEWS = [View(atlas, "log", band, True) for atlas in ATLASES for band in (False, True)]
AGE_FUNCTIONS = 5
ALPHA = 1.0


class Variant(NamedTuple):
    """What a subject comes with."""

    atlases: tuple[str, ...]
    tr: bool
    age: bool

    @property
    def name(self) -> str:
        return ", ".join([" + ".join(self.atlases), *["TR"] * self.tr, *["age"] * self.age])

    @property
    def views(self) -> list[View]:
        return [v for v in VIEWS if v.atlas in self.atlases and (self.tr or not v.band_pass)]

    @property
    def recipe(self) -> Recipe:
        features = {
            "atlas": "all" if len(self.atlases) > 1 else self.atlases[0],
            "kind": "log",
            "band_pass": "both" if self.tr else False,
            "remove_global": True,
        }
        settings = {"alpha": ALPHA, "age_functions": AGE_FUNCTIONS if self.age else 1}
        written = {"features": features, "steps": ["normalize"], "classifier": "ridge"}
        return recipes.parse(written | {"settings": settings}, "the shipped recipe")


VARIANTS = [
    Variant(*choice)
    for choice in product([ATLASES, ATLASES[:1], ATLASES[1:]], [True, False], [True, False])
]


@dataclass(frozen=True, eq=False)
class Trainer:
    data: Dataset
    other_forms: list[ViewSource]  # the same subjects after other preprocessing

    def fit(self, fold: Fold) -> dict[Variant, Model]:
        """Calibrated on the inner folds, as `fit_model` does. It never reads `fold.test`."""
        splits = fold.inner_splits("folds")
        scores: dict[Variant, list[Array]] = {variant: [] for variant in VARIANTS}
        for train, validation in splits:
            features, table = self.data.subjects(validation)
            models = self._uncalibrated(train)
            chains = models[VARIANTS[0]].chains
            outputs = {chain.view: chain.apply(features[chain.view], table) for chain in chains}
            for variant, model in models.items():
                inputs = model.assemble([outputs[v] for v in variant.views], table)
                scores[variant].append(model.recipe.classifier.score(model.state, inputs))
        truth = self.data.cases[np.concatenate([validation for _, validation in splits])]
        return {
            variant: replace(m, calibration=fit_calibration(np.hstack(scores[variant]), truth))
            for variant, m in self._uncalibrated(fold.train).items()
        }

    def _uncalibrated(self, rows: Array) -> dict[Variant, Model]:
        table, cases = self.data.blind(rows), self.data.cases[rows]
        chains, outputs = {}, {}
        for view in VIEWS:
            model, inputs = prepare(VARIANTS[0].recipe, [view], self.data, rows)
            (chains[view],) = model.chains
            outputs[view] = self._without_shifts(chains[view], inputs.edges, rows)
        models = {}
        for variant in VARIANTS:
            model = Model(variant.recipe, tuple(chains[v] for v in variant.views), {})
            if variant.age:  # the next variant differs only in that, and shares the Gram matrix
                inputs = model.assemble([outputs[view] for view in variant.views], table)
            state = model.recipe.classifier.fit(inputs, cases, Runtime())
            models[variant] = replace(model, state=state)
        return models

    def _without_shifts(self, chain: Chain, edges: Array, rows: Array) -> Array:
        """Remove the directions in which each other form moves the average training subject.

        Ridge's weights are sums of its training rows, so they end up at right angles to those
        directions, and scoring needs no step of its own.
        """
        table, mean = self.data.blind(rows), edges.mean(axis=0)
        moved = [chain.apply(f[chain.view][rows], table).mean(axis=0) for f in self.other_forms]
        directions, _ = np.linalg.qr((moved - mean).T)
        edges -= ((edges - mean) @ directions) @ directions.T
        return edges
