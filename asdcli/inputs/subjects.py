"""Subjects to score, from loose files, a folder or a table. One's fault never stops the others."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asdcli.atlases.atlas import Atlas
from asdcli.atlases.spellings import without_atlas
from asdcli.cohort import schema
from asdcli.cohort.ids import id_key, person_in
from asdcli.cohort.scans import Scan
from asdcli.cohort.table import CATEGORIES, NUMBERS
from asdcli.errors import InputError
from asdcli.inputs import cells, folders, names
from asdcli.inputs.columns import COLUMNS, covariate_column
from asdcli.inputs.companions import Finder, Run
from asdcli.inputs.formats import grid, sheets
from asdcli.inputs.groups import people_and_groups
from asdcli.inputs.listing import NO_SCAN, Choice, Listing, choose, list_table
from asdcli.inputs.names import ANY_ATLAS, ScanFile
from asdcli.inputs.roster import OTHER_GROUP
from asdcli.inputs.runs import Reading, read_runs
from asdcli.inputs.selection import SeveralVariants
from asdcli.inputs.series import detect_scan, read_scan
from asdcli.params import Data

PEEK_BYTES = 2**14
PHENOTYPES = ("site", "institution", *CATEGORIES, *NUMBERS)


@dataclass(frozen=True, eq=False)
class Subject:
    id: str
    runs: dict[str, list[Run]]  # by atlas
    person: str
    group: str  # the first of the subjects that are one person or family
    phenotypes: dict[str, Any] = field(default_factory=dict)  # the known PHENOTYPES and covariates
    faults: list[str] = field(default_factory=list)  # each bars reading its scans
    bad_cells: dict[str, str] = field(default_factory=dict)  # what is wrong, by column
    left_out: str = ""  # why it is no part of the question, such as `other group`
    notes: list[str] = field(default_factory=list)  # reading adds to them
    stated_atlas: str = ""  # the one that the settings give for a file that names none

    @property
    def paths(self) -> list[Path]:
        return [path for runs in self.runs.values() for run in runs for path in run.files]

    def read(self, atlases: Sequence[Atlas]) -> tuple[dict[str, Scan], dict[str, Any]]:
        """Its scans by atlas, and its phenotypes completed by what the files say.

        Raises InputError for `faults`, and for a bad file.
        """
        if self.faults:
            raise InputError("; ".join(self.faults))
        readings = dict(self._read(name, atlases) for name in self.runs)
        known = dict(self.phenotypes)
        for reading in reversed(readings.values()):
            self.notes.extend(note for note in reading.notes if note not in self.notes)
            tr, scan = reading.tr, reading.scan
            facts = {"tr": tr, "runs": len(reading.parts), "minutes": scan.seconds(tr) / 60}
            facts["motion"] = self.phenotypes.get("motion", reading.motion)
            known |= {name: value for name, value in facts.items() if not np.isnan(value)}
        return {a.name: readings[a.name].scan for a in atlases if a.name in readings}, known

    def _read(self, name: str, atlases: Sequence[Atlas]) -> tuple[str, Reading]:
        by_name = {atlas.name: atlas for atlas in atlases}
        atlas = by_name.get(name)

        def read(path: Path) -> Scan:
            nonlocal atlas
            if atlas is None:
                try:
                    atlas, scan = detect_scan(path, atlases)
                    return scan
                except InputError:
                    if name != ANY_ATLAS or (atlas := by_name.get(self.stated_atlas)) is None:
                        raise
            return read_scan(path, atlas)

        reading = read_runs(self.runs[name], read, self.phenotypes.get("tr", np.nan))
        assert atlas is not None
        return atlas.name, reading


def find_subjects(
    paths: Sequence[Path], atlases: Sequence[str], data: Data, measures: Collection[Path] = ()
) -> list[Subject]:
    """The subjects in any mix of series files, tables and folders. Only `atlases` are wanted.

    `measures` are files among them that hold no scan.
    """
    subjects, loose = [], []
    for path in dict.fromkeys(paths):
        if path in measures:  # as a shell's wildcard brings them
            continue
        if path.is_dir():
            subjects += _in_folder(path, atlases, data, measures)
        elif is_table(path):
            found = list(folders.scans_in(path.parent, atlases, measures))
            subjects += _rows(list_table(path, path.parent, found, atlases, data), data)
        else:
            folder = path.absolute().parent.name
            is_telling = folder in atlases or not names.has_number(path.name, atlases)
            loose.append(names.given(path, folder * is_telling, atlases))
    subjects += _without_table(_less_companions(loose) or loose, atlases, data, is_folder=False)
    stated = next(iter(data.atlases)) if len(data.atlases) == 1 else ""
    return [replace(subject, stated_atlas=stated) for subject in subjects]


def clean_phenotypes(given: dict[str, Any]) -> dict[str, Any]:
    """Phenotypes that were typed as options, cleaned and checked as a table's cells are."""
    known, faults = {}, []
    for name, value in given.items():
        text = "" if value is None else str(value).strip()
        if name in (*CATEGORIES, *NUMBERS):
            cell = cells.clean_value(name, text, cells.words_of(name))
        else:
            cell = cells.clean_name(text, text == "NA")
        if cell is not None and (fault := schema.fault_in(name, cell)):
            faults.append(fault)
        elif cell is not None:
            known[name] = float(cell) if name in NUMBERS else cell
    if faults:
        raise InputError("; ".join(faults))
    return known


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


