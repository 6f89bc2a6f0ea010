"""The plan: what each stage is told, and so exactly what makes it run again."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from asdcli._util import fingerprint, layout
from asdcli._util.files import keep_only, read_json, write_json
from asdcli.model import recipes
from asdcli.model.recipes import Recipe
from asdcli.params import Params
from asdcli.project import watching

# A stage can read only these sections, so it can't depend on one that wouldn't rerun it.
SECTIONS = {
    "ingest": ["data"],
    "validate": ["data", "filters"],
    "connectivity": [],
    "split": ["seed", "split"],
    "harmonize": ["train"],
    "select": ["train"],
    "train": ["seed", "split", "train"],
    "confounds": [],
    "evaluate": ["seed", "models", "split", "evaluate", "train"],
    "explain": ["seed", "explain"],
    "report": [name for name in Params.model_fields if name not in ("compute", "recipes")],
    "leakage": ["seed", "split", "train"],
    "transfer": ["seed", "split"],
}
PER_RECIPE = ("train", "explain")
WITH_RECIPES = ("connectivity", "harmonize", "select", "confounds", "evaluate", "report", "leakage")
COMPUTE = layout.PLAN / "compute.json"  # no stage depends on it


@dataclass(frozen=True)
class Plan:
    params: Params  # only the stage's sections, and `compute`
    recipes: dict[str, Recipe]
    key: str  # a hash of the whole plan, code included
    needs: dict[str, str] = field(default_factory=dict)  # `recipes.atlases_needed`, for `validate`

    @property
    def only_recipe(self) -> tuple[str, Recipe]:
        ((name, recipe),) = self.recipes.items()
        return name, recipe

    @classmethod
    def load(cls, stage: str, recipe: str | None = None) -> Plan:
        content = read_json(_path(stage, recipe))
        given = content["params"] | {"compute": read_json(COMPUTE)}
        sections = {
            name: TypeAdapter(Params.model_fields[name].rebuild_annotation()).validate_python(value)
            for name, value in given.items()
        }
        parsed = {name: recipes.parse(value, name) for name, value in content["recipes"]}
        params = Params.model_construct(**sections)
        return cls(params, parsed, fingerprint.digest(content), content.get("needs", {}))


def write_plans(params: Params, unwatched: dict[str, str | None]) -> None:
    """`unwatched` is the state of the inputs that DVC doesn't watch, by stage."""
    resolved = {name: recipes.resolve(params, name) for name in params.recipes}
    chosen = {name: resolved[name] for name in params.models}
    values = params.model_dump(mode="json")
    write_json(COMPUTE, values["compute"])
    for stage, sections in SECTIONS.items():
        for name in chosen if stage in PER_RECIPE else [None]:
            used = {name: chosen[name]} if name else chosen if stage in WITH_RECIPES else {}
            used = {stage: resolved[stage]} if stage == "transfer" else used  # which it studies
            used = {key: _as_seen_by(stage, recipe) for key, recipe in used.items()}
            modules = {module for recipe in used.values() for module in modules_of(recipe)}
            content: dict[str, Any] = {
                "params": {section: values[section] for section in sections},
                "recipes": [[key, recipe.to_dict()] for key, recipe in used.items()],
                "code": fingerprint.code(f"asdcli.stages.{stage}", *modules),
                "inputs": unwatched.get(stage),
            }
            if stage in ("train", "leakage") and any(r.classifier.takes_gpu for r in used.values()):
                content["device"] = params.compute.device  # a GPU rounds differently
            if stage == "validate":
                content["needs"] = recipes.atlases_needed(params)
            starts = [recipe.start_from for recipe in used.values() if recipe.start_from]
            if starts and stage in ("connectivity", "train"):
                content["starts"] = list(map(watching.start_state, starts))
                content["params"] = {"data": values["data"]} | content["params"]  # for its images
            write_json(_path(stage, name), content)
    for stage in PER_RECIPE:
        keep_only(layout.PLAN / stage, {_path(stage, name) for name in chosen})


def modules_of(recipe: Recipe) -> list[str]:
    return [type(part).__module__ for part in (recipe, *recipe.steps, recipe.classifier)]


def _as_seen_by(stage: str, recipe: Recipe) -> Recipe:
    """Without the settings that the stage has no use for, so that changing one doesn't rerun it."""
    if stage not in ("connectivity", "harmonize", "select", "confounds"):
        return recipe
    written: dict[str, Any] = recipe.to_dict() | {"calibration": recipe.inner, "explain": True}
    written["settings"] = recipe.classifier.model_dump(
        include=set(recipe.classifier.graph_settings)
    )
    written["grid"] = {
        key: values
        for key, values in recipe.grid.items()
        if "." in key or key in recipe.classifier.graph_settings
    }
    if stage != "select":
        # `harmonize` and `confounds` go as far as the first step that corrects for the site.
        ends = (n for n, step in enumerate(recipe.steps, start=1) if "site" in step.phenotypes)
        upto = 0 if stage == "connectivity" else next(ends, 0)
        written["steps"] = written["steps"][:upto]
        kept = ["", *(step.name for step in recipe.steps[:upto])]
        written["grid"] = {k: v for k, v in written["grid"].items() if k.rpartition(".")[0] in kept}
    return recipes.parse(written, stage)


def _path(stage: str, recipe: str | None) -> Path:
    return layout.PLAN / (f"{stage}/{recipe}.json" if recipe else f"{stage}.json")
