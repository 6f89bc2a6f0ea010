"""A cohort's tables of measures on disk, beside its scans and with the same positions."""

from pathlib import Path

import numpy as np

from asdcli._util.files import read_state, write_state
from asdcli.arrays import Array


def write_measures(folder: Path, name: str, values: Array) -> None:
    """`values` are positions by measures. A subject who has no row is all NaN."""
    write_state(_path(folder, name), {"values": values.astype(np.float32)})


def read_measures(folder: Path, name: str, positions: Array) -> Array:
    return read_state(_path(folder, name))["values"][np.asarray(positions, int)]


def _path(folder: Path, name: str) -> Path:
    return folder / "measures" / f"{name}.npz"
