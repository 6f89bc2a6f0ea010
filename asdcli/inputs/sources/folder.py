"""The user's own cohort: a folder with a table of subjects and their series."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from asdcli.atlases.atlas import Atlas
from asdcli.errors import InputError
from asdcli.inputs import folders
from asdcli.inputs.phenotypes import ANY_ATLAS, Coding
from asdcli.inputs.roster import NO_SCAN, Roster, exclusions
from asdcli.inputs.series import detect_scan
from asdcli.inputs.subjects import is_table
from asdcli.params import Data

DETECTION_TRIES = 5


def roster(
    folder: Path, atlases: Mapping[str, Atlas | None], coding: Coding, description: str
) -> Roster:
    path = folders.table_in(folder)
    if path is None:
        raise InputError(_no_table(folder))
    listing = folders.list_table(path, list(atlases), coding, with_strays=True)
    table, faults = listing.table, []
    files: dict[str, dict[int, Path]] = defaultdict(dict)
    details = dict.fromkeys(table.index, "no series file has this id in its name")
    unnamed = defaultdict(list)
    for row, own in listing.files.items():
        try:
            folders.fill_from_sidecars(table, row, own)
            for atlas, paths in own.items():
                file = folders.only_file(paths)
                _check_inside(file, folder)
                if not file.is_file():
                    details[row] = f"{os.path.relpath(file, folder)} does not exist"
                elif atlas == ANY_ATLAS:
                    unnamed[row].append(file)
                else:
                    files[atlas][row] = file
        except InputError as error:
            faults.append(f"{path.name}, row {row}: {error}")
            del details[row]
    if unnamed:
        paths_by_row = {row: paths[0] for row, paths in unnamed.items()}
        files[_atlas_of(list(paths_by_row.values()), atlases)].update(paths_by_row)
    if not files and not faults:
        if any(listing.files.values()):
            absent = next(details[row] for row, own in listing.files.items() if own)
            raise InputError(f"none of the files that {path} names is there: {absent}")
        raise InputError(_nothing_found(folder, path, table, list(atlases)))
    has_scan = table.index.isin([row for paths in files.values() for row in paths])
    without = table[~has_scan & table.index.isin(list(details))]
    strays = pd.DataFrame(
        [(file.subject, None, file.path.relative_to(folder).as_posix()) for file in listing.strays],
        columns=["subject", "site", "file"],
    ).drop_duplicates("subject")
    excluded = [
        exclusions(without, NO_SCAN, [f"row {row}: {details[row]}" for row in without.index]),
        exclusions(strays, "no row in the table", strays["file"]),
    ]
    return Roster(description, path.name, table[has_scan], dict(files), pd.concat(excluded), faults)


def used_files(folder: Path, data: Data) -> list[Path]:
    """Every file whose content can change the cohort."""
    return [
        Path(top, name) for top, _, names in os.walk(folder, followlinks=True) for name in names
    ]


def _no_table(folder: Path) -> str:
    problem = (
        f"{folder} has no participants.csv, .tsv or .xlsx: a table with a row per subject, and the "
        "columns `subject` and `diagnosis`"
    )
    if table := next(filter(is_table, sorted(folder.glob("[!.~]*"))), None):
        problem += f". If that is {table.name}, rename it to participants{table.suffix.lower()}"
    return problem


def _check_inside(file: Path, folder: Path) -> None:
    if Path(os.path.relpath(file, folder)).parts[:1] == ("..",):
        raise InputError(f"{file} is outside the cohort, where DVC would not see it change")


def _atlas_of(paths: list[Path], atlases: Mapping[str, Atlas | None]) -> str:
    """The one atlas of files whose names don't say. A misfit is reported when it is read."""
    if len(atlases) == 1:
        return next(iter(atlases))
    faults = []
    for path in paths[:DETECTION_TRIES]:
        try:
            return detect_scan(path, [atlas for atlas in atlases.values() if atlas])[0].name
        except InputError as error:
            faults.append(error)
    without_table = [name for name, atlas in atlases.items() if atlas is None]
    if len(without_table) == 1:
        return without_table[0]
    raise InputError(f"{faults[0]}. For another atlas, name it under data.atlases in params.yaml")


def _nothing_found(folder: Path, path: Path, table: pd.DataFrame, atlases: list[str]) -> str:
    found = folders.series_in(folder, atlases)
    if others := sorted({file.atlas for file in found} - {ANY_ATLAS, *atlases}):
        return (
            f"{folder} has series for {', '.join(others)}, but none that match its table for "
            f"{' or '.join(atlases)}. Name the atlas under data.atlases in params.yaml"
        )
    first = table["subject"].iloc[0]
    seen = f"its files are named like {found[0].path.name}" if found else "it has no series files"
    return (
        f"no file in {folder} belongs to a row of {path.name}: expected names like "
        f"{first}_{atlases[0]}.csv, or a `{atlases[0]}` column that names the files, but {seen}"
    )
