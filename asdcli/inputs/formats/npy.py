"""NumPy's file of one array."""

from pathlib import Path

import numpy as np

from asdcli.inputs.formats.base import Grid, as_table
from asdcli.inputs.formats.text import damaged

SUFFIXES = (".npy",)


def read(path: Path) -> Grid:
    with damaged(".npy file of numbers"):
        values = np.lib.format.open_memmap(path, mode="r")  # so the size is checked before loading
    return Grid(as_table(np.asarray(values)))
