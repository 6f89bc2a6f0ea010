"""What a cohort table's cells may hold, once cleaned to text in our own words.

The rules are plain functions, so that `predict` can apply them without importing pandera.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from asdcli.cohort.table import CATEGORIES, NUMBERS

RANGES = {
    "age": (0, 120, "years"),
    "fiq": (10, 250, "IQ points"),
    "viq": (10, 250, "IQ points"),
    "piq": (10, 250, "IQ points"),
    "motion": (0, 20, "mm"),
    "tr": (0.05, 10, "seconds"),
}
CODED = ("diagnosis", "sex")  # `data.coding` says what their numbers mean
SHOWN_FAULTS = 200
SHOWN_NAMES = 8


@dataclass(frozen=True)
class Fault:
    row: int
    column: str
    reason: str

    def __str__(self) -> str:
        return self.at([self.row])

    def at(self, rows: Sequence[int]) -> str:
        """The message for these rows of a table, which all have this fault."""
        place = f"row{'s' * (len(rows) > 1)} {some(rows)}"
        message = f"{place}, {self.column}: {self.reason}"
        if self.column not in CODED:
            return message
        example = ", ".join(f"{choice}: ..." for choice in CATEGORIES[self.column])
        setting = f"data.coding.{self.column} to {{{example}}}"
        return f"{message}; write the word, or set {setting} in params.yaml"

    @property
    def without_row(self) -> str:
        """The message for a value that came from an option or a sidecar."""
        return f"{self.column}: {self.reason}"


def _rule(column: str) -> Callable[[pd.Series], pd.Series]:
    if column in CATEGORIES:
        return lambda cells: cells.isin(CATEGORIES[column])
    low, high, _ = RANGES[column]
    return lambda cells: pd.to_numeric(cells, errors="coerce").between(low, high)


RULES = {column: _rule(column) for column in (*CATEGORIES, *NUMBERS)}


def _reason(column: str, cell: str) -> str:
    shown = repr(cell[:40])
    if column in RANGES:
        low, high, unit = RANGES[column]
        return f"expected a number from {low:g} to {high:g} ({unit}), not {shown}"
    return f"expected {' or '.join(CATEGORIES[column])}, not {shown}"


def bad_cells(table: pd.DataFrame) -> list[Fault]:
    """Cells that break a rule, in a table that is indexed by row number."""
    return [
        Fault(row, column, _reason(column, cell))
        for column, rule in RULES.items()
        for row, cell in table[column][table[column].notna() & ~rule(table[column])].items()
    ]


def training_faults(table: pd.DataFrame) -> list[str]:
    """Every fault that bars training, once for all the rows that share it.

    `key` holds what the spellings of an id share.
    """
    import pandera.pandas as pa

    columns = {
        name: pa.Column(checks=pa.Check(rule), nullable=True) for name, rule in RULES.items()
    }
    columns["key"] = pa.Column(unique=True, report_duplicates="all")
    columns["site"] = pa.Column(nullable=bool(table["site"].isna().all()))
    try:
        pa.DataFrameSchema(columns).validate(table, lazy=True)
    except pa.errors.SchemaErrors as errors:
        cases = errors.failure_cases
        places = sorted(set(zip(cases["index"].astype(int), cases["column"], strict=True)))
        alike = defaultdict(list)
        for fault in (_explained(table, row, column) for row, column in places):
            alike[fault.column, fault.reason].append(fault)
        return [faults[0].at([fault.row for fault in faults]) for faults in alike.values()]
    return []


def _explained(table: pd.DataFrame, row: int, column: str) -> Fault:
    if column == "site":
        return Fault(row, column, "it is empty, though other rows name their site")
    if column != "key":
        return Fault(row, column, _reason(column, table.at[row, column]))
    subject = table.at[row, "subject"]
    reason = "it is empty" if pd.isna(subject) else f"duplicate id {subject[:40]!r}"
    return Fault(row, "subject", reason + "; each row needs an id of its own")


def typed(table: pd.DataFrame) -> pd.DataFrame:
    """Numbers as floats, and NaN in place of any cell that breaks a rule."""
    valid = {name: table[name].where(rule(table[name])) for name, rule in RULES.items()}
    return table.assign(**valid).astype(dict.fromkeys(NUMBERS, float))


def some(names: Iterable[object]) -> str:
    every = list(map(str, names))
    more = f" and {len(every) - SHOWN_NAMES:,} more" if len(every) > SHOWN_NAMES else ""
    return ", ".join(every[:SHOWN_NAMES]) + more


def listed(faults: Iterable[object]) -> str:
    lines = [f"\n  {fault}" for fault in faults]
    more = f"\n  and {len(lines) - SHOWN_FAULTS:,} more" if len(lines) > SHOWN_FAULTS else ""
    return "".join(lines[:SHOWN_FAULTS]) + more
