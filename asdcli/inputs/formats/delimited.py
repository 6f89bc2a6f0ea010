"""Numbers as text, with their header and their index column set apart."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from asdcli.arrays import Array
from asdcli.errors import InputError
from asdcli.inputs.formats import roistats, text
from asdcli.inputs.formats.base import Grid
from asdcli.inputs.formats.text import Line

SUFFIXES = (".1d", ".csv", ".tsv", ".txt", ".dat")
MAX_LINES = 3 * text.MAX_TIME_POINTS  # room for blank lines
COMMENT = re.compile(r" *#(?![A-Z/0]+[!?]|N/A)")  # but not a spreadsheet's #DIV/0!
BLANK = ' \t,;|"\x1a'
SHORTEST_AXIS = 8  # fewer values could rise by chance


def read(path: Path) -> Grid:
    content = text.read_text(path)
    if content.count("\n" if "\n" in content else "\r") > MAX_LINES:
        raise InputError(
            f"it has too many lines; the limit is {text.MAX_TIME_POINTS:,} time points"
        )
    every = list(enumerate(content.splitlines(), 1))
    lines = [line for line in every if line[1].lstrip(BLANK)]
    if not lines:
        raise InputError("the file is empty")
    table = roistats.table(lines, path)
    blank = [line for line in every if line[1] and not line[1].lstrip(BLANK)]
    grid = _parse(lines, blank) if table is None else roistats.means(_parse(table, []))
    if _ends_inside_a_number(content):
        raise InputError(f"the file is cut short: line {lines[-1][0]} ends inside a number")
    return grid


def _ends_inside_a_number(content: str) -> bool:
    """With no line break at the end, whether the last number is shorter than its neighbours."""
    if not content[-1].isdigit() and content[-1] != ".":
        return False
    numbers = re.findall(r"(\d+)(\.\d*(?:[eE][-+]?\d+)?)?", content[-4000:])[1:]
    others = {
        len(fraction) for whole, fraction in numbers[:-1] if fraction and whole + fraction != "0.0"
    }
    if len(numbers) < 50 or not others:
        return False
    whole, fraction = numbers[-1]
    if len(others) == 1 and all(fraction for _, fraction in numbers[:-1]):  # a fixed format
        return len(fraction) < min(others) and whole + fraction != "0.0"
    is_round = whole + fraction in ("0", "1", "0.0", "1.0")  # an empty region, or a diagonal
    return len(fraction) < min(others) - 1 and not is_round and any(f for _, f in numbers[-4:-1])


def _parse(lines: list[Line], blank: list[Line]) -> Grid:
    typical = lines[len(lines) // 2][1]
    separator = _separator(typical)
    width = len(_cells(typical, separator))
    while lines and _is_note(lines[0][1], separator, width):
        del lines[0]
    while lines and _is_note(lines[-1][1], separator, width):
        del lines[-1]
    header = None
    while lines and _is_header(first := _cells(lines[0][1], separator), lines[0][1]):
        header = first if len(first) >= width - 1 else header
        del lines[0]
    if not lines:
        raise InputError("it holds no table of numbers; expected time points by regions")
    text.check_shape(len(lines), width)
    try:
        body = [line.replace("n/a", "nan") if "/" in line else line for _, line in lines]
        values, index = np.loadtxt(body, delimiter=separator, comments=None, ndmin=2), None
    except ValueError:
        values, index = _parse_cells(lines, separator)
    grid = _split_numeric_axes(_with_header(values, header, index))
    ends_blank = all(line.rstrip(' "').endswith(separator or " ") for _, line in lines)
    empty = [number for number, line in blank if separator and line.count(separator) >= width - 1]
    values = _with_empty_rows(grid, [number for number, _ in lines], empty)
    return replace(grid, values=values, ends_blank=ends_blank and grid.columns is None)


def _with_empty_rows(grid: Grid, filled: list[int], empty: list[int]) -> Array:
    """pandas writes a censored volume as separators alone, and it keeps its place in time.

    In a matrix, or where rows have names, such a line is only a spacer.
    """
    height, width = grid.values.shape
    if not empty or grid.rows is not None or height == width:
        return grid.values
    places = np.searchsorted(filled[-height:], empty)
    return np.insert(grid.values, places[(places > 0) & (places < height)], np.nan, axis=0)


def _separator(line: str) -> str | None:
    """None stands for runs of spaces."""
    line = re.sub(r'"[^"]*"', "x", line)
    found = next((separator for separator in text.SEPARATORS if separator in line), None)
    has_decimal_commas = found == "," and len(re.findall(r"\d +[-+\d]", line[:200])) > 1
    return None if has_decimal_commas else found


def _cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        line = " ".join(line.split(maxsplit=MAX_LINES + 1))
    if line.count(separator or " ") > MAX_LINES:
        raise InputError(f"it has too many columns; the limit is {text.MAX_REGIONS:,} regions")
    if '"' not in line:
        return list(map(str.strip, line.split(separator or " ")))
    try:
        cells = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
    except csv.Error:
        raise InputError("it holds no table of numbers; expected time points by regions") from None
    return [cell.strip() for cell in cells]


def _number(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        if cell.lower() in text.MISSING:
            return np.nan
    try:
        return float(text.plain_number(cell))
    except ValueError:
        return None


def _is_note(line: str, separator: str | None, width: int) -> bool:
    """A title above the table or a remark below it: words, in far fewer cells than a row has."""
    filled = [cell for cell in _cells(line, separator) if cell]
    words = (re.search(r"[^\W\d_]{2}|^#", cell) and _number(cell) is None for cell in filled)
    return len(filled) <= width / 2 and any(words)


def _is_header(cells: list[str], line: str) -> bool:
    sample = cells[1 :: 1 + len(cells) // 32]
    return bool(COMMENT.match(line)) or list(map(_number, sample)).count(None) > len(sample) / 2


def _parse_cells(lines: list[Line], separator: str | None) -> tuple[Array, list[str] | None]:
    """The slow way, for missing values, quotes, decimal commas, row names, and naming a fault."""
    width = len(_cells(lines[len(lines) // 2][1], separator))
    rows: list[Array] = []
    first_cells = []
    for number, line in lines:
        if COMMENT.match(line) and len(_cells(line, separator)) != width:
            continue
        cells = _cells(line, separator)
        if len(cells) == width - 1 and not rows and all(map(str.isdigit, cells)):
            cells = ["", *cells]  # R writes no cell above the row names
        if len(cells) < width or any(cells[width:]):
            cause = "the file is cut short" if number == lines[-1][0] else "a row is ragged"
            raise InputError(f"{cause}: line {number} has {len(cells)} values, not {width}")
        row = [_number(cell) for cell in cells[:width]]
        if None in row[1:]:
            place = row.index(None, 1)
            found = text.quoted(cells[place])
            raise InputError(f"line {number}, column {place + 1}: {found} is not a number")
        rows.append(np.array(row, float))
        first_cells.append((number, cells[0], row[0] is None))
    values = np.array(rows)
    words = [(number, cell) for number, cell, is_word in first_cells if is_word]
    if len(words) > len(rows) / 2:
        return values[:, 1:], [cell for _, cell, _ in first_cells]
    if words and not (len(words) == 1 and words[0][0] == lines[0][0] and _is_axis(values, 1)):
        raise InputError(
            f"line {words[0][0]}, column 1: {text.quoted(words[0][1])} is not a number"
        )
    return values, None


def _with_header(values: Array, header: list[str] | None, index: list[str] | None) -> Grid:
    if header is None:
        return Grid(values, None, index)
    if header[0] == "#":
        header = header[1:]
    if index is not None and len(header) > values.shape[1]:
        header = header[1:]
    header = header[: values.shape[1]] + [cell for cell in header[values.shape[1] :] if cell]
    if len(header) == values.shape[1] - 1:
        header = ["", *header] if _is_axis(values.T, 0) else [*header, ""]
    if len(header) != values.shape[1]:
        raise InputError(f"its header has {len(header)} names for {values.shape[1]} columns")
    return Grid(values, header, index)


def _is_axis(values: Array, skip: int) -> bool:
    """Whether the first row, from column `skip` on, counts or labels and is no signal."""
    line, rest = values[0, skip:], values[1:, skip:]
    line = line[: np.flatnonzero(~np.isnan(line)).max(initial=-1) + 1]  # less any padding
    if len(line) < 2 or not np.isfinite(line).all() or line.min() < 0:
        return False
    if len(line) >= SHORTEST_AXIS and (np.diff(line) > 0).all():
        return True
    if (line != line.round()).any() or len(set(line)) < len(line):
        return False
    rest = rest[np.isfinite(rest)][: 3 * len(line)]
    return bool((rest != rest.round()).any())


def _split_numeric_axes(grid: Grid) -> Grid:
    values, columns, rows = grid.values, grid.columns, grid.rows
    if columns is None and values.size and _is_axis(values, 1):
        values, columns, rows = values[1:], _as_labels(values[0]), rows and rows[1:]
    if columns is not None:  # a separator at the start or end of each line makes no region
        kept = np.fromiter(map(bool, columns), bool) | ~np.isnan(values).all(axis=0)
        values, columns = (
            values[:, kept],
            [c for c, keep in zip(columns, kept, strict=True) if keep],
        )
    if rows is None and values.size and _is_axis(values.T, 0):
        values, rows, columns = values[:, 1:], _as_labels(values[:, 0]), columns and columns[1:]
    return Grid(values, columns, rows)


def _as_labels(numbers: Array) -> list[str]:
    return ["" if np.isnan(number) else f"{number:.10g}" for number in numbers]