def _less_companions(files: list[ScanFile]) -> list[ScanFile]:
    """A shell's wildcard brings a scan's tables, sidecars and images along."""
    files = [file for file in files if not names.COMPANION.search(grid.stem(file.path))]
    scanned = {file.subject for file in files if grid.suffix(file.path)}
    return [file for file in files if grid.suffix(file.path) or file.subject not in scanned]


def _in_folder(
    folder: Path, atlases: Sequence[str], data: Data, measures: Collection[Path]
) -> list[Subject]:
    """If it has a table, a file without a row is a subject with a fault."""
    table, found = folders.table_in(folder), list(folders.scans_in(folder, atlases, measures))
    if table is None and not found:
        raise InputError(f"{folder} holds no series files and no participants.csv")
    if table is None:
        return _without_table(found, atlases, data, is_folder=True)
    listing = list_table(table, folder, found, atlases, data)
    fault = f"{table.name} has no row for this subject"
    strays = _without_table(listing.strays, atlases, data, is_folder=True)
    return _rows(listing, data) + [replace(stray, faults=[fault]) for stray in strays]


def _subject(name: str, choice: Choice, finder: Finder, where: str = "", **more: Any) -> Subject:
    reason, detail = choice.left_out or ("", choice.fault)
    more = {"person": person_in(name), "group": person_in(name)} | more
    return Subject(
        name,
        choice.runs(finder),
        **more,
        faults=[where + detail] * bool(detail),
        left_out="" if reason == NO_SCAN else reason,
        notes=[f"its runs {sort} were passed over" for sort in choice.passed_over],
    )


def _rows(listing: Listing, data: Data) -> list[Subject]:
    table, faults = schema.checked(listing.table, data.classes)
    table["subject"] = table["subject"].where(
        table["subject"].notna(), "row " + table["row"].map(str)
    )
    table["person"], table["group"] = people_and_groups(table)
    columns = {name: name for name in PHENOTYPES} | {
        covariate_column(c): c for c in data.covariates
    }
    subjects, finder = [], Finder()
    for row, choice in zip(table.to_dict("records"), listing.choices, strict=True):
        known = {name: row[own] for own, name in columns.items() if pd.notna(row.get(own))}
        about = {"person": row["person"], "group": row["group"], "phenotypes": known}
        subject = _subject(row["subject"], choice, finder, f"row {row['row']}: ", **about)
        if pd.notna(other := row["other_group"]):
            why = f"its group is {other}, and not {data.classes.case} or {data.classes.control}"
            subject = replace(subject, left_out=OTHER_GROUP, faults=[why])
        subjects.append(subject)
    for fault in faults:
        if fault.column == "subject":
            subjects[fault.place].faults.append(str(fault))
        else:
            subjects[fault.place].bad_cells[fault.column] = str(fault)
    return subjects


def _without_table(
    files: Sequence[ScanFile], atlases: Sequence[str], data: Data, is_folder: bool
) -> list[Subject]:
    """Files with one id are one subject. Namesakes in different folders are scored apart."""
    by_id, finder = defaultdict(list), Finder()
    for file in files:
        by_id[id_key(file.subject)].append(file)
    subjects = []
    for own in by_id.values():
        try:
            choice = choose(own, atlases, data)
        except SeveralVariants:
            if is_folder and len({file.traits.variant for file in own}) > 1:
                raise
            choice = Choice(fault="several")
        if not choice.fault:
            subjects.append(_subject(own[0].subject, choice, finder))
            continue
        apart = defaultdict(list)
        for file in own:
            apart[_less_atlas(file)].append(file)
        about = {"person": own[0].subject, "group": own[0].subject}
        subjects += [
            _subject(n, choose(f, atlases, data), finder, **about) for n, f in apart.items()
        ]
    return subjects


def _less_atlas(file: ScanFile) -> str:
    """What the files of one run share across atlases."""
    if not file.traits.atlas:
        return os.fspath(file.path)
    return without_atlas(os.fspath(file.path.with_name(grid.stem(file.path))), file.traits.atlas)
