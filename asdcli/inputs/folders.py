"""Finding a cohort's table and series in a folder, and telling whose each file is."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from asdcli.atlases.spellings import EDGE, atlas_in, without_atlas
from asdcli.errors import InputError
from asdcli.inputs.formats import grid, sheets, text
from asdcli.inputs.formats.text import naming
from asdcli.inputs.names import id_key, key_within, subject_in
from asdcli.inputs.phenotypes import (
    ANY_ATLAS,
    COLUMNS,
    Coding,
    clean_cell,
    file_column,
    read_phenotypes,
)

TABLE_NAMES = (r"participants", r".*phenotyp.*|subjects|participants.*")  # by preference
NOT_A_SCAN = re.compile(  # what pipelines write beside their series
    EDGE.format(
        "participants|phenotyp[a-z]*|subjects|readme|license|planted_edges|confounds|coverage|"
        "covariance|outliers|design|reho|alff|qc|events|regions|dseg|motion\\Z|scans\\Z|"
        "sessions\\Z|centerofmass|orderkey"
    ),
    re.IGNORECASE,
)
SIDECAR_KEYS = {"RepetitionTime": "tr", "MeanFramewiseDisplacement": "motion", "FDMean": "motion"}

Files = dict[str, list[Path]]  # by atlas name or ANY_ATLAS; more than one file is a fault


@dataclass(frozen=True)
class Found:
    path: Path
    subject: str
    atlas: str  # ANY_ATLAS where the name doesn't say


@dataclass(frozen=True, eq=False)
class Listing:
    table: pd.DataFrame  # as `read_phenotypes` gives it, with each id's `key`
    files: dict[int, Files]  # by row number
    strays: list[Found]  # files that belong to no row


def table_in(folder: Path) -> Path | None:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    tables = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in sheets.SUFFIXES]
    for pattern in TABLE_NAMES:
        named = [p for p in tables if re.fullmatch(rf"(?![.~])(?:{pattern})", p.stem.lower())]
        if len(named) > 1:
            names = " and ".join(path.name for path in named)
            raise InputError(f"{folder} holds {names}; keep one table of subjects there")
        if named:
            return named[0]
    return None


def series_in(folder: Path, atlases: Sequence[str]) -> list[Found]:
    """Every file under a folder that could be a scan, of any atlas."""
    found, seen = [], set()
    for parent, children, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())
        children[:] = sorted(
            name
            for name in children
            if not name.startswith((".", "__")) and Path(parent, name).resolve() not in seen
        )
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if path.suffix.lower() in grid.SUFFIXES and not NOT_A_SCAN.search(path.stem):
                atlas = atlas_in(relative := path.relative_to(folder), atlases)
                found.append(Found(path, subject_in(relative, atlas), atlas or ANY_ATLAS))
    return found


def by_atlas(found: Iterable[Found]) -> Files:
    """One subject's files. Series are preferred to the matrices that pipelines save beside them."""
    files = defaultdict(list)
    for file in found:
        files[file.atlas].append(file.path)
    return {
        atlas: [path for path in paths if _rank(path) == min(map(_rank, paths))]
        for atlas, paths in files.items()
    }


def _rank(path: Path) -> tuple[bool, bool, bool]:
    name = path.name.lower()
    is_dparsf_copy = name.startswith(("roisignals", "roicorrelation")) and name.endswith(".txt")
    is_matrix = re.search(r"relmat|conmat|roicorrelation|[_-]matrix\.", name) is not None
    return is_matrix, "fisherz" in name, is_dparsf_copy


def list_table(path: Path, atlases: Sequence[str], coding: Coding, with_strays: bool) -> Listing:
    """A table's rows, each with the files that it names or that lie under its folder."""
    table = read_phenotypes(path, atlases, coding)
    table["key"] = table["subject"].map(id_key, na_action="ignore")
    columns = {a: file_column(a) for a in atlases if file_column(a) in table}
    if not columns and file_column(ANY_ATLAS) in table:
        columns = {ANY_ATLAS: file_column(ANY_ATLAS)}
    files: dict[int, Files] = {
        row: {
            atlas: [path.parent / name.replace("\\", "/")]
            for atlas, column in columns.items()
            if isinstance(name := table.at[row, column], str)
        }
        for row in table.index
    }
    named = {os.path.normpath(paths[0]) for own in files.values() for paths in own.values()}
    named.add(os.path.normpath(path))
    found = series_in(path.parent, atlases) if with_strays or not all(files.values()) else []
    loose = [
        file
        for file in found
        if file.atlas in (*atlases, ANY_ATLAS) and os.path.normpath(file.path) not in named
    ]
    owned, strays = _match(loose, set(table["key"].dropna()))
    for row, key in table["key"].items():
        if not files[row]:
            files[row] = by_atlas(owned.get(key, []))
    if any(set(own) - {ANY_ATLAS} for own in files.values()) and ANY_ATLAS not in columns:
        # Where scans name their atlas, other files are taken to be something else.
        strays = [file for file in strays if file.atlas != ANY_ATLAS]
        for own in files.values():
            if len(own) > 1:
                own.pop(ANY_ATLAS, None)
    return Listing(table[[*COLUMNS, "key"]].copy(), files, strays)


def _match(found: list[Found], keys: set[str]) -> tuple[dict[str, list[Found]], list[Found]]:
    owned: dict[str, list[Found]] = defaultdict(list)
    strays: list[Found] = []
    exact = {(id_key(file.subject), file.atlas) for file in found}
    for file in found:
        key: str | None = id_key(file.subject)
        if key not in keys:
            key = key_within(file.subject, keys)
            key = None if (key, file.atlas) in exact else key
        (strays if key is None else owned[key]).append(file)
    return owned, strays


def only_file(paths: list[Path]) -> Path:
    if len(paths) > 1:
        names = ", ".join(path.name for path in paths[:4])
        raise InputError(
            f"{len(paths)} files are one subject's in one atlas ({names}); keep one, or give each "
            "a row that names it in the atlas's column"
        )
    return paths[0]


def run_of(file: Found) -> str:
    """What the files of one run share across atlases: their path, less the atlas's name."""
    name = without_atlas(str(file.path.with_suffix("")), file.atlas)
    return name if file.atlas else str(file.path)


def read_sidecar(path: Path) -> dict[str, object]:
    if not path.is_file():
        return {}
    with naming(path):
        text.check_file(path)
        try:
            return dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"it is not a JSON sidecar ({error})") from None


def fill_from_sidecars(table: pd.DataFrame, row: int, files: Files) -> None:
    """Take a repetition time or motion that a row lacks from the JSON files beside its scans."""
    for paths in files.values():
        sidecar = read_sidecar(paths[0].parent / f"{paths[0].stem}.json")
        for key, column in SIDECAR_KEYS.items():
            cell = clean_cell(column, str(sidecar.get(key)), {})
            if cell and pd.isna(table.at[row, column]):
                table.at[row, column] = cell
