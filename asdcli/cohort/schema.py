"""What a table of subjects may hold, once its cells are cleaned to text in our own words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from asdcli.cohort.table import CATEGORIES, NUMBERS
from asdcli.params import Classes

RANGES = {
    "age": (0, 120, "years"),
    "fiq": (10, 250, "IQ points"),
    "viq": (10, 250, "IQ points"),
    "piq": (10, 250, "IQ points"),
    "motion": (0, 20, "mm"),
    "tr": (0.05, 10, "seconds"),
}
CODED = ("diagnosis", "sex")  # `data.coding` says what their numbers mean
SHOWN_FAULTS = 30
SHOWN_NAMES = 8


@dataclass(frozen=True)
class Fault:
    place: int  # in the table's index
    row: int  # as a spreadsheet numbers it
    column: str
    reason: str

    def __str__(self) -> str:
        return f"row {self.row}, {self.column}: {self.reason}"


def checked(
    table: pd.DataFrame, classes: Classes, to_train: bool = False
) -> tuple[pd.DataFrame, list[Fault]]:
    """The table with numbers as floats and NaN in place of each bad cell, and those faults."""
    import pandera.pandas as pa  # slow to import, and loose files have no table

    rules = {name: pa.Check.isin(choices) for name, choices in CATEGORIES.items()}
    rules |= {name: pa.Check.in_range(low, high) for name, (low, high, _) in RANGES.items()}
    columns = {name: pa.Column(checks=rule, nullable=True) for name, rule in rules.items()}
    columns["key"] = pa.Column(unique=True, report_duplicates="all")
    columns["site"] = pa.Column(nullable=not to_train or bool(table["site"].isna().all()))
    # Coercion would hide a column's range errors behind one word, so a word is out of range.
    numbers = table[list(NUMBERS)].apply(pd.to_numeric, errors="coerce").astype(float)
    typed = table.assign(**numbers.mask(numbers.isna() & table[list(NUMBERS)].notna(), np.inf))
    try:
        pa.DataFrameSchema(columns).validate(typed, lazy=True)
    except pa.errors.SchemaErrors as errors:
        failures = errors.failure_cases
        cells = sorted(set(zip(failures["index"].astype(int), failures["column"], strict=True)))
        for place, column in (cell for cell in cells if cell[1] in rules):
            typed.at[place, column] = np.nan
        groups = _other_groups(table["diagnosis"], classes)
        return typed, [_explained(table, *cell, classes, groups) for cell in cells]
    return typed, []


def fault_in(column: str, cell: str) -> str | None:
    """What is wrong with one value from an option or a sidecar, if anything."""
    if column in RANGES:
        is_valid = RANGES[column][0] <= pd.to_numeric(cell, errors="coerce") <= RANGES[column][1]
    else:
        is_valid = cell in CATEGORIES.get(column, [cell])
    return None if is_valid else f"{column}: {_expected(column, cell, CATEGORIES.get(column, ()))}"


def _expected(column: str, cell: str, choices: Sequence[str]) -> str:
    if column in RANGES:
        low, high, unit = RANGES[column]
        return f"expected a number from {low:g} to {high:g} ({unit}), not {cell[:40]!r}"
    return f"expected {', '.join(choices[:-1])} or {choices[-1]}, not {cell[:40]!r}"


def _other_groups(diagnoses: pd.Series, classes: Classes) -> str:
    """One reason for all the words that are neither class, with a contrast that the table has."""
    counts = diagnoses.value_counts()
    others = [c for c in counts.index if c not in CATEGORIES["diagnosis"] and _is_word(c)]
    spare = (word[:40] for word in others)
    case, control = (
        word if side in counts else next(spare, word) for side, word in classes.model_dump().items()
    )
    return (
        f"expected {classes.case} or {classes.control}, not {some(repr(w[:40]) for w in others)}; "
        "if that is another group, state under `data` in params.yaml which two to compare, and "
        f"the rest are left out: classes: {{case: {case}, control: {control}}}"
    )


def _is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell))


def _explained(
    table: pd.DataFrame, place: int, column: str, classes: Classes, groups: str
) -> Fault:
    row, subject, cell = (table.at[place, name] for name in ("row", "subject", column))
    if column == "site":
        return Fault(place, row, column, "it is empty, though other rows name their site")
    if column == "key":
        reason = "it is empty" if pd.isna(subject) else f"duplicate id {subject[:40]!r}"
        remedy = "each row needs an id of its own, or a `session` column that tells them apart"
        return Fault(place, row, "subject", f"{reason}; {remedy}")
    if column == "diagnosis" and _is_word(cell):
        return Fault(place, row, column, groups)
    choices = (
        (classes.case, classes.control) if column == "diagnosis" else CATEGORIES.get(column, ())
    )
    reason = _expected(column, cell, choices)
    if column in CODED:
        example = ", ".join(f"{choice}: ..." for choice in choices[:2])
        reason += f"; write the word, or set data.coding.{column} to {{{example}}} in params.yaml"
    return Fault(place, row, column, reason)


def by_cause(faults: Iterable[Fault]) -> list[str]:
    """A line for all the rows that share a fault."""
    alike: dict[tuple[str, str], dict[int, None]] = defaultdict(dict)
    for fault in faults:
        alike[fault.column, fault.reason][fault.row] = None
    return [
        f"row{'s' * (len(rows) > 1)} {some(rows)}, {column}: {reason}"
        for (column, reason), rows in alike.items()
    ]


def some(names: Iterable[object]) -> str:
    every = list(map(str, names))
    more = f" and {len(every) - SHOWN_NAMES:,} more" if len(every) > SHOWN_NAMES else ""
    return ", ".join(every[:SHOWN_NAMES]) + more


def listed(faults: Iterable[Any]) -> str:
    lines = ["\n  " + str(fault).replace("\n", "\n  ") for fault in faults]
    more = f"\n  and {len(lines) - SHOWN_FAULTS:,} more" if len(lines) > SHOWN_FAULTS else ""
    return "".join(lines[:SHOWN_FAULTS]) + more
