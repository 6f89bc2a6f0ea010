"""Which of a series' volumes are data."""

import numpy as np

from asdcli.arrays import Array
from asdcli.errors import InputError
from asdcli.inputs.formats import text

LARGEST_VALUE = 1e12  # sums of squares must fit in float32


def uncensored(series: Array) -> tuple[Array, Array]:
    """The volumes that hold data, demeaned, and each one's number in the run.

    Pipelines write a censored volume as a row of NaN or, as AFNI does, of zeros.
    """
    missing = np.isnan(series)
    is_data = (~missing & (series != 0)).any(axis=1)
    if not is_data.any():
        return np.zeros_like(series), np.arange(len(series))
    absent = missing[is_data].all(axis=0)
    if (gaps := missing & is_data[:, None] & ~absent).any():
        raise InputError(f"{_first(gaps)} is missing; only whole regions or time points may be")
    if (huge := np.abs(series) > LARGEST_VALUE).any():
        raise InputError(f"{_first(huge)} is {series[huge][0]:g}; expected a finite BOLD value")
    series = series[is_data]
    if len(series) < text.MIN_TIME_POINTS:
        raise InputError(
            f"it has {len(series)} time points; at least {text.MIN_TIME_POINTS} are needed"
        )
    varies = series.max(axis=0) > series.min(axis=0)
    return np.where(varies, series - series.mean(axis=0), 0), np.flatnonzero(is_data)


def _first(where: Array) -> str:
    time, region = np.argwhere(where)[0] + 1
    return f"the value at time point {time}, region {region}"
