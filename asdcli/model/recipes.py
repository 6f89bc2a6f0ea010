"""A recipe: features, steps and a classifier, resolved from `params.yaml`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any, get_args

from asdcli._util import methods
from asdcli.classifiers.base import Classifier, KernelClassifier
from asdcli.cohort.schema import some
from asdcli.cohort.table import Cohort
from asdcli.connectivity.views import View
from asdcli.errors import InputError
from asdcli.model.features import Features, listed
from asdcli.model.phenotypes import RESERVED, Imputation, Phenotype
from asdcli.model.variants import Fallbacks
from asdcli.model.written import Calibration, Written
from asdcli.params import Params, checked, unknown
from asdcli.steps.age import Age
from asdcli.steps.base import Step
from asdcli.steps.fill import Fill
from asdcli.steps.standardize import Standardize
from asdcli.steps.tangent import Tangent

MAX_GRID_POINTS = 1000
TRUST = "trust"  # the classifier's setting that weighs a starting model
TRUST_GRID = [0.0, 0.5, 1.0]


@dataclass(frozen=True)
class Recipe:
    features: Features | None
    steps: tuple[Step, ...]
    phenotypes: tuple[str, ...]
    impute: Imputation
    classifier: Classifier
    grid: dict[str, list[Any]]  # keyed by a classifier's setting, or by `step.setting`
    calibration: Calibration
    repeats: int | None  # run only this many of the split's repeats
    explain: bool
    fallbacks: Fallbacks
    start_from: str | None = None  # `shipped` or a bundle's folder; in a bundle, that one's name

    def views(self, cohort: Cohort) -> list[View]:
        views = self.features.views(cohort) if self.features else []
        for view in () if self.takes_lacking else views:
            if lacking := cohort.lacking.get(view.atlas):
                raise InputError(
                    f"there is no {view.atlas} for {some(lacking)}, and a recipe that uses "
                    f"{self.classifier.name} needs everyone's. Use one such as multimodal, in "
                    "which a subject may lack a view, or list them under validate.exclude"
                )
        return views

    @property
    def takes_lacking(self) -> bool:
        """Whether a subject may lack a view, without the model's learning anything from that."""
        maps = self.start_from or (self.features and self.features.any_atlas)
        mixes = any(step.mixes for step in self.steps)
        return isinstance(self.classifier, KernelClassifier) and not (maps or mixes)

    @property
    def keeps_kernels(self) -> bool:
        """Whether it is solved from inner products that no diagnosis enters."""
        steps = (step for choice in self.choices() for step in self.choose(choice).steps)
        is_kernel = isinstance(self.classifier, KernelClassifier)
        return is_kernel and not any(step.needs_diagnosis for step in steps)

    def start_column(self, views: Iterable[View]) -> str:
        """The column that has the starting model's log odds, from just these views' atlases."""
        return f"{self.start_from} on {' + '.join(dict.fromkeys(view.atlas for view in views))}"

    def graph_view(self, views: list[View]) -> View | None:
        kind = self.classifier.graph_kind
        return replace(views[0], kind=kind) if kind else None

    def chains(self, views: list[View]) -> list[tuple[View, tuple[Step, ...]]]:
        """Each view with the steps that it goes through, and then the graph's, if there is one."""
        cleaning = tuple(step for step in self.steps if step.cleans)
        chains = []
        for view in views:
            steps = (*cleaning, Standardize()) if view.is_table else self.steps
            chains.append((view, _completed(view, (*steps, *[Age()] * view.lacked))))
        if graph := self.graph_view(views):
            chains.append((graph, _completed(graph, cleaning)))
        return chains

    def columns(self) -> list[str]:
        """Those of a subject's row that it is given, at any point of its grid."""
        steps = (step for choice in self.choices() for step in self.choose(choice).steps)
        return list(dict.fromkeys([*self.phenotypes, *(n for s in steps for n in s.phenotypes)]))

    @property
    def inner(self) -> Calibration:
        """The inner folds that tuning and calibration use."""
        return (
            self.classifier.inner if self.grid and self.calibration == "none" else self.calibration
        )

    def choices(self) -> list[dict[str, Any]]:
        return [dict(zip(self.grid, point, strict=True)) for point in product(*self.grid.values())]

    def choose(self, choice: dict[str, Any], where: str = "grid") -> Recipe:
        """This recipe at one point of its grid."""

        def changed[Family: methods.Method](method: Family, prefix: str) -> Family:
            split = ((key.rpartition("."), value) for key, value in choice.items())
            changes = {name: value for (owner, _, name), value in split if owner == prefix}
            return checked(type(method), method.model_dump() | changes, where)

        changed_steps = (changed(step, step.name) for step in self.steps)
        steps = tuple(step for step in changed_steps if step.is_on)
        return replace(self, steps=steps, classifier=changed(self.classifier, ""), grid={})

    def describe(self) -> str:
        """The classifier's part of a methods section. Features and steps describe themselves."""
        sentences = [self.classifier.describe()]
        if self.phenotypes:
            sentences.append(f"It was given {', '.join(self.phenotypes)}.")
        inner = "one inner holdout" if self.inner == "holdout" else "inner folds"
        if self.start_from:
            sentences.append(
                "It was fitted to what a frozen model, trained on other subjects, left unexplained."
            )
        if self.grid:
            grid = "; ".join(f"{k}: {', '.join(map(str, v))}" for k, v in self.grid.items())
            how = "weighed by their likelihood" if TRUST in self.grid else "chosen by AUC"
            sentences.append(f"Settings ({grid}) were {how} on {inner}.")
        if self.calibration != "none":
            sentences.append(f"Probabilities were calibrated by Platt's method on {inner}.")
        return " ".join(sentences)

    def to_dict(self) -> dict[str, Any]:
        """Every setting spelt out, in the form that `parse` reads."""
        return vars(self) | {
            "features": self.features and self.features.model_dump(mode="json"),
            "steps": [{step.name: step.model_dump(mode="json")} for step in self.steps],
            "classifier": self.classifier.name,
            "fallbacks": self.fallbacks.model_dump(mode="json"),
            "settings": self.classifier.model_dump(mode="json"),
        }


