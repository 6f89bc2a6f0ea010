"""The studies by name. Listing them imports none."""

import importlib
from typing import TYPE_CHECKING

from asdcli.errors import InputError

if TYPE_CHECKING:
    from asdcli.studies.base import Study

# name: its module, the name there, and what it is
STUDIES = {
    "rfe_gnn": ("rfe_gnn", "ABIDE1", "the RFE graph network: ablation, holdout, sweep and t-SNE"),
    "rfe_gnn_abide2": ("rfe_gnn", "ABIDE2", "the same with its ABIDE II settings, on your folder"),
    "ml_vs_dl": ("ml_vs_dl", "STUDY", "classical against deep classifiers, with importance"),
    "leakage": ("leakage", "STUDY", "how much each common shortcut inflates a score"),
    "benchmark": ("benchmark", "STUDY", "our most accurate models, also at unseen institutions"),
    "transfer": ("transfer", "STUDY", "what a small lab gains by starting from the others' model"),
}


def find(name: str) -> Study:
    if name not in STUDIES:
        from asdcli.params import unknown

        raise InputError(unknown("study", name, list(STUDIES)))
    module, attribute, _ = STUDIES[name]
    return getattr(importlib.import_module(f"asdcli.studies.{module}"), attribute)
