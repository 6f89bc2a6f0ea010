"""Which way a grid lies: with regions as its columns, or as its rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import DEFAULT_PAIR, built_in
from asdcli.errors import InputError
from asdcli.inputs.formats.base import Grid
from asdcli.inputs.labels import is_counter, plain_labels
from asdcli.inputs.matrices import is_symmetric
from asdcli.inputs.regions import fit_by_label, fit_by_width, has_width

NAME = re.compile(r"\D|1?7networks|$")
BASELINES = 20  # variance between regions' means, over the variance within regions
GLOBAL_SIGNAL = 0.1
DEMEANED = 0.003
CLEARLY_SMOOTHER = 0.3  # neighbouring Harvard-Oxford regions can beat time points by nearly this


def by_region(grid: Grid, atlases: Sequence[Atlas]) -> tuple[Grid, bool]:
    """The grid with a column per region, and whether it is a matrix."""
    grid = _unpadded(grid, atlases)
    if is_symmetric(grid.values):
        return replace(grid, columns=grid.columns or grid.rows, rows=None), True
    return _upright(grid, atlases), False


def _unpadded(grid: Grid, atlases: Sequence[Atlas]) -> Grid:
    """A blank last column under no header is a stray separator, or else an empty region."""
    if not grid.ends_blank:
        return grid
    width = grid.values.shape[1]
    whole, less = (any(has_width(atlas, size) for atlas in atlases) for size in (width, width - 1))
    if whole and less:
        raise InputError(
            f"every line ends in a blank, so it may have {width - 1} regions or {width}; "
            "remove the last separator, or write NaN after it"
        )
    return replace(grid, values=grid.values if whole else grid.values[:, :-1], ends_blank=False)


def _upright(grid: Grid, atlases: Sequence[Atlas]) -> Grid:
    """Turn a grid so that regions are its columns: by labels, then by size, then by values."""
    known = [*atlases, *map(built_in, DEFAULT_PAIR)]
    height, width = grid.values.shape
    height_fits, width_fits = (any(has_width(a, size) for a in known) for size in (height, width))

    def are_regions(given: list[str] | None) -> bool:
        if given is None or is_counter(labels := tuple(given)):
            return False
        are_names = all(map(NAME.match, plain_labels(labels)))
        return are_names or any(fit_by_label(atlas, labels) for atlas in known)

    if are_regions(grid.columns):
        return grid
    if are_regions(grid.rows) and (height_fits or not width_fits):
        return grid.transposed
    if (width_fits and not height_fits) or min(height, width) < 4:
        return grid
    across = _time_runs_across(grid.values)
    if across is None:
        across = height_fits and not any(fit_by_width(a, width) for a in atlases) and not width_fits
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
