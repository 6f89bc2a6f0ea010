"""A table's rows, each with its runs. Every command that reads a table starts here."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from asdcli.cohort.ids import id_key, label_key, occasion_in, person_in
from asdcli.errors import InputError
from asdcli.inputs import names, selection, sessions
from asdcli.inputs.columns import file_column
from asdcli.inputs.companions import Finder, Run
from asdcli.inputs.matching import keys_with_folder, match, require_conns_numbers
from asdcli.inputs.names import ANY_ATLAS, ScanFile
from asdcli.inputs.phenotypes import of_session, read_phenotypes
from asdcli.params import Data

NO_SCAN = "no scan"


@dataclass(frozen=True, eq=False)
class Choice:
    """The files that are read for one subject."""

    files: dict[str, list[ScanFile]] = field(default_factory=dict)  # by atlas, a file per run
    fault: str = ""
    left_out: tuple[str, str] | None = None  # a reason, in one of a few short phrases, and a detail
    passed_over: Counter[str] = field(default_factory=Counter)  # runs, by their sort

    @property
    def every(self) -> list[ScanFile]:
        return [file for files in self.files.values() for file in files]

    def runs(self, finder: Finder) -> dict[str, list[Run]]:
        return {atlas: list(map(finder.run, files)) for atlas, files in self.files.items()}


@dataclass(frozen=True, eq=False)
class Listing:
    table: pd.DataFrame  # as `read_phenotypes` gives it, with `named_person`: whom its files name
    choices: list[Choice]  # one for each row
    strays: list[ScanFile]  # files that belong to no row
    tables: list[Path]  # every table and sidecar that was read, or would be if it were there


def list_table(
    path: Path, folder: Path, found: Sequence[ScanFile], atlases: Sequence[str], data: Data
) -> Listing:
    """Rows get the files that they name, or else their own among those `found` under `folder`.

    Files in other atlases than `atlases` are kept only for a subject who has nothing else.
    """
    table = read_phenotypes(path, data, atlases)
    files = _named_files(table, path.parent, atlases, is_own=path.parent == folder)
    taken = {os.path.normpath(file.path) for own in files.values() for file in own}
    loose = [
        f
        for f in found
        if f.name != path.name and not (taken and os.path.normpath(f.path) in taken)
    ]
    owned, strays = match(loose, table)
    files = owned | files
    require_conns_numbers(strays, table["subject"].drop(index=list(files)).dropna())
    every = [file for own in files.values() for file in own]
    if any(file.traits.atlas for file in every) and file_column(ANY_ATLAS) not in table:
        # Where scans name their atlas, other files are taken to be something else.
        strays = [file for file in strays if file.traits.atlas]
    if every and all(file.traits.kind != names.UNSAID for file in every[:: len(every) // 50 + 1]):
        strays = [file for file in strays if file.traits.kind != names.UNSAID]

    people = {file.subject for file in every if file.says("ses")}
    tables = sessions.session_tables([path.parent, folder], sorted(people))
    by_session = sessions.read_sessions(tables, path, data)
    rows, choices = [], []
    for place, row in enumerate(table.to_dict("records")):
        whole = choose(files.get(place, []), atlases, data)
        for part, choice in _by_session(row, whole, by_session):
            rows.append(
                part | {"named_person": _person_named(choice.every, part["subject"], folder)}
            )
            choices.append(choice)
    listed = pd.DataFrame(rows, dtype=object).astype({"row": int})
    listed.attrs = table.attrs
    sidecars = {sidecar for each in (path, *tables) for sidecar in sessions.sidecars_of(each, path)}
    return Listing(listed, choices, strays, [path, *tables, *sorted(sidecars)])


def choose(files: Iterable[ScanFile], atlases: Sequence[str], data: Data) -> Choice:
    """From all of one subject's files."""
    by_atlas: dict[str, list[ScanFile]] = defaultdict(list)
    for file in files:
        by_atlas[file.traits.atlas].append(file)
    wanted = [a for a in atlases if a in by_atlas] or [ANY_ATLAS] * (ANY_ATLAS in by_atlas)
    chosen, left_out = {}, (NO_SCAN, "no series file has this id in its name")
    for atlas in wanted or by_atlas:
        try:
            chosen[atlas] = selection.one_per_run(by_atlas[atlas], data)
        except selection.NoRun as absent:
            left_out = absent.reason, str(absent)
        except selection.SeveralVariants:
            raise
        except InputError as error:
            return Choice(fault=str(error))
    if not chosen:
        return Choice(left_out=left_out)
    atlas, used = next(iter(chosen.items()))
    return Choice(chosen, passed_over=selection.passed_over(by_atlas[atlas], used, data))


def _named_files(
    table: pd.DataFrame, folder: Path, atlases: Sequence[str], is_own: bool
) -> dict[int, list[ScanFile]]:
    columns = [a for a in atlases if file_column(a) in table]
    files = defaultdict(list)
    for atlas in columns or [ANY_ATLAS] * (file_column(ANY_ATLAS) in table and is_own):
        for place, name in table[file_column(atlas)].dropna().items():
            relative = Path(name.replace("\\", "/"))
            file = names.given(folder / relative, os.fspath(relative.parent), atlases)
            said = atlas or (file.traits.atlas if file.traits.atlas in atlases else ANY_ATLAS)
            files[place].append(file._replace(traits=file.traits._replace(atlas=said, variant=())))
    return files


def _person_named(files: list[ScanFile], subject: Any, top: Path) -> str | None:
    """Rows with ids of any kind are one person's where their files' names say so."""
    for file in files[:1]:
        if id_key(person_in(str(subject))) in keys_with_folder(file):
            return None  # the id tells more than the name, which other sites use too
        within = Path(file.folder.removeprefix(os.fspath(top))).parts
        if folders := [person_in(part) for part in within if part.startswith("sub-")]:
            return folders[-1]
        if file.traits.occasion:
            # With no number in it, a name may be everyone's: s01/clean_run1.csv.
            parts = (file.subject, *reversed(file.traits.folders))
            return next((part for part in parts if any(map(str.isdigit, part))), file.subject)
    return None


def _by_session(
    row: dict[str, Any], choice: Choice, known: sessions.Sessions
) -> list[tuple[dict[str, Any], Choice]]:
    """One subject, or one for each session where they differ in one of `sessions.APART`."""
    if not (known and choice.files):
        return [(row, choice)]
    labels = {file.says("ses"): file.subject for file in choice.every}
    own = {
        label: known.get((id_key(person_in(row["subject"])), label_key(label)))
        or known.get((id_key(name), label_key(label)), {})
        for label, name in sorted(labels.items())
    }
    if fault := sessions.fault_among(own):
        return [(row, Choice(fault=fault))]
    rows = {label: sessions.with_session(row, cells) for label, cells in own.items()}
    if "ses" in occasion_in(row["subject"]) or not sessions.differ(list(rows.values())):
        return [(sessions.combined(row, list(own.values())), choice)]
    parts: list[tuple[dict[str, Any], Choice]] = []
    for label, part in rows.items():
        subject = of_session(row["subject"], label)
        files = {a: [f for f in fs if f.says("ses") == label] for a, fs in choice.files.items()}
        files = {atlas: kept for atlas, kept in files.items() if kept}
        passed_over = Counter() if parts else choice.passed_over  # counted once for the person
        its_choice = Choice(files, passed_over=passed_over)
        parts.append((part | {"subject": subject, "key": id_key(subject)}, its_choice))
    return parts
