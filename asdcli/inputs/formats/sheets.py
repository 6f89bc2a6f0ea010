"""A table as people save it, in CSV, TSV or Excel, as text cells under its header."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from asdcli.errors import InputError
from asdcli.inputs.formats import text

SUFFIXES = (".csv", ".tsv", ".xlsx", ".txt")
MAX_ROWS = 50_000
MAX_COLUMNS = 20_000
HEADER_WITHIN = 50  # rows from the top
UNITS = r"[(\[](?:y|yrs?|years?|mm|s|sec|seconds|m/f)[)\]]"

Rows = Iterator[list[str]]


def column_key(name: str) -> str:
    """What spellings of a column's name share: 'Age (years)' and ' AGE' are both 'age'."""
    return re.sub(UNITS + r"|[\W_]", "", name.casefold())


def read_sheet(path: Path, anchors: Collection[str], wanted: Collection[str]) -> pd.DataFrame:
    """The `wanted` columns, named by `column_key` and indexed by row number as a spreadsheet shows.

    The header is the row near the top that holds one of `anchors` and the most of `wanted`. All of
    it is in `attrs["header"]`.
    """

    def fit(cells: list[str]) -> int:
        keys = {column_key(cell) for cell in cells}
        return len(keys & set(wanted)) if keys & set(anchors) else 0

    return read_under_header(path, fit, next(iter(anchors)), wanted)


def read_under_header(
    path: Path, fit: Callable[[list[str]], int], expected: str, wanted: Collection[str] | None
) -> pd.DataFrame:
    """The same, under the row with the highest `fit`. With no `wanted`, all columns by position."""
    text.check_file(path)
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".sav"):
        raise InputError(f"{path.suffix} files are not read; save it as .xlsx or .csv")
    is_excel = path.suffix.lower() in (".xlsx", ".xlsm")
    best, best_score, top_row = None, 0, ""
    for rows in _excel_sheets(path) if is_excel else _separated(text.read_text(path)):
        top = list(islice(rows, HEADER_WITHIN))
        for place, cells in enumerate(top):
            top_row = top_row or ", ".join(filter(None, cells))
            if (score := fit(cells)) > best_score:
                best, best_score = (place + 1, cells, top[place + 1 :], rows), score
    if best is None:
        raise InputError(f"it has no `{expected}` column; it starts with {text.quoted(top_row)}")
    number, header, first_rows, other_rows = best
    body = enumerate((row for part in (first_rows, other_rows) for row in part), number + 1)
    return _frame(header, body, wanted, ragged_is_fine=is_excel)


def _frame(
    header: list[str],
    body: Iterable[tuple[int, list[str]]],
    wanted: Collection[str] | None,
    ragged_is_fine: bool,
) -> pd.DataFrame:
    keys = [column_key(name) for name in header]
    places = [place for place, key in enumerate(keys) if wanted is None or key in wanted]
    for place in places if wanted else ():
        if keys.count(keys[place]) > 1:
            raise InputError(f"it has two columns named {text.quoted(header[place])}")
    rows: dict[int, list[str]] = {}
    for number, cells in body:
        if cells == header or not any(cells) or cells[0].startswith("# "):
            continue
        if len(rows) == MAX_ROWS:
            raise InputError(f"it has more than {MAX_ROWS:,} rows, which is the limit")
        if any(cells[len(header) :]) and not ragged_is_fine:
            raise InputError(
                f"row {number} has {len(cells)} cells under a header of {len(header)}; a cell "
                "that holds the separator needs quotes around it"
            )
        rows[number] = [cells[place] if place < len(cells) else "" for place in places]
    columns = [keys[place] for place in places] if wanted else places
    frame = pd.DataFrame(list(rows.values()), list(rows), columns, dtype=object)
    frame.attrs["header"] = header
    return frame


def _tidy(cell: object) -> str:
    if isinstance(cell, str) and cell.isprintable() and " " not in cell:  # most, and this is quick
        return cell
    words = "" if cell is None else str(cell).translate({0x200B: "", 0xFEFF: "", 0x1A: ""})
    return " ".join(words.split())


def _separated(content: str) -> Iterator[Rows]:
    """The text's rows, once for each separator that it might use."""
    for separator in [mark for mark in text.SEPARATORS if mark in content] or [",", " "]:
        yield _split(content, separator)


def _split(content: str, separator: str) -> Rows:
    rows = csv.reader(_lines(content, separator), delimiter=separator, skipinitialspace=True)
    line = 0
    try:
        for cells in rows:
            if rows.line_num > line + 1 and _swallows_rows(cells, separator):
                raise InputError(f"line {line + 1}: a quote is left open")
            line = rows.line_num
            yield [_tidy(cell) if cell else cell for cell in cells]
    except csv.Error as error:
        raise InputError(f"line {rows.line_num}: {error}; is a quote left open?") from None


def _lines(content: str, separator: str) -> Iterator[str]:
    for line in re.finditer(r"[^\r\n]*(?:\r*\n|\r|\Z)", content):
        if content.count(separator, *line.span()) >= MAX_COLUMNS:
            raise InputError(f"it has more than {MAX_COLUMNS:,} columns, which is the limit")
        yield line[0]


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """A cell may hold a line break, but not one followed by what looks like a whole row."""
    later_lines = (line for cell in cells for line in cell.splitlines()[1:])
    return any(line.count(separator) >= max(len(cells) - 1, 1) for line in later_lines)


def _excel_sheets(path: Path) -> Iterator[Rows]:
    import openpyxl

    with _reading_excel():
        with zipfile.ZipFile(path) as archive:
            text.check_size(sum(entry.file_size for entry in archive.infolist()))
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    return map(_excel_rows, sorted(book.worksheets, key=lambda s: s.sheet_state != "visible"))


def _excel_rows(sheet: Any) -> Rows:
    """Parsed as they are asked for, so that other sheets and rows past the limit cost nothing."""
    sheet.reset_dimensions()  # the recorded ones are often wrong
    rows = sheet.iter_rows(values_only=True)
    while True:
        with _reading_excel():
            batch = [list(map(_tidy, row)) for row in islice(rows, HEADER_WITHIN)]
        if not batch:
            return
        yield from batch


@contextmanager
def _reading_excel() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and other parts not read
            yield
    except InputError:
        raise
    except Exception as error:  # openpyxl has no one exception for a damaged file
        raise InputError(f"it is not a whole Excel workbook ({error})") from None
