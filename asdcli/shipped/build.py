"""The shipped bundle: the pipeline's `portable` recipe on ABIDE I. No setting is the user's."""

import importlib
from dataclasses import replace
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

from asdcli._util import layout
from asdcli.bundle.contents import Bundle
from asdcli.bundle.load import load
from asdcli.cohort.scans import ScanStore
from asdcli.connectivity.views import View, edges
from asdcli.fitting.project import Project
from asdcli.project.planning import Plan
from asdcli.shipped import measure
from asdcli.shipped.example import example
from asdcli.stages import plan

RECIPE = "portable"
ABIDE = {"source": "abide1", "atlases": {"cc200": None, "ho": None}}
STAGES = ("ingest", "validate", "connectivity", "split", "harmonize", "select", "train")


def build(data: dict[str, Any]) -> tuple[Bundle, dict[str, Any], pd.DataFrame]:
    """The bundle, its measurements and the example scan. The working folder must be empty."""
    _run(STAGES, data=data)
    bundle = load(layout.MODELS / RECIPE)
    unseen_sites = {"split": {"scheme": "site"}, "train": {"final_fit": False}}
    trained = _run(STAGES[STAGES.index("split") :], data=data, **unseen_sites)
    project, seed = Project.open(), trained.params.seed
    unseen = measure.held_out(project, *trained.only_recipe)
    scores = measure.scores(unseen, project)
    pairs = zip(bundle.models, scores.values(), strict=True)
    models = tuple(replace(model, scores=(*model.scores, score)) for model, score in pairs)
    bundle, table = replace(bundle, models=models), project.cohort.table
    measurements = {
        "institutions": len(project.folds.outer),
        "female": int((table["sex"] == "female").sum()),
        "preprocessing": measure.preprocessing(unseen),
        "checks": measure.verdicts(bundle, table, seed),
    }
    atlas = next(iter(bundle.atlases.values()))
    scans, view = ScanStore(layout.SCANS, atlas.name), View(atlas.name, "pearson")
    return (
        bundle,
        measurements,
        example([edges(scans[at], view) for at in table["scan"]], atlas, seed),
    )


def _run(stages: tuple[str, ...], **settings: Any) -> Plan:
    """Run these stages as `dvc repro` would, and return the last one's plan."""
    YAML().dump({"models": [RECIPE]} | settings, layout.PARAMS)
    plan.run()
    for stage in stages:
        own = Plan.load(stage, RECIPE if stage == "train" else None)
        importlib.import_module(f"asdcli.stages.{stage}").run(own)
    return own
