"""One file of measures, as numbers under the ids that it gives."""

import re
from pathlib import Path

import pandas as pd

from asdcli.errors import InputError
from asdcli.inputs import cells
from asdcli.inputs.columns import COLUMNS
from asdcli.inputs.formats import text
from asdcli.inputs.formats.sheets import column_key, read_under_header
from asdcli.inputs.measures import freesurfer
from asdcli.inputs.measures.numbers import numbers_in
from asdcli.inputs.phenotypes import of_session

IDS = [*COLUMNS["subject"].split(), "fileid", "subjectname", "subjectcode", "bidsname"]
SESSIONS = COLUMNS["session"].split()
# These belong in the participants table, where a recipe has to ask for them. A diagnosis in
# numbers is kept, so that the guard against giveaways stops the run and names it.
PHENOTYPES = {
    key
    for name, keys in COLUMNS.items()
    if name not in ("diagnosis", "group")
    for key in keys.split()
}
# The same by their first or last word, as in AgeAtMRI and scan_date.
PHENOTYPE_WORDS = re.compile(
    r"^(age|sex|gender|site|scanner|batch|handedness|date|dob|([fvp]|fs)?iq)\b|\b(id|date)$"
)
ROW_NUMBERS = ("", "unnamed0", "index", "x")  # as pandas and R save them


def read_table(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """Ids by measures, with NaN for a gap, and the columns that are no measures."""
    with text.naming(path):
        sheet = read_under_header(path, _fit_as_header, "subject", None)
        header: list[str] = sheet.attrs["header"]
        keys, at = list(map(column_key, header)), _place_of_ids(header)
        assert at is not None
        corner = freesurfer.CORNER.fullmatch(header[at])
        if not header[at]:
            _require_ids(sheet[at].tolist(), header[1:])
        ids = sheet[at].map(cells.clean_name)
        if sessions := [keys.index(key) for key in SESSIONS if key in keys]:
            stated = sheet[sessions[0]].map(cells.clean_name)
            ids = pd.Series([i and of_session(i, s) for i, s in zip(ids, stated, strict=True)])
        others = [place for place, key in enumerate(keys) if place != at and key not in ROW_NUMBERS]
        places = [place for place in others if not _is_phenotype(header[place])]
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


def words_in(column: str) -> str:
    """In lower case and with spaces: 'AgeAtMRI_2' is 'age at mri 2'."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+", column)).lower()


def _is_phenotype(column: str) -> bool:
    is_named = column_key(column) in PHENOTYPES or column_key(column) in IDS
    return is_named or bool(PHENOTYPE_WORDS.search(words_in(column)))


def _place_of_ids(row: list[str]) -> int | None:
    """Ids are under FreeSurfer's label, or in a column that is named for them, or first."""
    keys = list(map(column_key, row))
    labelled = (place for place, cell in enumerate(row) if freesurfer.CORNER.fullmatch(cell))
    if (first := next(labelled, None)) is not None and not any(row[:first]):
        return first
    named = (keys.index(key) for key in IDS if key in keys)
    if (place := next(named, first if next(labelled, None) is None else None)) is not None:
        return place
    is_name = (any(map(str.isalpha, c)) and c.lower() not in cells.UNKNOWN for c in row[1:])
    return 0 if not row[0] and all(is_name) else None


def _require_ids(first: list[str], names: list[str]) -> None:
    """A first column with no name may count the rows, which would give them to subjects 1, 2, 3."""
    if first == names:
        raise InputError("it is a matrix of regions; narrow the pattern to the tables of measures")
    if any(first == list(map(str, range(start, start + len(first)))) for start in (0, 1)):
        raise InputError(
            "its first column has no name, and only counts the rows. Name the column of ids "
            "`subject`; or, if this is a scan, narrow the pattern to the tables of measures"
        )


def _fit_as_header(row: list[str]) -> int:
    if len(row) < 2 or (place := _place_of_ids(row)) is None:
        return 0
    return 1 + len(row) * bool(row[place])
