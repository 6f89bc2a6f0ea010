"""Which of a series' volumes are data."""

from dataclasses import replace

import numpy as np

from asdcli.arrays import Array
from asdcli.cohort.scans import Scan
from asdcli.errors import InputError
from asdcli.inputs.formats import text

LARGEST_VALUE = 1e12  # sums of squares must fit in float32


class TooShort(InputError):
    """Censoring left next to nothing."""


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
    return _demeaned(series[is_data]), np.flatnonzero(is_data)


def censor(scan: Scan, censored: Array) -> Scan:
    """Apply a pipeline's flags, whether it has removed those volumes or interpolated them."""
    kept = np.flatnonzero(~censored)
    volumes = np.arange(len(scan.values)) if scan.volumes is None else scan.volumes
    if volumes[-1] + 1 == len(volumes) == len(kept):
        return replace(scan, volumes=kept)
    if not len(kept) or not kept[-1] <= volumes[-1] < len(censored):
        raise (InputError if len(kept) else TooShort)(
            f"it has {volumes[-1] + 1} time points, but its outliers file keeps {len(kept)} of "
            f"{len(censored)}"
        )
    rows = ~censored[volumes]
    return replace(scan, values=_demeaned(scan.values[rows]), volumes=volumes[rows])


def _demeaned(series: Array) -> Array:
    if len(series) < text.MIN_TIME_POINTS:
        raise TooShort(
            f"it has {len(series)} time points; at least {text.MIN_TIME_POINTS} are needed"
        )
    varies = series.max(axis=0) > series.min(axis=0)
    return np.where(varies, series - series.mean(axis=0), 0)


def _first(where: Array) -> str:
    time, region = np.argwhere(where)[0] + 1
    return f"the value at time point {time}, region {region}"
