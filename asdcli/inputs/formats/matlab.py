"""MATLAB's files, up to version 7 by SciPy and 7.3 by h5py.

Either way, a variable is loaded as an array, text as a string and a cell array as a list.
"""

import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from asdcli.inputs.formats import conn
from asdcli.inputs.formats.base import Grid
from asdcli.inputs.formats.text import check_size, damaged
from asdcli.inputs.formats.variables import Load, is_matrix, scan_among

SUFFIXES = (".mat",)
NUMBERS = ("double", "single", "int", "uint")
HEADER_BYTES = 128
COMPRESSED = 15  # the type of a zipped element


def read(path: Path) -> Grid:
    from scipy.io.matlab import matfile_version

    with damaged("MATLAB file"):
        version = matfile_version(str(path))[0]
        return _read_hdf5(path) if version == 2 else _read_classic(path, has_tags=version == 1)


def _scan(matrices: dict[str, bool], load: Load) -> Grid:
    return conn.scan(matrices, load) if conn.wrote(matrices) else scan_among(matrices, load)


def _read_classic(path: Path, has_tags: bool) -> Grid:
    from scipy.io import loadmat, whosmat

    listed = whosmat(path)
    sizes = _unpacked_sizes(path, len(listed)) if has_tags else [1] * len(listed)
    needed = {
        name: max(size, 8 * int(np.prod(shape, dtype=float)))
        for (name, shape, _), size in zip(listed, sizes, strict=True)
    }

    def load(name: str) -> Any:
        check_size(needed[name])
        return _plain(loadmat(path, variable_names=[name])[name])

    return _scan({n: is_matrix(shape) and k.startswith(NUMBERS) for n, shape, k in listed}, load)


def _unpacked_sizes(path: Path, count: int) -> list[int]:
    """Each variable's bytes, from its tag. SciPy gives only shapes, which hide what cells hold."""
    sizes = []
    with path.open("rb") as file:
        tag = "<II" if file.read(HEADER_BYTES).endswith(b"IM") else ">II"
        for _ in range(count):
            kind, size = struct.unpack(tag, file.read(8))
            end = file.tell() + size
            if kind == COMPRESSED:
                size = struct.unpack(tag, zlib.decompressobj().decompress(file.read(1024), 8))[1]
            sizes.append(size)
            file.seek(end)
    return sizes


def _plain(value: np.ndarray) -> Any:
    if value.dtype == object:
        return [_plain(cell) for cell in value.ravel()]
    return "".join(value) if value.dtype.kind == "U" and value.size < 2 else value


def _read_hdf5(path: Path) -> Grid:
    import h5py

    with h5py.File(path, "r") as file:
        loaded = 0

        def plain(dataset: Any) -> Any:
            nonlocal loaded
            loaded += 8 * dataset.size + 1
            check_size(loaded)
            if dataset.attrs.get("MATLAB_empty"):
                return np.empty((0, 0))
            values = np.asarray(dataset[()])
            if _class(dataset) == "cell":
                return [plain(file[reference]) for reference in values.ravel()]
            if _class(dataset) == "char":
                lines = ["".join(map(chr, line)) for line in values.T]
                return lines[0] if len(lines) == 1 else lines
            return values.T  # MATLAB stores columns first

        datasets = {
            name: file[name]
            for name in file
            if isinstance(file.get(name, getlink=True), h5py.HardLink)
            and isinstance(file[name], h5py.Dataset)
        }
        matrices = {
            name: is_matrix(dataset.shape) and _class(dataset).startswith(NUMBERS)
            for name, dataset in datasets.items()
        }
        return _scan(matrices, lambda name: plain(datasets[name]))


def _class(dataset: Any) -> str:
    name = dataset.attrs.get("MATLAB_class", "double")
    return name.decode() if isinstance(name, bytes) else name
