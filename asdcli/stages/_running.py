"""Running a stage, and what can be done ahead of it."""

import importlib
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from asdcli import params
from asdcli._util import fingerprint, layout
from asdcli.errors import reported
from asdcli.model import recipes
from asdcli.project import outputs
from asdcli.project.planning import Plan, modules_of


def run_stage(name: str, recipe: str | None = None) -> None:
    stage = importlib.import_module(f"asdcli.stages.{name}")
    if name == "plan":
        stage.run()
    else:
        # People go on working with the last report while a long run is under way.
        outputs.check(outputs.of(["report"]))
        with outputs.recorded(name, recipe):
            stage.run(Plan.load(name, recipe))


def as_command(name: str, recipe: str | None = None) -> None:
    with reported():
        run_stage(name, recipe)


def _import(modules: Iterable[str]) -> None:
    for module in modules:
        with suppress(ImportError):
            importlib.import_module(module)


def _import_for_recipes(networks: bool) -> None:
    settings = params.load(layout.PARAMS)
    for recipe in (recipes.resolve(settings, name) for name in settings.models):
        if networks or not recipe.classifier.is_network:
            _import(fingerprint.imports(*modules_of(recipe)))


def _import_stages(*names: str) -> None:
    for module in (f"asdcli.stages.{name}" for name in names):
        _import([module])
        fingerprint.code(module)  # it is kept, and stages name their files by it


# For the standby process, in the order that a run needs them.
PREPARATIONS = (
    partial(_import_stages, "ingest", "validate", "connectivity", "split", "harmonize", "select"),
    partial(_import_stages, "train", "confounds", "evaluate", "explain"),
    partial(_import, ["pandera.pandas", "scipy.sparse.csgraph", "scipy.stats", "rich.progress"]),
    partial(_import_for_recipes, networks=False),
    partial(_import, ["asdcli.stages.report", "nilearn.plotting"]),
    partial(_import_for_recipes, networks=True),
)
