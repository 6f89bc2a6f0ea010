"""What a study is."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from asdcli.params import Params
from asdcli.report import words
from asdcli.report.page import Section, Table
from asdcli.report.run import Run

Settings = dict[str, Any]

# The user's own values of these would make a study something else.
FIXED: Settings = {
    "split": {"scheme": "kfold", "folds": 5, "repeats": 1, "test_share": 0.2, "inner_folds": 3},
    "harmonize": {"fit_on": "all", "covariates": ["age"]},
    "select": {"keep": 2500, "step": 0.1, "C": 1.0},
    "train": {"final_fit": False, "permutations": 0},
    "evaluate": {"learning_curve": False},
    "explain": {"shuffles": 3, "network_shuffles": 1, "network_edges": False},
}


@dataclass(frozen=True)
class Study:
    title: str
    minutes: float  # roughly, for ABIDE I on two free cores
    runs: dict[str, Settings]  # changes to the user's parameters; the first run leads the report
    sections: Callable[[dict[str, Run]], list[Section]]
    stages: Settings = field(default_factory=dict)  # beyond those of `dvc.yaml`
    needs_folder: bool = False
    further_runs: Callable[[Params], dict[str, Settings]] = lambda own: {}  # where there is data


def scores(run: Run, models: list[str], metrics: tuple[str, ...]) -> pd.DataFrame:
    """A row per model, with each metric and its interval."""
    table = pd.DataFrame({"model": models})
    for metric in metrics:
        found = run.evidence.scores(metric).loc[models]
        for column, suffix in (("value", ""), ("low", "_low"), ("high", "_high")):
            table[metric + suffix] = found[column].to_numpy()
    return table


def table_of(name: str, caption: str, data: pd.DataFrame) -> Table:
    """In the page, a value's interval and its published counterpart go under it."""
    shown, folded = {}, set()
    for column in data.columns:
        if column in folded:
            continue
        cells = data[column]
        if f"{column}_low" in data:
            estimates = with_interval(data, column)
            cells = words.estimates(estimates, form="+.3f" if column.endswith("_gain") else "")
        if f"published_{column}" in data:
            theirs = data[f"published_{column}"].map(" · paper {:.3f}".format, na_action="ignore")
            cells = cells + theirs.astype(object).where(theirs.notna(), "")
        folded |= {f"{column}_low", f"{column}_high", f"published_{column}"}
        heading = words.METRIC_NAMES.get(column, column.replace("_", " ").capitalize())
        shown[re.sub(r"(?i)\b(auc|sd)\b", lambda found: found[0].upper(), heading)] = cells
    return Table(name, caption, data, pd.DataFrame(shown))


def with_interval(table: pd.DataFrame, column: str) -> pd.DataFrame:
    parts = table[[column, f"{column}_low", f"{column}_high"]]
    return parts.set_axis(["value", "low", "high"], axis=1)
