"""AFNI's `3dNetCorr -ts_out`: a line for each region, after its label with `-ts_label`."""

from pathlib import Path

from asdcli.inputs.formats import delimited
from asdcli.inputs.formats.base import Grid

SUFFIXES = (".netts",)


def read(path: Path) -> Grid:
    return delimited.read(path).transposed
