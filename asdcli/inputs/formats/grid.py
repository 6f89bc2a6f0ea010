"""Reading a file of numbers, in the format that its ending names.

A format is a module with `SUFFIXES` and `read(path) -> Grid`, listed in `FORMATS`.
"""

from collections.abc import Callable
from pathlib import Path, PurePath

from asdcli.errors import InputError
from asdcli.inputs.formats import cifti, delimited, matlab, netts, npy, npz, text
from asdcli.inputs.formats.base import Grid

FORMATS = (cifti, matlab, netts, npy, npz, delimited)
READERS: dict[str, Callable[[Path], Grid]] = {
    suffix: module.read for module in FORMATS for suffix in module.SUFFIXES
}
SUFFIXES = tuple(READERS)  # in lower case
TEXT_SUFFIXES = delimited.SUFFIXES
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
    return (read or delimited.read)(path)