def resolve(params: Params, name: str) -> Recipe:
    shared = {"harmonize": params.harmonize.model_dump(), "rfe": params.select.model_dump()}
    recipe = parse(params.recipes[name], f"recipes.{name}", shared)
    features = recipe.features or Features()
    for kind, given, known in (
        ("atlas", features.atlas, ["first", "all", *params.data.atlases]),
        ("table", features.measures, ["all", *params.data.measures]),
    ):
        for source in set(listed(given)) - set(known):
            raise InputError(f"recipes.{name}.features: {unknown(kind, source, known)}")
    allowed = [*get_args(Phenotype), *params.data.covariates]
    for column in recipe.columns():
        if column not in allowed:
            raise InputError(
                f"recipes.{name}: {unknown('phenotype', column, allowed)} (for `phenotypes` or "
                "`harmonize.covariates` to name a further column, list it in data.covariates)"
            )
    return recipe


def atlases_needed(params: Params) -> dict[str, str]:
    """Those that a subject can't lack, as recipes name them, each with a recipe that needs it."""
    chosen = {name: resolve(params, name) for name in reversed(params.models)}
    return {
        atlas: name
        for name, recipe in chosen.items()
        if recipe.features and not recipe.takes_lacking
        for atlas in listed(recipe.features.atlas)
    }


