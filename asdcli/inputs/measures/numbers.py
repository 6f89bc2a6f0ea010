"""A table's text cells as numbers, whichever marks it has for decimals and thousands."""

import re
import unicodedata

import numpy as np
import pandas as pd

from asdcli.arrays import Array
from asdcli.cohort.schema import some
from asdcli.errors import InputError
from asdcli.inputs import cells
from asdcli.inputs.formats import text

EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # as a thousand and more, or as one and a bit
PLAIN = re.compile(r"[-+]?\d*(?P<decimal>[.,])\d*(?:[eE][-+]?\d+)?")
GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}(?P<thousands>[.,'’ ])\d{3}(?:(?P=thousands)\d{3})*"
    r"(?:(?!(?P=thousands))(?P<decimal>[.,])\d*)?"
)
OTHER_MARK = {".": ",", ",": "."}


def numbers_in(table: pd.DataFrame) -> pd.DataFrame:
    """Text cells as numbers, less the columns that hold mostly words."""
    raw = table.to_numpy(object)
    values = pd.to_numeric(raw.ravel(), errors="coerce").astype(float).reshape(raw.shape)
    is_word = ~np.isfinite(values)
    odd = {cell for cell in pd.unique(raw[is_word]) if isinstance(cell, str)}
    odd = {cell for cell in odd if cells.code(cell) not in cells.UNKNOWN}
    is_word[is_word] = [cell in odd for cell in raw[is_word]]
    if any(PLAIN.fullmatch(cell) or GROUPED.fullmatch(cell) for cell in map(_typed, odd)):
        values = _by_the_tables_marks(table)
    else:
        values[is_word] = [_number(_typed(cell)) for cell in raw[is_word]]
    is_word &= np.isnan(values)
    values[~(np.abs(values) < np.finfo(np.float32).max) | np.isin(values, (-999, -9999))] = np.nan
    is_text = is_word.sum(axis=0) > (~np.isnan(values)).sum(axis=0)
    for column in np.flatnonzero(is_word.any(axis=0) & ~is_text):
        words = some(map(text.quoted, dict.fromkeys(raw[is_word[:, column], column])))
        raise InputError(
            f"{text.quoted(table.columns[column])} holds numbers, but also {words} (row "
            f"{table.index[is_word[:, column]][0]}); write a number there, or leave it blank"
        )
    return pd.DataFrame(values, table.index, table.columns).loc[:, ~is_text]


def _by_the_tables_marks(table: pd.DataFrame) -> Array:
    """The cells that can be read only one way say how to read one such as 1,234."""
    places, distinct = pd.factorize(table.to_numpy(object).ravel())
    typed = list(map(_typed, distinct))
    clear = (cell for cell in typed if not EITHER.fullmatch(cell))
    marks = {_marks(cell) for cell in clear}
    decimals = {decimal for decimal, _ in marks} - {""}
    # One stray comma among thicknesses such as 2.512 doesn't make them thousands.
    points_group = decimals == {","} and any(thousands == "." for _, thousands in marks)
    is_clear = {".": points_group or decimals != {","}, ",": len(decimals) == 1}
    values = np.full(len(typed) + 1, np.nan)  # the last is for the cells that are absent
    for at, cell in enumerate(typed):
        if not EITHER.fullmatch(cell):
            values[at] = _number(cell.replace(_marks(cell)[1], ""))
        elif is_clear[mark := cell[-4]]:
            values[at] = _number(cell.replace(mark, "") if decimals == {OTHER_MARK[mark]} else cell)
        else:
            row, column = divmod(int(np.argmax(places == at)), table.shape[1])
            raise InputError(
                f"{text.quoted(table.columns[column])} has {cell} (row {table.index[row]}), which "
                f"may be {cell.replace(mark, '')} or {cell.replace(mark, '.')}; save the table "
                "with a point for every decimal, and no mark for thousands"
            )
    return values[places].reshape(table.shape)


def _marks(cell: str) -> tuple[str, str]:
    """For decimals and for thousands, each '' where the cell doesn't show it."""
    if plain := PLAIN.fullmatch(cell):
        return plain["decimal"] * any(map(str.isdigit, cell)), ""
    if found := GROUPED.fullmatch(cell):
        return found["decimal"] or OTHER_MARK.get(found["thousands"], ""), found["thousands"]
    return "", ""


def _typed(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return cell.lstrip("'")


def _number(cell: str) -> float:
    try:
        return float(text.plain_number(cell))
    except ValueError:
        return np.nan
