"""Every setting with its default. `params.yaml` needs only those that a project changes."""

import difflib
from pathlib import Path
from typing import IO, Annotated, Any, Literal, Self, TypeVar, get_args, get_origin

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
Source = Literal["simulated", "abide1", "folder"]

MAX_SUBJECTS = 50_000
MODELS = "multiview multiview_pheno rfe_gnn linear_svm rbf_svm xgboost mlp phenotypes_only"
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
    """The contrast: the two diagnoses that are told apart, as the table and every output say."""

    case: Word = "autism"
    control: Word = "control"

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
    """What the numbers in a table mean, as {autism: 1, control: 0} or {male: 1, female: 2}."""

    diagnosis: dict[str, str | None] = Field(default_factory=dict)
    sex: dict[Literal["male", "female"], str | None] = Field(default_factory=dict)


class Simulated(Section):
    subjects: Annotated[int, Field(ge=20, le=MAX_SUBJECTS)] = 300
    sites: Annotated[int, Field(ge=1, le=500)] = 6
    signal: Literal["edges", "site", "motion", "none"] = "edges"  # what the diagnosis follows
    effect: Annotated[float, Field(ge=0, le=3)] = 1.0
    seed: Seed = 0


class Abide1(Section):
    pipeline: Literal["cpac", "ccs", "dparsf", "niak"] = "cpac"
    strategy: Strategy = "nofilt_noglobal"
    quality_checked: bool = False


class Second(Section):
    """Another cohort, pooled with the first or used as its test set."""

    source: Source | None = None
    path: str = "data/cohort"
    role: Literal["pool", "test"] = "pool"


class Data(Section):
    source: Source = "simulated"
    path: str = "data/cohort"
    # Each with its region table or label image, or None. Those that the cohort has are used.
    atlases: Annotated[dict[Name, str | None], Field(min_length=1)] = {"cc200": None, "ho": None}
    task: str | None = None  # None: every resting task
    session: str | None = None  # None: all of them
    run: str | None = None
    variant: str | None = None  # the denoising, where the folder holds several
    classes: Classes = Field(default_factory=Classes)
    columns: dict[str, str] = Field(default_factory=dict)  # the table's name: ours
    covariates: list[Word] = Field(default_factory=list)  # further columns to read
    coding: Coding = Field(default_factory=Coding)
    simulated: Simulated = Field(default_factory=Simulated)
    abide1: Abide1 = Field(default_factory=Abide1)
    second: Second = Field(default_factory=Second)

    @field_validator("atlases", mode="before")
    @classmethod
    def _names_alone(cls, given: Any) -> Any:
        names = [given] if isinstance(given, str) else given
        return dict.fromkeys(map(str, names)) if isinstance(names, list) else given

    @field_serializer("classes")
    def _as_stated(self, classes: Classes) -> dict[str, str]:
        """Only a contrast that the user states leaves other groups out."""
        return classes.model_dump(exclude_unset=True)


class Filters(Section):
    """Who stays in the cohort. None keeps everyone."""

    sex: Literal["male", "female"] | None = None
    eyes: Literal["open", "closed"] | None = None
    min_age: NonNegative | None = None
    max_age: Positive | None = None
    max_motion: Positive | None = None  # mean framewise displacement, mm
    min_minutes: Positive | None = None  # of data, after censoring
    max_empty_share: Annotated[float, Field(ge=0, le=1)] | None = None  # of an atlas's regions
    sites: list[str] | None = None
    exclude: list[str] = Field(default_factory=list)  # ids

    @model_validator(mode="after")
    def _ages_in_order(self) -> Self:
        if self.min_age and self.max_age and self.min_age > self.max_age:
            raise ValueError(f"min_age {self.min_age:g} is above max_age {self.max_age:g}")
        return self


class Lockbox(Section):
    """Set aside from every experiment until `asdcli lockbox`."""

    share: Annotated[float, Field(ge=0, lt=1)] = 0.0
    sites: list[str] = Field(default_factory=list)
    subjects: list[str] = Field(default_factory=list)


class Split(Section):
    scheme: Literal["kfold", "holdout", "site", "external"] = "kfold"
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    test_share: Share = 0.2  # for holdout
    inner_folds: Annotated[int, Field(ge=2, le=20)] = 3  # for tuning and calibration
    inner_by_site: bool = False  # inner folds hold out whole institutions, as a new site would be
    lockbox: Lockbox = Field(default_factory=Lockbox)


class Harmonize(Section):
    # YAML 1.1 tools turn a bare `off` into false.
    fit_on: Annotated[
        Literal["all", "controls", "off"], BeforeValidator(lambda v: "off" if v is False else v)
    ] = "all"
    covariates: list[Word] = Field(default_factory=lambda: ["age"])  # effects to keep


class Select(Section):
    keep: Count = 2500
    step: Annotated[float, Field(ge=0.001, lt=1)] = 0.1  # share of the starting edges in a round
    C: Positive = 1.0


class Train(Section):
    final_fit: bool = True  # fit once more on everyone, and save the bundle
    permutations: Annotated[int, Field(ge=0, le=10_000)] = 0  # each refits everything
    bfloat16: bool = True  # for graph networks, where the processor has it


class Evaluate(Section):
    prevalence: Share = 0.01  # for predictive values
    low_motion: Positive = 0.2  # mm


class Explain(Section):
    shuffles: Annotated[int, Field(ge=0, le=1000)] = 3  # 0 skips importance
    network_shuffles: Annotated[int, Field(ge=1, le=1000)] = 1  # networks are slower to rescore
    network_edges: bool = False  # single edges for graph networks too


class Predict(Section):
    recipe: Name = "multiview"


class Compute(Section):
    workers: Count | None = None  # None: one per core, as memory allows
    cluster: str | None = None  # a Dask scheduler's address
    device: Literal["auto", "cpu", "cuda"] = "auto"


class Params(Section):
    seed: Seed = 0
    models: Annotated[list[Name], Field(min_length=1)] = Field(default_factory=MODELS.split)
    data: Data = Field(default_factory=Data)
    filters: Filters = Field(default_factory=Filters, alias="validate")  # a name of pydantic's
    split: Split = Field(default_factory=Split)
    harmonize: Harmonize = Field(default_factory=Harmonize)
    select: Select = Field(default_factory=Select)
    train: Train = Field(default_factory=Train)
    evaluate: Evaluate = Field(default_factory=Evaluate)
    explain: Explain = Field(default_factory=Explain)
    predict: Predict = Field(default_factory=Predict)
    compute: Compute = Field(default_factory=Compute)
    # Checked by `recipes.resolve`, which knows the methods.
    recipes: dict[Name, dict[str, Any]] = Field(default_factory=dict, validate_default=True)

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


Settings = TypeVar("Settings", bound=BaseModel)


def unknown(kind: str, given: str, known: list[str]) -> str:
    close = difflib.get_close_matches(given, known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known) or 'none'}"
    return f"unknown {kind} {given!r}; {hint}"


def checked(model: type[Settings], given: Any, where: str = "") -> Settings:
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
