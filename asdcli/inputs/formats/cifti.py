"""CIFTI's parcellated series and matrices."""

from pathlib import Path

import numpy as np

from asdcli.errors import InputError
from asdcli.inputs.formats import text
from asdcli.inputs.formats.base import Grid, as_table, is_tr

SUFFIXES = (".ptseries.nii", ".pconn.nii")


def read(path: Path) -> Grid:
    from nibabel import cifti2

    with text.damaged("CIFTI file"):
        image = cifti2.Cifti2Image.from_filename(path)
        text.check_shape(*image.shape)
        down, across = map(image.header.get_axis, (0, 1))
        if not isinstance(across, cifti2.ParcelsAxis):
            raise InputError("it is a CIFTI file, but not one of parcels")
        columns = list(map(str, across.name))
        if isinstance(down, cifti2.ParcelsAxis):
            return Grid(as_table(np.asarray(image.dataobj)), columns, list(map(str, down.name)))
        is_time = isinstance(down, cifti2.SeriesAxis) and down.unit == "SECOND"
        if not is_time or len(down) < text.MIN_TIME_POINTS:
            raise InputError(f"it holds {len(down)} maps of parcels, and is no scan")
        tr = float(down.step) if is_tr(down.step) else np.nan
        return Grid(as_table(np.asarray(image.dataobj)), columns, tr=tr)
