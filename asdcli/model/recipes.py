"""A recipe: features, steps and a classifier, resolved from `params.yaml`."""

from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from asdcli._util import methods
from asdcli.classifiers.base import Classifier
from asdcli.cohort.table import Cohort
from asdcli.connectivity.views import Kind, View
from asdcli.errors import InputError
from asdcli.model.phenotypes import Imputation, Phenotype
from asdcli.params import Count, Name, Params, Section, checked, unknown
from asdcli.steps.base import Step
from asdcli.steps.fill import Fill
from asdcli.steps.pca import Pca
from asdcli.steps.tangent import Tangent

Calibration = Literal["folds", "holdout", "none"]
MAX_GRID_POINTS = 1000
KIND_NAMES = {
    "pearson": "Pearson's r",
    "fisher": "Fisher's Z",
    "fisher_scaled": "Fisher's Z times √(n − 3)",
    "partial": "Ledoit-Wolf partial correlation",
    "log": "the matrix logarithm of (R + I) / 2",
    "tangent": "Ledoit-Wolf correlation in tangent space",
}


class Features(Section):
    atlas: Name = "first"  # `first` or `all` of those that the cohort has, or one by name
    kind: Annotated[
        tuple[Kind, ...],
        BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
        Field(min_length=1),
    ] = ("pearson",)
    band_pass: bool | Literal["both"] = False  # both: with and without, where the cohort allows
    remove_global: bool = False

    def views(self, cohort: Cohort) -> list[View]:
        known = list(cohort.atlases)
        atlases = {"first": known[:1], "all": known}.get(self.atlas, [self.atlas])
        if atlases[0] not in known:
            raise InputError(
                f"a recipe needs atlas {self.atlas}; the cohort has {', '.join(known)}"
            )
        can_filter = bool(cohort.has_series and cohort.table["tr"].notna().all())
        if self.band_pass is True and not can_filter:
            raise InputError("band_pass needs time series and a `tr` for every subject")
        filters = (
            sorted({False, can_filter}) if self.band_pass == "both" else [bool(self.band_pass)]
        )
        choices = product(atlases, self.kind, filters)
        return [View(atlas, kind, band, self.remove_global) for atlas, kind, band in choices]

    def describe(self, cohort: Cohort) -> str:
        views = self.views(cohort)
        atlas = " and ".join(dict.fromkeys(view.atlas for view in views))
        filtering = {
            frozenset({True}): ", after a 0.01–0.1 Hz band-pass",
            frozenset({True, False}): ", with and without a 0.01–0.1 Hz band-pass",
        }.get(frozenset(view.band_pass for view in views), "")
        removal = ", with the mean regional signal regressed out" if self.remove_global else ""
        kinds = " and ".join(KIND_NAMES[kind] for kind in self.kind)
        return f"Connectivity in {atlas} was {kinds}{filtering}{removal}."


_StepWithSettings = Annotated[dict[Name, dict[str, Any]], Field(min_length=1, max_length=1)]


class _Written(Section):
    """A recipe as it stands in `params.yaml`."""

    features: Features | None = None
    steps: tuple[Name | _StepWithSettings, ...] = ()
    phenotypes: tuple[Phenotype, ...] = ()
    impute: Imputation = "median"
    classifier: Name
    settings: dict[str, Any] = Field(default_factory=dict)
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    calibration: Calibration | None = None
    repeats: Count | None = None
    explain: bool = True


