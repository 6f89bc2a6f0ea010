"""Subjects to score, from loose files, a folder or a table. One's fault never stops the others."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asdcli.atlases.atlas import Atlas
from asdcli.atlases.spellings import atlas_in
from asdcli.cohort import schema
from asdcli.cohort.scans import Scan
from asdcli.errors import InputError
from asdcli.inputs import folders
from asdcli.inputs.folders import Files, Found
from asdcli.inputs.formats import sheets
from asdcli.inputs.names import id_key, subject_in
from asdcli.inputs.phenotypes import ANY_ATLAS, COLUMNS, Coding, clean_cell
from asdcli.inputs.series import detect_scan, read_scan
from asdcli.params import Data

PEEK_BYTES = 2**14


@dataclass(frozen=True, eq=False)
class Subject:
    id: str
    files: Files
    phenotypes: dict[str, Any]  # those of `phenotypes.COLUMNS` that are known: words and floats
    faults: list[str] = field(default_factory=list)  # each bars reading its scans
    bad_cells: dict[str, str] = field(default_factory=dict)  # what is wrong, by column

    def scans(self, atlases: Sequence[Atlas]) -> dict[str, Scan]:
        """Its scans by atlas name. Raises InputError for `faults`, and for a bad file."""
        if self.faults:
            raise InputError("; ".join(self.faults))
        known = {atlas.name: atlas for atlas in atlases}
        usable = {name: paths for name, paths in self.files.items() if name in (*known, ANY_ATLAS)}
        scans = {}
        for name, paths in (usable or self.files).items():
            for path in paths if name == ANY_ATLAS else [folders.only_file(paths)]:
                if name in known:
                    atlas, scan = known[name], read_scan(path, known[name])
                else:
                    atlas, scan = detect_scan(path, atlases)
                if atlas.name in scans:
                    folders.only_file([path for paths in usable.values() for path in paths])
                scans[atlas.name] = scan
        return {name: scans[name] for name in known if name in scans}


def find_subjects(paths: Sequence[Path], atlases: Sequence[str], data: Data) -> list[Subject]:
    """The subjects in any mix of series files, tables and folders."""
    coding = data.coding.model_dump()
    subjects, loose = [], []
    for path in dict.fromkeys(paths):
        if path.is_dir():
            subjects += from_folder(path, atlases, coding)
        elif is_table(path):
            subjects += from_table(path, atlases, coding)
        else:
            loose.append(path)
    return subjects + from_files(loose, atlases)


def from_folder(folder: Path, atlases: Sequence[str], coding: Coding) -> list[Subject]:
    """A folder's subjects. If it has a table, a file without a row is a subject with a fault."""
    if (table := folders.table_in(folder)) is not None:
        listing = folders.list_table(table, atlases, coding, with_strays=True)
        fault = f"{table.name} has no row for this subject"
        strays = [Subject(s.id, s.files, s.phenotypes, [fault]) for s in _grouped(listing.strays)]
        return _rows(listing) + strays
    found = folders.series_in(folder, atlases)
    if not found:
        raise InputError(f"{folder} holds no series files and no participants.csv")
    return _grouped(found)


def from_table(path: Path, atlases: Sequence[str], coding: Coding) -> list[Subject]:
    return _rows(folders.list_table(path, atlases, coding, with_strays=False))


def from_files(paths: Sequence[Path], atlases: Sequence[str]) -> list[Subject]:
    """Files with one id and different atlases are one subject."""
    found = []
    for path in paths:
        folder = path.absolute().parent.name
        atlas = atlas_in(Path(folder if folder in atlases else "", path.name), atlases)
        found.append(Found(path, subject_in(Path(folder, path.name), atlas), atlas or ANY_ATLAS))
    return _grouped(found)


def clean_phenotypes(given: dict[str, Any]) -> dict[str, Any]:
    """Phenotypes that were typed as options, cleaned and checked as a table's cells are."""
    cells = {k: clean_cell(k, str(v).strip(), {}) for k, v in given.items() if v is not None}
    (phenotypes,), faults = _checked(pd.DataFrame([cells], columns=list(COLUMNS), dtype=object))
    if faults:
        raise InputError("; ".join(fault.without_row for fault in faults))
    return phenotypes


def is_table(path: Path) -> bool:
    """Whether a file's first rows name a subject column, which no series does."""
    if path.suffix.lower() == ".xlsx":
        return True
    if path.suffix.lower() not in sheets.SUFFIXES or not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(PEEK_BYTES).replace(b"\0", b"").decode("ascii", errors="ignore")
    cells = start.translate(dict.fromkeys(b"\t;|\r\n", ",")).split(",")
    names = {sheets.column_key(cell) for cell in cells if not cell[-1:].isdigit()}
    return bool(names & set(COLUMNS["subject"].split()))


def _checked(table: pd.DataFrame) -> tuple[list[dict[str, Any]], list[schema.Fault]]:
    rows = schema.typed(table)[list(COLUMNS)].drop(columns="subject").to_dict("records")
    return [{k: v for k, v in row.items() if pd.notna(v)} for row in rows], schema.bad_cells(table)


def _subjects(table: pd.DataFrame, files: dict[int, Files], numbered: bool) -> list[Subject]:
    faults = defaultdict(list)
    table = table.copy()
    for row in table.index:
        try:
            folders.fill_from_sidecars(table, row, files[row])
        except InputError as error:
            faults[row].append(str(error))
    phenotypes, found = _checked(table)
    bad_cells: dict[int, dict[str, str]] = defaultdict(dict)
    for fault in found:
        bad_cells[fault.row][fault.column] = str(fault) if numbered else fault.without_row
    ids = [f"row {row}" if pd.isna(name) else name for row, name in table["subject"].items()]
    return [
        Subject(name, files[row], known, faults[row], bad_cells[row])
        for row, name, known in zip(table.index, ids, phenotypes, strict=True)
    ]


def _rows(listing: folders.Listing) -> list[Subject]:
    subjects = _subjects(listing.table, listing.files, numbered=True)
    counts = Counter(listing.table["key"].dropna())
    for subject, (row, key) in zip(subjects, listing.table["key"].items(), strict=True):
        if counts[key] > 1:
            subject.faults.append(f"row {row}: duplicate id; each row needs an id of its own")
        if not subject.files:
            subject.faults.append(f"row {row}: no series file has this id in its name")
    return subjects


def _grouped(found: list[Found]) -> list[Subject]:
    by_id = defaultdict(list)
    for file in found:
        by_id[id_key(file.subject)].append(file)
    people = [person for files in by_id.values() for person in _separate_scans(files)]
    table = pd.DataFrame(np.nan, range(len(people)), list(COLUMNS), dtype=object)
    table["subject"] = [name for name, _ in people]
    return _subjects(table, {row: files for row, (_, files) in enumerate(people)}, numbered=False)


def _separate_scans(found: list[Found]) -> list[tuple[str, Files]]:
    """Several runs, or namesakes in different folders, are scored apart under their paths."""
    files = folders.by_atlas(found)
    if all(len(paths) == 1 for paths in files.values()):
        return [(found[0].subject, files)]
    runs = defaultdict(list)
    for file in found:
        runs[folders.run_of(file)].append(file)
    return [(name, folders.by_atlas(run)) for name, run in runs.items()]
