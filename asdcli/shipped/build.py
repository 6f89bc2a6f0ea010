"""The shipped bundle: the pipeline's `portable` recipe on ABIDE I. No setting is the user's."""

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
from asdcli.stages.__main__ import run_stage

RECIPE = "portable"
ABIDE = {"source": "abide1", "atlases": {"cc200": None, "ho": None}}
PREPARING = ("ingest", "validate", "connectivity")
FITTING = ("split", "harmonize", "select")


def build(data: dict[str, Any]) -> tuple[Bundle, dict[str, Any], pd.DataFrame]:
    """The bundle, its measurements and the example scan. The working folder must be empty."""
    _train(PREPARING + FITTING, data=data)
    bundle = load(layout.MODELS / RECIPE)
    _train(FITTING, data=data, split={"scheme": "site"}, train={"final_fit": False})
    trained = Plan.load("train", RECIPE)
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
    correlations = [edges(scans[position], view) for position in table["scan"]]
    return bundle, measurements, example(correlations, atlas, seed)


def _train(stages: tuple[str, ...], **settings: Any) -> None:
    """Run these stages and then `train`, as `dvc repro` would."""
    YAML().dump({"models": [RECIPE]} | settings, layout.PARAMS)
    for stage in ("plan", *stages):
        run_stage(stage)
    run_stage("train", RECIPE)