def parse(given: Any, where: str, shared: dict[str, dict[str, Any]] | None = None) -> Recipe:
    """`shared` holds settings by step name, which a recipe's own override."""
    written = checked(Written, given, where)
    steps = []
    for entry in written.steps:
        ((name, own),) = ({entry: {}} if isinstance(entry, str) else entry).items()
        settings = (shared or {}).get(name, {}) | own
        steps.append(methods.create(Step, name, settings, f"{where}.steps.{name}"))
    classifier = methods.create(
        Classifier, written.classifier, written.settings, f"{where}.settings"
    )
    features = written.features
    if features and any(step.evens_preprocessing for step in steps):
        features = features.model_copy(update={"other_forms": True})
    is_unweighed = written.start_from and TRUST not in written.settings | written.grid
    recipe = Recipe(
        features,
        tuple(step for step in steps if step.is_on),
        written.phenotypes,
        written.impute,
        classifier,
        written.grid | {TRUST: TRUST_GRID} if is_unweighed else written.grid,
        written.calibration or classifier.inner,
        written.repeats,
        written.explain,
        written.fallbacks,
        written.start_from,
    )
    _check(recipe, where)
    return recipe


def _check(recipe: Recipe, where: str) -> None:
    features, names = recipe.features, [step.name for step in recipe.steps]
    if not features and (names or not recipe.phenotypes):
        raise InputError(f"{where}: give it `features`, or `phenotypes` and no steps")
    settings = recipe.classifier.model_dump()
    if recipe.start_from and not (features and TRUST in settings):
        raise InputError(f"{where}: `start_from` needs `features`, and the classifier ridge")
    if not recipe.start_from and (settings.get(TRUST) or TRUST in recipe.grid):
        raise InputError(f"{where}: `trust` weighs a starting model, so it needs `start_from`")
    for place, step in enumerate(recipe.steps):
        if step.mixes and place < len(names) - 1:
            raise InputError(f"{where}.steps: {step.name} must be the last step")
        if step.comes_first and place:
            raise InputError(f"{where}.steps: {step.name} must be the first step")
        if step.is_kind:
            raise InputError(f"{where}.steps: ask for {step.name} as `features.kind`")
    mixes, atlases = (
        any(step.mixes for step in recipe.steps),
        listed((features or Features()).atlas),
    )
    if recipe.classifier.needs_regions:
        one_atlas = features and len(atlases) == 1 and atlases != ("all",) and not features.measures
        one_view = features and len(features.kind) == 1 and features.band_pass != "both"
        if not (one_atlas and one_view) or mixes:
            raise InputError(f"{where}: a graph network takes one view of one atlas, without pca")
    if features and features.measures and (mixes or recipe.start_from or features.any_atlas):
        raise InputError(f"{where}: tables of measures don't go with pca, start_from or any_atlas")
    if not (recipe.fallbacks.refit or recipe.takes_lacking):
        raise InputError(f"{where}: fallbacks.refit can be false only for ridge, without pca")
    for key in recipe.grid:
        if (owner := key.rpartition(".")[0]) and owner not in names:
            raise InputError(f"{where}.grid: {unknown('step', owner, names)}")
    if (points := prod(map(len, recipe.grid.values()))) > MAX_GRID_POINTS:
        raise InputError(f"{where}.grid has {points:,} points; the limit is {MAX_GRID_POINTS:,}")
    for choice in recipe.choices():
        recipe.choose(choice, f"{where}.grid")
    if any("." in key for key in recipe.fallbacks.without_age):
        raise InputError(f"{where}.fallbacks.without_age takes only the classifier's settings")
    recipe.choose(recipe.fallbacks.without_age, f"{where}.fallbacks.without_age")
    for column in recipe.columns():
        if column.casefold() in RESERVED:
            raise InputError(
                f"{where}: no model may take {column}, in `phenotypes` or `harmonize.covariates`"
            )


def _completed(view: View, steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Add the tangent projection, and fill missing edges before any step that can't take them."""
    steps = (Tangent(), *steps) if view.kind == "tangent" else steps
    for place, step in enumerate(steps):
        if step.fills_missing:
            return steps
        if not step.takes_missing:
            return (*steps[:place], Fill(), *steps[place:])
    return (*steps, Fill())
