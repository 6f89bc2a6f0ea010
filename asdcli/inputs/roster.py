"""What a source hands over: its rows and their files, before any scan is read."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from asdcli.atlases.atlas import Atlas
from asdcli.inputs.companions import Run

EXCLUDED_COLUMNS = ["subject", "site", "reason", "detail"]
EXAMPLE_DATA = "a simulated example study"
# Reasons that code looks for.
OTHER_GROUP, NO_ROW, MISSING_ATLAS = "other group", "no row in the table", "missing atlas"


@dataclass(frozen=True, eq=False)
class Roster:
    description: str
    table_name: str
    table: pd.DataFrame  # as `read_phenotypes` gives it; only rows that have a file or a fault
    runs: dict[str, dict[int, list[Run]]]  # by atlas, then by the table's index
    atlases: dict[str, Atlas | None]  # None: its regions are yet to be read off its series
    excluded: pd.DataFrame
    faults: dict[int, str] = field(default_factory=dict)  # about a row's files; each bars training
    notes: list[str] = field(default_factory=list)  # for the report, so they name no subject
    understood: dict[str, str] = field(default_factory=dict)  # for `check`
    tables: list[Path] = field(default_factory=list)  # every table that was read
    measures: dict[str, list[Path]] = field(default_factory=dict)  # each table's files


def exclusions(rows: pd.DataFrame, reason: object, detail: object) -> pd.DataFrame:
    return rows[["subject", "site"]].assign(reason=reason, detail=detail).astype(object)
