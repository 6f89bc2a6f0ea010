"""One file of measures, as numbers under the ids that it gives."""

from pathlib import Path

import numpy as np
import pandas as pd

from asdcli.cohort.schema import some
from asdcli.errors import InputError
from asdcli.inputs import cells
from asdcli.inputs.columns import COLUMNS
from asdcli.inputs.formats import text
from asdcli.inputs.formats.sheets import column_key, read_under_header
from asdcli.inputs.measures import freesurfer
from asdcli.inputs.phenotypes import of_session

IDS = [*COLUMNS["subject"].split(), "fileid", "subjectname", "subjectcode"]
SESSIONS = COLUMNS["session"].split()
# These belong in the participants table, where a recipe has to ask for them. A diagnosis in
# numbers is kept, so that the guard against giveaways stops the run and names it.
PHENOTYPES = {
    key
    for name, keys in COLUMNS.items()
    if name not in ("diagnosis", "group")
    for key in keys.split()
}
ROW_NUMBERS = ("", "unnamed0", "index", "x")  # as pandas and R save them


def read_table(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """Ids by measures, with NaN for a gap, and the columns that are no measures."""
    with text.naming(path):
        sheet = read_under_header(path, _fit_as_header, "subject", None)
        header: list[str] = sheet.attrs["header"]
        keys, corner = list(map(column_key, header)), freesurfer.CORNER.fullmatch(header[0])
        at = 0 if corner else next((keys.index(key) for key in IDS if key in keys), 0)
        ids = sheet[at].map(cells.clean_name)
        if sessions := [keys.index(key) for key in SESSIONS if key in keys]:
            stated = sheet[sessions[0]].map(cells.clean_name)
            ids = pd.Series([i and of_session(i, s) for i, s in zip(ids, stated, strict=True)])
        others = [place for place, key in enumerate(keys) if place != at and key not in ROW_NUMBERS]
        places = [place for place in others if keys[place] not in PHENOTYPES]
        numbers = numbers_in(sheet[places].set_axis([header[place] for place in places], axis=1))
        if (nameless := ids.isna().to_numpy() & numbers.notna().any(axis=1)).any():
            raise InputError(f"row {numbers.index[nameless][0]} has values and no id")
        if len(twice := numbers.columns[numbers.columns.duplicated()]):
            raise InputError(f"it has two columns named {text.quoted(twice[0])}")
    passed = [header[p] for p in others if header[p] not in numbers and p not in sessions]
    if corner:
        origin = corner["parcellation"] or corner["measure"].lower()
        numbers.columns = [freesurfer.measure_name(name, origin) for name in numbers.columns]
    return numbers.set_axis(ids.to_numpy()).dropna(how="all"), passed


def numbers_in(table: pd.DataFrame) -> pd.DataFrame:
    """Text cells as numbers, less the columns that hold mostly words."""
    raw = table.to_numpy(object)
    values = pd.to_numeric(raw.ravel(), errors="coerce").astype(float).reshape(raw.shape)
    is_word = np.zeros(raw.shape, bool)
    for row, column in np.argwhere(~np.isfinite(values) | np.isin(values, (-999, -9999))):
        cell, values[row, column] = raw[row, column], np.nan
        if isinstance(cell, str) and cells.code(cell) not in cells.UNKNOWN:
            try:
                values[row, column] = float(text.plain_number(cell))
            except ValueError:
                is_word[row, column] = True
    values[~(np.abs(values) < np.finfo(np.float32).max)] = np.nan
    is_text = is_word.sum(axis=0) > (~np.isnan(values)).sum(axis=0)
    for column in np.flatnonzero(is_word.any(axis=0) & ~is_text):
        words = some(map(text.quoted, dict.fromkeys(raw[is_word[:, column], column])))
        raise InputError(
            f"{text.quoted(table.columns[column])} holds numbers, but also {words} (row "
            f"{table.index[is_word[:, column]][0]}); write a number there, or leave it blank"
        )
    return pd.DataFrame(values, table.index, table.columns).loc[:, ~is_text]


def _fit_as_header(row: list[str]) -> int:
    """Ids are in a column that is named for them, or first, under FreeSurfer's label or none."""
    names = [
        cell for cell in row if any(map(str.isalpha, cell)) and cell.lower() not in cells.UNKNOWN
    ]
    if len(row) < 2 or not names:
        return 0
    if freesurfer.CORNER.fullmatch(row[0]) or set(IDS) & set(map(column_key, names)):
        return 1 + len(row)
    return int(not row[0] and len(names) == len(row) - 1)
