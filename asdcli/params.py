"""Every setting with its default. `params.yaml` needs only those that a project changes.

The string under each setting is its entry in docs/settings.md, which this command writes:
`python docs/tools/generate.py`.
"""

import difflib
from pathlib import Path
from typing import IO, Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from asdcli.errors import InputError

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(gt=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]  # becomes part of a file name
Word = Annotated[str, Field(min_length=1, max_length=60)]
Strategy = Literal["nofilt_noglobal", "filt_noglobal", "nofilt_global", "filt_global"]
Pipeline = Literal["cpac", "ccs", "dparsf", "niak"]
Source = Literal["simulated", "abide1", "folder"]

MAX_SUBJECTS = 50_000
MODELS = (
    "multimodal multiview multiview_pheno rfe_gnn linear_svm rbf_svm xgboost mlp phenotypes_only"
)
RECIPES = Path(__file__).parent / "resources/recipes.yaml"


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                raise ValueError(unknown("setting", str(key), known))
        return given

    @field_validator("*", mode="before")
    @classmethod
    def _choices_in_any_case(cls, given: Any, about: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(about.field_name)].annotation
        is_choice = Literal in map(get_origin, (annotation, *get_args(annotation)))
        return given.lower() if is_choice and isinstance(given, str) else given


class Classes(Section):
    case: Word = "autism"
    """The diagnosis to detect, as your table spells it, such as `ADHD`."""
    control: Word = "control"
    """The group to compare it with, such as `TD`. Once you state the classes, other groups are left
    out instead of stopping the run."""

    @model_validator(mode="before")
    @classmethod
    def _null_is_unstated(cls, given: Any) -> Any:
        return (
            {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given
        )

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if self.case.casefold() == self.control.casefold():
            raise ValueError(f"case and control are both {self.case!r}")
        return self


class Coding(Section):
    diagnosis: dict[str, str | None] = Field(default_factory=dict)
    """What the numbers in the diagnosis column mean, as in `{autism: 1, control: 0}`."""
    sex: dict[Literal["male", "female"], str | None] = Field(default_factory=dict)
    """What the numbers in the sex column mean, as in `{male: 1, female: 2}`."""


class Simulated(Section):
    subjects: Annotated[int, Field(ge=20, le=MAX_SUBJECTS)] = 300
    """The number of simulated subjects."""
    sites: Annotated[int, Field(ge=1, le=500)] = 6
    """The number of simulated sites."""
    signal: Literal["edges", "site", "motion", "none"] = "edges"
    """What differs between the groups: a few planted `edges`, only their `site`, only their head
    `motion`, or `none` of these. The last three show what a confounded or a null result looks
    like."""
    effect: Annotated[float, Field(ge=0, le=3)] = 1.0
    """The size of the difference in edges or in motion, relative to the default."""
    seed: Seed = 0
    """Another seed gives other subjects and sites, with the same planted edges."""


class AtlasOrigin(Section):
    pipeline: Pipeline | None = None
    """This atlas's pipeline."""
    strategy: Strategy | None = None
    """This atlas's strategy."""
    folder: str | None = None
    """A folder of series or matrices in this atlas, whose names have ABIDE's ids."""


class Abide1(Section):
    pipeline: Pipeline = "cpac"
    """Which of the Preprocessed Connectomes Project's pipelines to take the series from."""
    strategy: Strategy = "nofilt_noglobal"
    """With or without band-pass filtering (`filt`) and global signal regression (`global`)."""
    per_atlas: dict[Name, AtlasOrigin] = Field(default_factory=dict)
    """Another `pipeline` or `strategy` for one of `data.atlases`, or a `folder` that holds it from
    preprocessing of your own, as in `{cc400: {strategy: filt_global}, aal: {folder: fmriprep}}`."""
    quality_checked: bool = False
    """Keep only the 871 of 1,035 subjects who passed that project's quality ratings."""
    download: bool = True
    """Fetch the files that aren't on disk. With `false`, the network is never tried."""


class Second(Section):
    source: Source | None = None
    """Where the second cohort comes from. With `null` there is none."""
    path: str = "data/cohort"
    """Its folder, if its source is `folder`."""
    role: Literal["pool", "test"] = "pool"
    """`pool` adds it to the first cohort. `test` makes it the test set, and needs `split.scheme:
    external`."""


class Data(Section):
    name: Word | None = None
    """What the report and its methods text call the cohort, such as `the Toronto cohort`."""
    source: Source = "simulated"
    """Where the cohort comes from: asdcli's simulator, the ABIDE I download, or your own folder."""
    path: str = "data/cohort"
    """The folder with your scans and participants table, if the source is `folder`."""
    atlases: Annotated[dict[Name, str | None], Field(min_length=1)] = {"cc200": None, "ho": None}
    """The atlases to read, each with `null` or, for an atlas of your own, its region table or label
    image. Those that the cohort has are used."""
    measures: dict[Name, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    """Tables with a row per subject, each under a name and as a file pattern or a folder in the
    cohort's folder, as in `{anatomy: 'anatomy/*.tsv'}`. A FreeSurfer subjects folder works too."""
    task: str | None = None
    """The BIDS task to read. With `null`, every resting task is read."""
    session: str | None = None
    """The session to read. With `null`, all are read."""
    run: str | None = None
    """The run to read. With `null`, all are read."""
    variant: str | None = None
    """Which denoising to read where the folder holds several, such as `reg-36Parameter`."""
    classes: Classes = Field(default_factory=Classes)
    """The two diagnoses to tell apart."""
    columns: dict[str, str] = Field(default_factory=dict)
    """Your table's column names, each with asdcli's name for it, as in `{Status: diagnosis}`."""
    covariates: list[Word] = Field(default_factory=list)
    """Further columns of the table to read, such as `[medication]`. The report checks each as a
    confound, and a recipe may use them."""
    coding: Coding = Field(default_factory=Coding)
    """Labs code diagnosis and sex differently, so asdcli never guesses what numbers mean."""
    simulated: Simulated = Field(default_factory=Simulated)
    """The cohort that `data.source: simulated` makes."""
    abide1: Abide1 = Field(default_factory=Abide1)
    """The version of ABIDE I that `data.source: abide1` reads."""
    second: Second = Field(default_factory=Second)
    """Another cohort, to pool with the first or to test on."""

    @field_validator("atlases", mode="before")
    @classmethod
    def _names_alone(cls, given: Any) -> Any:
        names = [given] if isinstance(given, str) else given
        return dict.fromkeys(map(str, names)) if isinstance(names, list) else given

    @model_validator(mode="after")
    def _views_are_named_once(self) -> Self:
        for name in self.measures.keys() & {*self.atlases, "all"}:
            raise ValueError(f"measures: {name} can't be a table's name; choose another")
        for name in self.abide1.per_atlas.keys() - self.atlases.keys():
            raise ValueError(f"abide1.per_atlas has {name}, so add it to data.atlases too")
        return self

    @field_serializer("classes")
    def _as_stated(self, classes: Classes) -> dict[str, str]:
        """Only a contrast that the user states leaves other groups out."""
        return classes.model_dump(exclude_unset=True)


class Filters(Section):
    sex: Literal["male", "female"] | None = None
    """Keep only this sex."""
    eyes: Literal["open", "closed"] | None = None
    """Keep only scans with the eyes open, or only those with them closed."""
    min_age: NonNegative | None = None
    """The youngest age to keep, in years."""
    max_age: Positive | None = None
    """The oldest age to keep, in years."""
    max_motion: Positive | None = None
    """The highest mean framewise displacement to keep, in mm."""
    min_minutes: Positive | None = None
    """The fewest minutes of data that a subject must have after censoring."""
    max_empty_share: Annotated[float, Field(ge=0, le=1)] | None = None
    """The largest share of an atlas's regions that may have no signal."""
    sites: list[str] | None = None
    """Keep only these sites or institutions."""
    exclude: list[str] = Field(default_factory=list)
    """Ids to leave out, such as those that failed your quality control."""

    @model_validator(mode="after")
    def _ages_in_order(self) -> Self:
        if self.min_age and self.max_age and self.min_age > self.max_age:
            raise ValueError(f"min_age {self.min_age:g} is above max_age {self.max_age:g}")
        return self


class Lockbox(Section):
    share: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share of the cohort to hold out, drawn at random by person or family."""
    sites: list[str] = Field(default_factory=list)
    """Sites to hold out whole."""
    subjects: list[str] = Field(default_factory=list)
    """Ids to hold out."""


class Split(Section):
    scheme: Literal["kfold", "holdout", "site", "external"] = "kfold"
    """How performance is measured: by `kfold` cross-validation, on one `holdout` set, by leaving
    out one `site` (institution) at a time, or on an `external` second cohort."""
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    """The number of folds, for `kfold`."""
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    """How many times to repeat `kfold`, with other random folds each time."""
    test_share: Share = 0.2
    """The share of subjects to test on, for `holdout`."""
    inner_folds: Annotated[int, Field(ge=2, le=20)] = 3
    """The number of folds inside each training set, for tuning and calibration."""
    inner_by_site: bool = False
    """Make the inner folds hold out whole institutions, which suits a model that is meant for new
    sites."""
    lockbox: Lockbox = Field(default_factory=Lockbox)
    """Subjects who are held out of every experiment, until `asdcli lockbox` scores them."""


class Harmonize(Section):
    # YAML 1.1 tools turn a bare `off` into false.
    fit_on: Annotated[
        Literal["all", "controls", "off"], BeforeValidator(lambda v: "off" if v is False else v)
    ] = "all"
    """Estimate ComBat's site effects from `all` training subjects or from the `controls` alone, or
    turn harmonization `off`."""
    covariates: list[Word] = Field(default_factory=lambda: ["age"])
    """The phenotypes whose effects ComBat should preserve."""


class Select(Section):
    keep: Count = 2500
    """The number of edges to keep."""
    step: Annotated[float, Field(ge=0.001, lt=1)] = 0.1
    """The share of the starting edges that each round eliminates."""
    C: Positive = 1.0
    """The cost parameter of the linear SVM that ranks the edges. Smaller values regularize more."""


class Train(Section):
    final_fit: bool = True
    """After cross-validation, train once more on everyone outside the lockbox, and save that model
    in `models/latest/`."""
    permutations: Annotated[int, Field(ge=0, le=10_000)] | None = None
    """The number of label permutations for a p-value. With `null` there are 999 for the recipes
    that solve them all at once, such as `multiview`, and none for the others, where each one is a
    whole cross-validation."""
    bfloat16: bool = True
    """Train `gnn` and `gat` in 16-bit arithmetic where the processor has it, which is quicker. Turn
    it off to compare results across processors."""


class Evaluate(Section):
    prevalence: Share = 0.01
    """The share of cases in the population for which predictive values are given."""
    low_motion: Positive = 0.2
    """The mean framewise displacement, in mm, under which a subject counts as low-motion in the
    confound checks."""
    learning_curve: bool = True
    """Refit the leading model on parts of each training set, to show what more people would add."""
    target_aucs: list[Annotated[float, Field(gt=0.5, lt=1)]] = [0.75, 0.8, 0.85, 0.9]
    """The AUCs for which the learning curve is extrapolated to a number of people."""


class Explain(Section):
    shuffles: Annotated[int, Field(ge=0, le=1000)] = 3
    """How many times each edge or group of edges is shuffled in each fold. With 0, importance is
    skipped."""
    network_shuffles: Annotated[int, Field(ge=1, le=1000)] = 1
    """The same for the graph networks and TabNet, which are slower to score."""
    network_edges: bool = False
    """Measure single edges for the graph networks too, and not only groups. This is slow."""


class Predict(Section):
    recipe: Name = "multiview"
    """The recipe whose model `asdcli predict` and `asdcli evaluate` use inside this project."""


class Compute(Section):
    workers: Count | None = None
    """The number of processes. With `null` there is one for each core, as far as memory allows."""
    cluster: str | None = None
    """The address of a Dask scheduler to send the fits to, such as `tcp://node1:8786`."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where neural networks train, and a large cohort's inner products are computed. `auto` takes a
    GPU if there is one that works."""


class Params(Section):
    seed: Seed = 0
    """The seed of the folds and of every model. The same seed gives the same results."""
    models: Annotated[list[Name], Field(min_length=1)] = Field(default_factory=MODELS.split)
    """The recipes to train and compare."""
    data: Data = Field(default_factory=Data)
    """Which cohort to read, and how."""
    filters: Filters = Field(default_factory=Filters, alias="validate")  # a name of pydantic's
    """Who stays in the cohort. A filter that is `null` keeps everyone. Limits are inclusive, and a
    filter also leaves out those whose value is unknown."""
    split: Split = Field(default_factory=Split)
    """How subjects are divided into training and test sets."""
    harmonize: Harmonize = Field(default_factory=Harmonize)
    """ComBat harmonization across sites, in recipes that have the step `harmonize`."""
    select: Select = Field(default_factory=Select)
    """Recursive feature elimination (SVM-RFE), in recipes that have the step `rfe`."""
    train: Train = Field(default_factory=Train)
    """How the models are trained."""
    evaluate: Evaluate = Field(default_factory=Evaluate)
    """How the models are scored."""
    explain: Explain = Field(default_factory=Explain)
    """Permutation importance."""
    predict: Predict = Field(default_factory=Predict)
    """Scoring new scans."""
    compute: Compute = Field(default_factory=Compute)
    """Cores, clusters and GPUs."""
    # Checked by `recipes.resolve`, which knows the methods.
    recipes: dict[Name, dict[str, Any]] = Field(default_factory=dict, validate_default=True)
    """Recipes of your own, and changes to the built-in ones, by name."""

    @field_validator("recipes")
    @classmethod
    def _with_built_in_recipes(cls, own: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        """An entry that names a classifier is a whole recipe. Any other changes a built-in one."""
        built_in = read_yaml(RECIPES)
        return built_in | {
            name: given if "classifier" in given else merged(built_in.get(name, {}), given)
            for name, given in own.items()
        }

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        for name in self.models:
            if name not in self.recipes:
                raise ValueError(f"models: {unknown('recipe', name, list(self.recipes))}")
            if self.models.count(name) > 1:
                raise ValueError(f"models: {name} is listed twice")
        if self.predict.recipe not in self.recipes:
            problem = unknown("recipe", self.predict.recipe, list(self.recipes))
            raise ValueError(f"predict.recipe: {problem}")
        has_test_cohort = self.data.second.source is not None and self.data.second.role == "test"
        if has_test_cohort != (self.split.scheme == "external"):
            raise ValueError(
                "split.scheme=external and a data.second with a source and role=test go together: "
                "set both or neither"
            )
        return self


def unknown(kind: str, given: str, known: list[str]) -> str:
    close = difflib.get_close_matches(given, known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known) or 'none'}"
    return f"unknown {kind} {given!r}; {hint}"


def checked[Settings: BaseModel](model: type[Settings], given: Any, where: str = "") -> Settings:
    """Validate settings, and name every fault by its dotted key."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(filter(None, [where, *map(str, fault["loc"])]))
            reason = fault["msg"].removeprefix("Value error, ")
            if fault["type"] not in ("value_error", "missing"):
                reason += f", not {fault['input']!r}"
            faults.append(f"{key}: {reason}" if key else reason)
        raise InputError("in the parameters:\n  " + "\n  ".join(faults)) from None


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` with these changes, at any depth. An empty dict replaces what was there."""
    return base | {
        key: merged(base[key], value) if _has_keys(base.get(key)) and _has_keys(value) else value
        for key, value in changes.items()
    }


def _has_keys(value: Any) -> bool:
    return isinstance(value, dict) and bool(value)


def read_yaml(source: Path | IO[bytes]) -> Any:
    try:
        return YAML(typ="safe").load(source)
    except YAMLError as error:
        raise InputError(f"{source} is not valid YAML: {error}") from None


def load(source: Path) -> Params:
    return checked(Params, read_yaml(source) or {})
