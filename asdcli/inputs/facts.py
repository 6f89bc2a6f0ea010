"""What a run's companions say: its repetition time, its motion and its censored volumes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from asdcli.arrays import Array
from asdcli.errors import InputError
from asdcli.inputs.companions import Run
from asdcli.inputs.folders import read_sidecar
from asdcli.inputs.formats import text
from asdcli.inputs.formats.text import naming

MOTION_KEYS = ("MeanFramewiseDisplacement", "FDMean")
MOTION_COLUMNS = ("framewise_displacement", "mean_fd", "meanFD")
LENGTH_KEYS = ("NumberOfVolumesKept", "NumberOfVolumes")


@dataclass(frozen=True, eq=False)
class Facts:
    """What a run's companions say. NaN where they say nothing."""

    tr: float
    motion: float  # mean framewise displacement, before censoring
    length: float  # volumes that were kept
    censored: Array | None  # a flag for each volume that was acquired


def read_facts(run: Run) -> Facts:
    about: dict[str, Any] = {}
    for path in reversed(run.sidecars):
        about |= {key: value for key, value in read_sidecar(path).items() if _number(value) >= 0}

    def stated(*keys: str) -> float:
        return next((_number(about[key]) for key in keys if key in about), np.nan)

    # HALFpipe puts the repetition time under both keys, so the rate counts only by itself.
    rate = stated("SamplingFrequency")
    tr = stated("RepetitionTime") if "RepetitionTime" in about or not rate else 1 / rate
    if run.tr_cell and np.isnan(tr):
        table, row, column = run.tr_cell
        tr = next(iter(_column(table, (column,), row)), np.nan)
    motion, length, censored = stated(*MOTION_KEYS), stated(*LENGTH_KEYS), None
    if run.motion and np.isnan(motion):
        displacement = _column(run.motion, MOTION_COLUMNS)
        known = displacement[np.isfinite(displacement)]
        motion = known.mean() if len(known) else np.nan
        length = len(displacement) if np.isnan(length) and len(known) > 1 else length
    if run.outliers:
        censored = _column(run.outliers, MOTION_COLUMNS[:1]) > 0
        if not len(censored):
            raise InputError(f"{run.outliers}: it has no flags under `{MOTION_COLUMNS[0]}`")
        length = int(np.count_nonzero(~censored))
    return Facts(tr, motion, length, censored)


def _number(value: object) -> float:
    try:
        return float(text.plain_number(str(value)))
    except ValueError:
        return np.nan


def _column(path: Path, names: tuple[str, ...], row: str = "") -> Array:
    """The first of these columns that a pipeline's table has, or its only one.

    With `row`, only the rows that start with that cell.
    """
    with naming(path):
        text.check_file(path)
        lines = [line.rstrip() for line in text.read_text(path).splitlines() if line.strip()]
        if not lines:
            raise InputError("the file is empty")
    separator = "," if path.suffix == ".csv" else "\t"
    header = [cell.strip('" ') for cell in lines[0].split(separator)]
    place = next((header.index(name) for name in names if name in header), None)
    if place is None and len(header) > 1:
        return np.empty(0)
    body, start = lines[int(np.isnan(_number(header[0]))) :], row and row + separator
    rows = (line.split(separator) for line in body if line.startswith(start))
    return np.array([_number("".join(cells[place or 0 :][:1])) for cells in rows])
