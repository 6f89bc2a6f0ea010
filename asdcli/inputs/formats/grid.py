"""Reading a file of numbers, in the format that its ending names.

A format is a module with `SUFFIXES` and `read(path) -> Grid`, listed in `FORMATS`.
"""

import re
from collections.abc import Callable
from pathlib import Path, PurePath

import numpy as np

from asdcli.errors import InputError
from asdcli.inputs.formats import cifti, delimited, matlab, netts, npy, npz, text
from asdcli.inputs.formats.base import Grid

FORMATS = (cifti, matlab, netts, npy, npz, delimited)
READERS: dict[str, Callable[[Path], Grid]] = {
    suffix: module.read for module in FORMATS for suffix in module.SUFFIXES
}
SUFFIXES = tuple(READERS)  # in lower case
FISHER_Z = re.compile(r"fisher.?z|r.?(2|to).?z(?![a-z])|(?<![a-z])z.?(corr|mat|trans)", re.I)
NOT_READ = {
    (".dtseries.nii", ".dconn.nii"): "it is a dense CIFTI file; `wb_command -cifti-parcellate` "
    "turns it into region series",
    (".dscalar.nii", ".pscalar.nii", ".dlabel.nii"): "it is a CIFTI map, not a scan",
    (".nii", ".nii.gz"): "it is an image; `asdcli extract` turns images into region series",
    (".xlsx", ".xls"): "series are not read from Excel workbooks; save the sheet as CSV",
}


def suffix(path: PurePath) -> str:
    """The one of `SUFFIXES` that a name ends in, or "" if none."""
    name = path.name.lower()
    return next((ending for ending in SUFFIXES if name.endswith(ending)), "")


def stem(path: PurePath) -> str:
    """A file's name without its ending, even a double one such as `.ptseries.nii`."""
    return path.name[: -len(ending)] if (ending := suffix(path)) else path.stem


def read_grid(path: Path) -> Grid:
    read = READERS.get(suffix(path))
    for endings, reason in NOT_READ.items():
        if read is None and path.name.lower().endswith(endings):
            raise InputError(reason)
    text.check_file(path)
    grid = (read or delimited.read)(path)
    if FISHER_Z.search(path.name) and _has_blank_diagonal(grid.values):
        np.fill_diagonal(grid.values, np.inf)  # arctanh(1); weak z can't be told from r otherwise
    return grid


def _has_blank_diagonal(values: np.ndarray) -> bool:
    return values.shape[0] == values.shape[1] and not np.nan_to_num(values.diagonal()).any()