@dataclass(frozen=True)
class Recipe:
    features: Features | None
    steps: tuple[Step, ...]
    phenotypes: tuple[Phenotype, ...]
    impute: Imputation
    classifier: Classifier
    grid: dict[str, list[Any]]  # keyed by a classifier's setting, or by `step.setting`
    calibration: Calibration
    repeats: int | None  # run only this many of the split's repeats
    explain: bool

    def views(self, cohort: Cohort) -> list[View]:
        return self.features.views(cohort) if self.features else []

    def graph_view(self, views: list[View]) -> View | None:
        kind = self.classifier.graph_kind
        return replace(views[0], kind=kind) if kind else None

    def chains(self, views: list[View]) -> list[tuple[View, tuple[Step, ...]]]:
        """Each view with the steps that it goes through, and then the graph's, if there is one."""
        chains = [(view, _completed(view, self.steps)) for view in views]
        if graph := self.graph_view(views):
            cleaning = tuple(step for step in self.steps if step.cleans_graph)
            chains.append((graph, _completed(graph, cleaning)))
        return chains

    @property
    def inner(self) -> Calibration:
        """The inner folds that tuning and calibration use."""
        return (
            self.classifier.inner if self.grid and self.calibration == "none" else self.calibration
        )

    def choices(self) -> list[dict[str, Any]]:
        return [dict(zip(self.grid, point, strict=True)) for point in product(*self.grid.values())]

    def choose(self, choice: dict[str, Any], where: str = "grid") -> "Recipe":
        """This recipe at one point of its grid."""

        def changed(method: methods.Family, prefix: str) -> methods.Family:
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
        if self.grid:
            grid = "; ".join(f"{k}: {', '.join(map(str, v))}" for k, v in self.grid.items())
            sentences.append(f"Settings ({grid}) were chosen by AUC on {inner}.")
        if self.calibration != "none":
            sentences.append(f"Probabilities were calibrated by Platt's method on {inner}.")
        return " ".join(sentences)

    def to_dict(self) -> dict[str, Any]:
        """Every setting spelt out, in the form that `parse` reads."""
        return vars(self) | {
            "features": self.features and self.features.model_dump(mode="json"),
            "steps": [{step.name: step.model_dump(mode="json")} for step in self.steps],
            "classifier": self.classifier.name,
            "settings": self.classifier.model_dump(mode="json"),
        }


def resolve(params: Params, name: str) -> Recipe:
    shared = {"harmonize": params.harmonize.model_dump(), "rfe": params.select.model_dump()}
    recipe = parse(params.recipes[name], f"recipes.{name}", shared)
    if recipe.features and recipe.features.atlas not in (
        known := ["first", "all", *params.data.atlases]
    ):
        raise InputError(
            f"recipes.{name}.features: {unknown('atlas', recipe.features.atlas, known)}"
        )
    return recipe


def parse(given: Any, where: str, shared: dict[str, dict[str, Any]] | None = None) -> Recipe:
    """`shared` holds settings by step name, which a recipe's own override."""
    written = checked(_Written, given, where)
    steps = []
    for entry in written.steps:
        ((name, own),) = ({entry: {}} if isinstance(entry, str) else entry).items()
        settings = (shared or {}).get(name, {}) | own
        steps.append(methods.create(Step, name, settings, f"{where}.steps.{name}"))
    classifier = methods.create(
        Classifier, written.classifier, written.settings, f"{where}.settings"
    )
    recipe = Recipe(
        written.features,
        tuple(step for step in steps if step.is_on),
        written.phenotypes,
        written.impute,
        classifier,
        written.grid,
        written.calibration or classifier.inner,
        written.repeats,
        written.explain,
    )
    _check(recipe, where)
    return recipe


def _check(recipe: Recipe, where: str) -> None:
    features, names = recipe.features, [step.name for step in recipe.steps]
    if not features and (names or not recipe.phenotypes):
        raise InputError(f"{where}: give it `features`, or `phenotypes` and no steps")
    if any(isinstance(step, Pca) for step in recipe.steps[:-1]):
        raise InputError(f"{where}.steps: pca must be the last step")
    if "drop_regions" in names[1:]:
        raise InputError(f"{where}.steps: drop_regions must be the first step")
    if "tangent" in names:
        raise InputError(f"{where}.steps: ask for tangent as `features.kind`")
    if recipe.classifier.needs_regions:
        one_view = features and features.atlas != "all" and features.band_pass != "both"
        if not (features and one_view and len(features.kind) == 1) or "pca" in names:
            raise InputError(f"{where}: a graph network takes one view of one atlas, without pca")
    for key in recipe.grid:
        if (owner := key.rpartition(".")[0]) and owner not in names:
            raise InputError(f"{where}.grid: {unknown('step', owner, names)}")
    if (points := prod(map(len, recipe.grid.values()))) > MAX_GRID_POINTS:
        raise InputError(f"{where}.grid has {points:,} points; the limit is {MAX_GRID_POINTS:,}")
    for choice in recipe.choices():
        recipe.choose(choice, f"{where}.grid")


def _completed(view: View, steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Add the tangent projection, and fill missing edges before any step that can't take them."""
    steps = (Tangent(), *steps) if view.kind == "tangent" else steps
    for place, step in enumerate(steps):
        if step.fills_missing:
            return steps
        if not step.takes_missing:
            return (*steps[:place], Fill(), *steps[place:])
    return (*steps, Fill())
