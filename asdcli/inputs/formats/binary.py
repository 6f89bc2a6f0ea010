"""Series in NumPy's and MATLAB's formats. Sizes are checked before any values are loaded."""

import math
from pathlib import Path

import numpy as np

from asdcli.arrays import Array
from asdcli.errors import InputError
from asdcli.inputs.formats.text import check_shape, check_size

DPARSF_VARIABLES = ("ROISignals", "ROICorrelation")


def read_npy(path: Path) -> Array:
    try:
        values = np.lib.format.open_memmap(path, mode="r")
    except Exception as error:  # its header is Python source, which fails in many ways
        raise InputError(f"it is not a whole .npy file of numbers ({error})") from None
    return _as_table(np.asarray(values))


def read_mat(path: Path) -> Array:
    from scipy.io import loadmat, whosmat

    try:
        shapes = {
            name: shape
            for name, shape, kind in whosmat(path)
            if sum(side > 1 for side in shape) == 2 and kind.startswith(("double", "single", "int"))
        }
        names = [name for name in DPARSF_VARIABLES if name in shapes][:1] or list(shapes)
        if len(names) != 1:
            found = ", ".join(names) or "no matrix"
            raise InputError(f"expected ROISignals or a single matrix, but it holds {found}")
        check_size(8 * math.prod(shapes[names[0]]))
        return _as_table(loadmat(path, variable_names=names)[names[0]])
    except InputError:
        raise
    except NotImplementedError:
        raise InputError("it is a MATLAB 7.3 file; save it again with save(..., '-v7')") from None
    except Exception as error:  # SciPy has no one exception for a damaged file
        raise InputError(f"it is not a whole MATLAB file ({error})") from None


def _as_table(values: Array) -> Array:
    if values.dtype.kind not in "fiu":
        raise InputError(f"expected real numbers, but it holds {values.dtype}")
    if values.squeeze().ndim != 2:
        raise InputError(f"expected time points by regions, but its shape is {values.shape}")
    check_shape(*values.squeeze().shape)
    with np.errstate(invalid="ignore"):
        return np.array(values.squeeze(), float)
