"""Fitting one recipe on one training set: tuning, calibration, and the fit itself."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from asdcli.arrays import Array
from asdcli.classifiers.base import Runtime
from asdcli.cohort.folds import Fold
from asdcli.fitting.dataset import Dataset
from asdcli.fitting.steps import NO_STORE, StepStore, TrainingSet
from asdcli.fitting.tuning import tune
from asdcli.model.fitted import Batch, Model
from asdcli.model.recipes import Recipe
from asdcli.model.variants import Variant

Candidate = tuple[Recipe, Variant]  # the recipe is at one point of its grid


def fit_models(
    recipe: Recipe,
    variants: list[Variant],
    data: Dataset,
    fold: Fold,
    runtime: Runtime,
    store: StepStore = NO_STORE,
) -> list[Model]:
    """A model for each variant. Reads `fold.train` and its inner folds, never `fold.test`.

    Every step is refitted inside each inner fold. Selection would otherwise have seen the
    validation subjects, and even harmonization ties each subject to the rest of its site.
    """
    choices, fitter = recipe.choices(), _Fitter(data, runtime, store, len(variants) > 1)
    grids = [[(recipe.choose(c | v.changes), v) for c in choices] for v in variants]
    splits = fold.inner_splits(recipe.inner)
    scores = [fitter.validate([c for grid in grids for c in grid], *split) for split in splits]
    truths = [data.cases[validation] for _, validation in splits]
    tunings = [
        tune([own[start : start + len(choices)] for own in scores], truths, recipe)
        for start in range(0, len(variants) * len(choices), len(choices))
    ]
    chosen = [
        (recipe.choose(tuning.choice | variant.changes), variant)
        for variant, tuning in zip(variants, tunings, strict=True)
    ]
    models = {
        place: model
        for places in _by_steps(chosen)
        for place, model in fitter.fit(chosen, places, fold.train)
    }
    return [replace(models[place], **tuning._asdict()) for place, tuning in enumerate(tunings)]


def _by_steps(candidates: list[Candidate]) -> list[list[int]]:
    """The places of the candidates that have the same steps, and so can share their fits."""
    alike: dict[str, list[int]] = {}
    for place, (recipe, _) in enumerate(candidates):
        alike.setdefault(repr((recipe.steps, recipe.classifier.graph_kind)), []).append(place)
    return list(alike.values())


@dataclass(frozen=True, eq=False)
class _Fitter:
    data: Dataset
    runtime: Runtime
    store: StepStore
    shares_views: bool  # between variants

    def fit(
        self, candidates: list[Candidate], places: list[int], rows: Array
    ) -> Iterator[tuple[int, Model]]:
        training = TrainingSet(self.data, rows, self.store, self.shares_views)
        for place in places:
            recipe, variant = candidates[place]
            model, inputs = training.prepare(recipe, list(variant.views))
            state = recipe.classifier.fit(inputs, self.data.cases[rows], self.runtime)
            yield place, replace(model, state=state, needs_age=variant.needs_age)

    def validate(self, candidates: list[Candidate], train: Array, validation: Array) -> Array:
        """Scores, as candidates by validation subjects."""
        scores = np.empty((len(candidates), len(validation)))
        for places in _by_steps(candidates):
            held_out = Batch(*self.data.subjects(validation))
            for place, model in self.fit(candidates, places, train):
                scores[place] = held_out.score(model)
        return scores
