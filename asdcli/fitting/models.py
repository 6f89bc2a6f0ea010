"""Fitting one recipe on one training set: tuning, calibration, and the fit itself."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from asdcli.arrays import Array
from asdcli.classifiers.base import HeldOut, KernelClassifier, Runtime
from asdcli.cohort.folds import Fold
from asdcli.fitting.dataset import Dataset
from asdcli.fitting.kernels import SubjectSpace
from asdcli.fitting.steps import NO_STORE, StepStore, TrainingSet
from asdcli.fitting.tuning import tune
from asdcli.model.fitted import Model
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
    candidates = [(recipe.choose(c | v.changes), v) for v in variants for c in choices]
    splits = fold.inner_splits(recipe.inner)
    found = [fitter.validate(candidates, *split) for split in splits]
    truths = [data.cases[validation] for _, validation in splits]
    tunings = [
        tune([own[start : start + len(choices)] for own in found], truths, recipe)
        for start in range(0, len(candidates), len(choices))
    ]
    chosen = [
        (recipe.choose(tuning.choice | variant.changes), variant)
        for variant, tuning in zip(variants, tunings, strict=True)
    ]
    models = {
        place: model
        for places in by_steps(chosen)
        for place, model in fitter.fit(chosen, places, fold.train)
    }
    return [tuning.given_to(models[place]) for place, tuning in enumerate(tunings)]


def by_steps(candidates: list[Candidate]) -> list[list[int]]:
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
        space = SubjectSpace(training)
        for place in places:
            recipe, variant = candidates[place]
            if isinstance(recipe.classifier, KernelClassifier):
                inputs, _ = space.inputs(model := training.model(recipe, list(variant.views)))
            else:
                model, inputs = training.prepare(recipe, list(variant.views))
            state = recipe.classifier.fit(inputs, self.data.cases[rows], self.runtime)
            yield place, replace(model, state=state, needs_age=variant.needs_age)

    def validate(
        self, candidates: list[Candidate], train: Array, validation: Array
    ) -> list[Array | HeldOut]:
        """Each candidate's scores for the validation subjects."""
        found: dict[int, Array | HeldOut] = {}
        for places in by_steps(candidates):
            if not isinstance(candidates[0][0].classifier, KernelClassifier):
                held_out = self.data.batch(validation)
                found |= {at: held_out.score(m) for at, m in self.fit(candidates, places, train)}
                continue
            space = SubjectSpace(TrainingSet(self.data, train, self.store), validation)
            for place in places:
                recipe, variant = candidates[place]
                own, others = space.inputs(space.training.model(recipe, list(variant.views)))
                assert isinstance(recipe.classifier, KernelClassifier)
                found[place] = recipe.classifier.held_out(own, self.data.cases[train], others)
        return [found[place] for place in range(len(candidates))]
