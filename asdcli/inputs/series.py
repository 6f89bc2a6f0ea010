"""Reading one scan: a series or a correlation matrix, in any of the formats that `grid` parses."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.spellings import atlas_in
from asdcli.cohort.scans import Scan
from asdcli.errors import InputError
from asdcli.inputs.formats import text
from asdcli.inputs.formats.base import Grid
from asdcli.inputs.formats.grid import read_grid
from asdcli.inputs.formats.text import naming
from asdcli.inputs.labels import by_atlas_file, is_counter, plain_labels
from asdcli.inputs.matrices import correlations
from asdcli.inputs.ordering import Columns
from asdcli.inputs.orientation import by_region
from asdcli.inputs.recognition import UnknownAtlas, either, fitting, misfit, recognised
from asdcli.inputs.region_tables import named_atlas
from asdcli.inputs.volumes import uncensored

FILES_TO_JUDGE = 6


class NoSignal(InputError):
    """A well-formed scan in which no region varies."""


class OtherAtlas(InputError):
    """A file's labels are those of another of the catalogue's atlases."""


def read_scan(path: Path, atlas: Atlas) -> Scan:
    """A file's scan in an atlas that its name or the user states."""
    with naming(path):
        return scan_in_grid(read_grid(path), [atlas], path)[1]


def detect_scan(path: Path, atlases: Sequence[Atlas]) -> tuple[Atlas, Scan]:
    """Read a scan whose atlas isn't known, going by its file's name, labels, width and pattern."""
    with naming(path):
        grid = read_grid(path)
        by_name = {atlas.name: atlas for atlas in atlases}
        if (named := atlas_in(Path(path.name), list(by_name))) in by_name:
            return scan_in_grid(grid, [by_name[named]], path)
        if named is not None:
            raise InputError(
                f"wrong atlas: its name says {text.quoted(named)}, but expected {either(atlases)}"
            )
        turned, is_matrix = by_region(grid, atlases)
        try:
            columns = recognised(turned, is_matrix, atlases, path.name)[0]
        except UnknownAtlas:
            for each in fitting(turned, is_matrix, atlases, path.name)[:1]:
                _checked(each)  # a fault in the values is why they have no pattern
            raise
        if columns.atlas not in atlases:
            problem = f"wrong atlas: it is in {columns.atlas.name}, but expected {either(atlases)}"
            raise OtherAtlas(problem)
        return columns.atlas, _scan(columns, turned, path)


def identify(paths: Sequence[Path], candidates: Sequence[Atlas]) -> list[Atlas]:
    """The atlases that a cohort's unnamed files hold, among the candidates and the catalogue.

    A few files are judged, so that an odd one gets the blame later. Raises UnknownAtlas, which
    asks for the atlas, if most of them don't tell.
    """
    found: list[list[Atlas]] = []
    faults: list[InputError] = []
    places = np.unique(np.linspace(0, len(paths) - 1, FILES_TO_JUDGE if paths else 0).astype(int))
    for path in (paths[place] for place in places):
        try:
            with naming(path):
                held = recognised(*by_region(read_grid(path), candidates), candidates, path.name)
            found.append([columns.atlas for columns in held])
        except InputError as error:
            faults.append(error)
    questions = [fault for fault in faults if isinstance(fault, UnknownAtlas)]
    if len(questions) > len(found) or (faults and not found):
        raise (questions or faults)[0]
    return list(dict.fromkeys(atlas for atlases in found for atlas in atlases))


def infer_atlas(name: str, path: Path) -> Atlas:
    """An atlas that has no region table: the catalogue's of that name, if this scan can be in it,
    and otherwise whatever its columns are, as for `aal` with only 90 of them."""
    with naming(path):
        known = [atlas] if (atlas := named_atlas(name)) else []
        grid, is_matrix = by_region(read_grid(path), known)
        if fitting(grid, is_matrix, known, path.name):
            return known[0]
        header = tuple(label.lstrip("#") for label in grid.columns or [])
        files = {file.casefold(): labels for file, labels in by_atlas_file(header).items()}
        header = tuple(files[name.casefold()].values()) if name.casefold() in files else header
        size = len(header) or grid.values.shape[1]
        if not 2 <= size <= text.MAX_REGIONS:
            raise InputError(f"it has {size:,} regions; expected 2 to {text.MAX_REGIONS:,}")
        if len(set(plain_labels(header))) != size or is_counter(header):
            header = tuple(str(number) for number in range(1, size + 1))
        plain = zip(header, plain_labels(header), strict=True)
        names = [None if number.isdigit() else label for label, number in plain]
        return Atlas.of(name, pd.DataFrame({"label": header, "name": names}))


def scan_in_grid(grid: Grid, atlases: Sequence[Atlas], path: Path = Path()) -> tuple[Atlas, Scan]:
    """The scan in the one of `atlases` that fits. Its `path` may state Schaefer's order."""
    turned, is_matrix = by_region(grid, atlases)
    fits = fitting(turned, is_matrix, atlases, path.name)
    if not fits:
        raise InputError(misfit(turned, atlases))
    if len(fits) > 1:
        fits = recognised(turned, is_matrix, atlases, path.name)
    return fits[0].atlas, _scan(fits[0], turned, path)


def _checked(columns: Columns) -> tuple[Array, Array | None]:
    """The values as a scan holds them, and the volumes that censoring left."""
    kept = columns.kept
    values, volumes = (correlations(kept), None) if columns.is_matrix else uncensored(kept)
    if values.astype(np.float32).any(axis=0).sum() < 2:
        raise NoSignal("it has no signal: its regions are constant or missing")
    return values, volumes


def _scan(columns: Columns, grid: Grid, path: Path) -> Scan:
    given, volumes = _checked(columns)
    places, size = columns.places(path), columns.atlas.size
    values = np.zeros((size if columns.is_matrix else len(given), size), np.float32)
    values[np.ix_(places if columns.is_matrix else np.arange(len(given)), places)] = given
    ends = () if grid.runs is None else np.flatnonzero(np.diff(grid.runs[volumes])) + 1
    trs = (grid.tr,) * (len(ends) + 1)
    return Scan(values, columns.is_matrix, volumes, trs, tuple(map(int, ends)))
