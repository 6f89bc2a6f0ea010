"""Which way a grid lies, and which of an atlas's regions each of its columns is."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import BUILT_IN, built_in
from asdcli.errors import InputError
from asdcli.inputs.formats.grid import Grid

OFTEN_ABSENT = {"ho": "3455"}  # two unnamed voxels, which most pipelines leave out
BACKGROUND = ("0", "background")
NUMBERED = re.compile(r"(?:[^\W\d]*|unnamed:)[ _.-]?0*(\d+)(?:\.0+)?")  # 7, ROI_007, Mean_7, V7
LEAST_LABELLED = 0.5  # of an atlas's regions, for a header to count as that atlas's
BASELINES = 20  # variance between regions' means, over the variance within regions
GLOBAL_SIGNAL = 0.1
DEMEANED = 0.003
CLEARLY_SMOOTHER = 0.3  # neighbouring Harvard-Oxford regions can beat time points by nearly this


@lru_cache(maxsize=2**14)
def plain_label(label: str) -> str:
    label = label.lstrip("#'").strip().casefold()
    numbered = NUMBERED.fullmatch(label)
    return numbered[1] if numbered else label


def is_counter(labels: list[str]) -> bool:
    """Evenly spaced numbers only count columns or seconds; they name no atlas."""
    try:
        steps = np.diff([float(plain_label(label)) for label in labels])
    except ValueError:
        return False
    return bool(len(steps) and steps.min() > 0 and steps.max() < 1.2 * steps.min())


@lru_cache(maxsize=32)
def _lookup(atlas: Atlas) -> dict[str, int]:
    names = [plain_label(name) for name in atlas.regions["name"]]
    unique = {name: place for place, name in enumerate(names) if names.count(name) == 1}
    full = {plain_label(name): place for place, name in enumerate(atlas.names)}
    return unique | full | {plain_label(label): at for at, label in enumerate(atlas.labels)}


def _by_label(labels: list[str] | None, atlas: Atlas) -> Array | None:
    if labels is None:
        return None
    known = dict.fromkeys(BACKGROUND, -1) | _lookup(atlas)
    places = [known.get(plain_label(label)) for label in labels]
    if None in places or len(set(places)) < len(places):
        return None
    named = sum(place != -1 for place in places)
    counts_from_0 = sorted(map(plain_label, labels)) == sorted(map(str, range(len(labels))))
    if named < atlas.size and (counts_from_0 or is_counter(labels)):
        return None
    return np.array(places) if named >= LEAST_LABELLED * atlas.size else None


def _by_position(width: int, atlas: Atlas) -> Array | None:
    if width == atlas.size:
        return np.arange(width)
    absent = _lookup(atlas).get(OFTEN_ABSENT.get(atlas.name, ""))
    if width == atlas.size - 1 and absent is not None:
        return np.delete(np.arange(atlas.size), absent)
    return None


def places_in(atlas: Atlas, grid: Grid) -> Array | None:
    """Each column's place among the atlas's regions (-1 for background), or None if it misfits."""
    if (places := _by_label(grid.columns, atlas)) is not None:
        return places
    if grid.columns is None or is_counter(grid.columns):
        return _by_position(grid.values.shape[1], atlas)
    return None


def unpadded(grid: Grid, atlases: Sequence[Atlas]) -> Grid:
    """A blank last column under no header is a stray separator, or else an empty region."""
    if not grid.ends_blank:
        return grid
    width = grid.values.shape[1]
    whole, less = (
        any(_by_position(size, atlas) is not None for atlas in atlases)
        for size in (width, width - 1)
    )
    if whole and less:
        raise InputError(
            f"every line ends in a blank, so it may have {width - 1} regions or {width}; "
            "remove the last separator, or write NaN after it"
        )
    return grid if whole else Grid(grid.values[:, :-1], None, grid.rows)


def upright(grid: Grid, atlases: Sequence[Atlas]) -> Grid:
    """Turn a grid so that regions are its columns: by labels, then by size, then by values."""
    known = [*atlases, *map(built_in, BUILT_IN)]
    height, width = grid.values.shape

    def fits(size: int) -> bool:
        return any(_by_position(size, atlas) is not None for atlas in known)

    def are_regions(labels: list[str] | None) -> bool:
        if labels is None or is_counter(labels):
            return False
        are_names = not any(plain_label(label)[:1].isdigit() for label in labels)
        return are_names or any(_by_label(labels, atlas) is not None for atlas in known)

    if are_regions(grid.columns):
        return grid
    if are_regions(grid.rows) and (fits(height) or not fits(width)):
        return grid.transposed
    if (fits(width) and not fits(height)) or min(height, width) < 4:
        return grid
    across = _time_runs_across(grid.values)
    if across is None:
        across = fits(height) and not fits(width)
    return grid.transposed if across else grid


def _time_runs_across(values: Array) -> bool | None:
    """What the values say, if anything: regions have baselines far apart or are each demeaned."""
    values = np.nan_to_num(values, posinf=0, neginf=0).clip(-1e30, 1e30)
    if min((values := values[values.any(axis=1)][:, values.any(axis=0)]).shape) < 4:
        return None
    down, across = (_spread_of_means(side) for side in (values, values.T))
    if max(down, across) > BASELINES:
        return across > down
    # Removing the global signal demeans time points too, but leaves regions' means small.
    if down < DEMEANED < across or (across < DEMEANED and down > GLOBAL_SIGNAL):
        return across < down
    smoother = _smoothness(values.T) - _smoothness(values)
    return smoother > 0 if abs(smoother) > CLEARLY_SMOOTHER else None


def _spread_of_means(values: Array) -> float:
    return float(values.mean(axis=0).var() / (values.var(axis=0).mean() + 1e-30))


def _smoothness(values: Array) -> float:
    """Correlation between neighbouring rows, which is high where rows are time points.

    It is the lower of the even and the odd pairs' because atlases list left beside right.
    """
    values = values - values.mean(axis=0)
    values -= values.mean(axis=1, keepdims=True)
    values /= np.linalg.norm(values, axis=1, keepdims=True) + 1e-300
    neighbours = np.einsum("ij,ij->i", values[:-1], values[1:])
    return float(min(neighbours[::2].mean(), neighbours[1::2].mean()))
