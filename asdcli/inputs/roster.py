"""What a source hands over: its rows and their files, before any scan is read."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

EXCLUDED_COLUMNS = ["subject", "site", "reason", "detail"]
NO_SCAN = "no scan"


@dataclass(frozen=True, eq=False)
class Roster:
    description: str
    table_name: str
    table: pd.DataFrame  # cleaned text by row number; only rows that have a file
    files: dict[str, dict[int, Path]]  # by atlas, then by row
    excluded: pd.DataFrame
    faults: list[str]  # about files; each bars training


def exclusions(rows: pd.DataFrame, reason: str, detail: object) -> pd.DataFrame:
    return rows[["subject", "site"]].assign(reason=reason, detail=detail).astype(object)
