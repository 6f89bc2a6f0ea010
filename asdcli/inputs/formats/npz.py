"""NumPy's archive of named arrays. Pickled ones are passed over, never loaded."""

import math
import zipfile
from pathlib import Path

import numpy as np

from asdcli.inputs.formats.base import Grid
from asdcli.inputs.formats.text import check_size, damaged
from asdcli.inputs.formats.variables import is_matrix, scan_among

SUFFIXES = (".npz",)


def read(path: Path) -> Grid:
    with damaged(".npz file"), zipfile.ZipFile(path) as archive:
        headers = {
            name.removesuffix(".npy"): _header(archive, name)
            for name in archive.namelist()
            if name.endswith(".npy")
        }

        def load(name: str) -> np.ndarray:
            shape, dtype = headers[name]
            check_size(max(dtype.itemsize, 8) * math.prod(shape) or 1)
            with archive.open(f"{name}.npy") as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        matrices = {
            name: is_matrix(shape) and dtype.kind in "fiu"
            for name, (shape, dtype) in headers.items()
            if not dtype.hasobject
        }
        return scan_among(matrices, load)


def _header(archive: zipfile.ZipFile, name: str) -> tuple[tuple[int, ...], np.dtype]:
    with archive.open(name) as member:
        if np.lib.format.read_magic(member) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(member)
    return shape, dtype
