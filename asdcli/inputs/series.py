"""Reading one scan: a series or a correlation matrix, in any of the formats that `grid` parses."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli.atlases.atlas import Atlas
from asdcli.atlases.spellings import atlas_in
from asdcli.cohort.scans import Scan
from asdcli.errors import InputError
from asdcli.inputs.formats import text
from asdcli.inputs.formats.grid import Grid, read_grid
from asdcli.inputs.formats.text import naming
from asdcli.inputs.matrices import correlations, is_symmetric
from asdcli.inputs.regions import is_counter, places_in, plain_label, unpadded, upright
from asdcli.inputs.volumes import uncensored


class NoSignal(InputError):
    """A well-formed scan in which no region varies."""


def read_scan(path: Path, atlas: Atlas) -> Scan:
    with naming(path):
        return scan_in_grid(read_grid(path), [atlas])[1]


def detect_scan(path: Path, atlases: Sequence[Atlas]) -> tuple[Atlas, Scan]:
    """Read a scan whose atlas isn't known, going by its file name, its labels and its shape."""
    with naming(path):
        grid = read_grid(path)
        names = [atlas.name for atlas in atlases]
        named = atlas_in(Path(path.name), names)
        if named is not None and named not in names:
            raise InputError(
                f"wrong atlas: its name says {text.quoted(named)}, but expected {_listed(atlases)}"
            )
        return scan_in_grid(grid, [atlas for atlas in atlases if named in (None, atlas.name)])


def infer_atlas(name: str, path: Path) -> Atlas:
    """An atlas that has no region table, from the columns of one of its scans."""
    with naming(path):
        grid = upright(unpadded(read_grid(path), []), [])
        size = grid.values.shape[1]
        if not 2 <= size <= text.MAX_REGIONS:
            raise InputError(f"it has {size:,} regions; expected 2 to {text.MAX_REGIONS:,}")
        labels = [label.lstrip("#") for label in grid.columns or []]
        if len(set(map(plain_label, labels))) != size or is_counter(labels):
            labels = [str(number) for number in range(1, size + 1)]
        names = [None if plain_label(label).isdigit() else label for label in labels]
        return Atlas.of(name, pd.DataFrame({"label": labels, "name": names}))


def scan_in_grid(grid: Grid, atlases: Sequence[Atlas]) -> tuple[Atlas, Scan]:
    grid = unpadded(grid, atlases)
    is_matrix = is_symmetric(grid.values)
    turned = Grid(grid.values, grid.columns or grid.rows) if is_matrix else upright(grid, atlases)
    fits = [(atlas, at) for atlas in atlases if (at := places_in(atlas, turned)) is not None]
    if not fits:
        raise InputError(_misfit(turned, atlases))
    if len(fits) > 1:
        names = " and ".join(atlas.name for atlas, _ in fits)
        raise InputError(f"it fits {names} alike; put the atlas's name in the file name")
    atlas, places = fits[0]
    kept, volumes = places >= 0, None
    if is_matrix:
        values = np.zeros((atlas.size, atlas.size), np.float32)
        values[np.ix_(places[kept], places[kept])] = correlations(turned.values[kept][:, kept])
    else:
        series, volumes = uncensored(turned.values[:, kept])
        values = np.zeros((len(series), atlas.size), np.float32)
        values[:, places[kept]] = series
    if values.any(axis=0).sum() < 2:
        raise NoSignal("it has no signal: its regions are constant or missing")
    return atlas, Scan(values, is_matrix, volumes, (grid.tr,))


def _shape(grid: Grid) -> str:
    return "{:,} rows by {:,} columns".format(*grid.values.shape)


def _listed(atlases: Sequence[Atlas]) -> str:
    return " or ".join(f"{atlas.name} ({atlas.size} regions)" for atlas in atlases)


def _misfit(grid: Grid, atlases: Sequence[Atlas]) -> str:
    problem = f"wrong atlas: expected {_listed(atlases)}, but it has {_shape(grid)}"
    if grid.columns and any(places_in(atlas, Grid(grid.values)) is not None for atlas in atlases):
        shown = ", ".join(map(text.quoted, grid.columns[:3]))
        problem += (
            f" whose labels ({shown}, ...) are not that atlas's, or not distinct. If they are its "
            "regions in its order, remove the labels"
        )
    return problem
