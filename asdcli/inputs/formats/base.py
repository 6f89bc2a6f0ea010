"""What every format is read into."""

from dataclasses import dataclass

import numpy as np

from asdcli.arrays import Array
from asdcli.cohort.schema import RANGES
from asdcli.errors import InputError
from asdcli.inputs.formats.text import check_shape


@dataclass(frozen=True, eq=False)
class Grid:
    values: Array  # float64, NaN where missing
    columns: list[str] | None = None
    rows: list[str] | None = None
    ends_blank: bool = False  # there is no header, and every line ends in a separator
    tr: float = np.nan  # seconds, where the file states it
    runs: Array | None = None  # each row's run, where the file holds several end to end

    @property
    def transposed(self) -> Grid:
        return Grid(self.values.T, self.rows, self.columns, tr=self.tr)


def as_table(values: Array) -> Array:
    if values.dtype.kind not in "fiu":
        raise InputError(f"expected real numbers, but it holds {values.dtype}")
    if values.squeeze().ndim != 2:
        raise InputError(f"expected time points by regions, but its shape is {values.shape}")
    check_shape(*values.squeeze().shape)
    with np.errstate(invalid="ignore"):
        return np.array(values.squeeze(), float)


def is_tr(seconds: float) -> bool:
    """Whether a time step that a file states can be a repetition time in seconds."""
    return RANGES["tr"][0] <= seconds <= RANGES["tr"][1]
