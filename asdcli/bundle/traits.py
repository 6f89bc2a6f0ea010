"""The marks that preprocessing leaves on a scan.

global  The mean correlation over its root mean square. Global signal regression brings it to 0.
fast    log10 of the power at the highest frequencies, which a low-pass filter takes away.
band    log of a low-passed scan's typical frequency in Hz, which tells such filters apart.
rank    log of the number of components, which a filter reduces. For where `fast` doesn't show.

The first two are clipped to the span over which they tell preprocessing apart, so that people and
scanners hardly differ in them. NaN marks a trait that a scan doesn't show.
"""

from math import comb

import numpy as np

from asdcli.arrays import Array
from asdcli.cohort.scans import Scan
from asdcli.connectivity.series import standardize

TRAITS = ("global", "fast", "band", "rank")
GLOBAL_SPAN = (0.05, 0.45)  # from regressed out to left in
FAST_SPAN = (-2.0, -0.8)  # from low-passed to unfiltered
FAST_ORDER = 10  # differences of this order pass little but the highest frequencies
SMALLEST_COMPONENT = 0.02  # of one region's variance; rounding leaves smaller ones
FAINT = (1e-5, 1e-3)  # components of this size are the frequencies at a filter's edge
NEARLY_FULL = 0.8  # with more components for its regions, a matrix has no tail to judge by


def traits(scan: Scan, tr: float, with_rank: bool = True) -> dict[str, float]:
    present = ~scan.empty
    found = dict.fromkeys(TRAITS, np.nan)
    if scan.is_matrix:
        correlation = scan.values[np.ix_(present, present)].astype(np.float64)
        found["fast"] = _fast_in_matrix(correlation)
    else:
        runs = [_Run(run, present) for run in scan.runs(tr)]
        values = np.concatenate([run.values for run in runs])
        correlation = values.T @ values / len(values)
        found["fast"] = _median([run.fast() for run in runs])
        if found["fast"] < np.mean(FAST_SPAN):
            found["band"] = _median([run.band() for run in runs])
    found["global"] = global_share(correlation)
    if with_rank:
        found["rank"] = float(np.log(components(correlation)))
    return found


def global_share(connectivity: Array) -> float:
    size = np.sqrt(np.nanmean(np.square(connectivity))) or 1
    return float(np.clip(float(np.nanmean(connectivity) / size), *GLOBAL_SPAN))


def components(correlation: Array) -> int:
    return max(int((np.linalg.eigvalsh(correlation) > SMALLEST_COMPONENT).sum()), 1)


def _fast_in_matrix(correlation: Array) -> float:
    """An unfiltered scan's components stop at its length, while a filtered one's fade out."""
    sizes = np.linalg.eigvalsh(correlation)
    is_rounded = -2 * sizes[0] > FAINT[0]
    if is_rounded or (sizes > FAINT[1]).mean() > NEARLY_FULL:
        return np.nan
    return FAST_SPAN[0] if ((sizes > FAINT[0]) & (sizes <= FAINT[1])).any() else FAST_SPAN[1]


class _Run:
    """Its spectrum is read from differences between volumes, which need no unbroken time axis."""

    def __init__(self, run: Scan, present: Array) -> None:
        self.values = standardize(run.values.compress(present, axis=1))
        self.volumes = np.arange(len(run.values)) if run.volumes is None else run.volumes
        self.tr = run.trs[0]

    def fast(self) -> float:
        over_white_noise = self._power(FAST_ORDER) / comb(2 * FAST_ORDER, FAST_ORDER)
        return float(np.log10(np.clip(over_white_noise, *np.power(10, FAST_SPAN))))

    def band(self) -> float:
        """A difference multiplies a wave of f cycles per volume by 2 sin(πf)."""
        gain = np.sqrt(self._power(2) / (self._power(1) or np.nan))
        cycles = np.arcsin(np.clip(gain / 2, 1e-6, 1)) / np.pi
        return float(np.log(cycles / self.tr))

    def _power(self, order: int) -> float:
        """Of consecutive volumes only. The lower quartile passes over splices that go unstated."""
        unbroken = self.volumes[order:] - self.volumes[:-order] == order
        powers = np.square(np.diff(self.values, order, axis=0)).mean(axis=1)[unbroken]
        return float(np.quantile(powers, 0.25)) if len(powers) else np.nan


def _median(values: list[float]) -> float:
    known = [value for value in values if not np.isnan(value)]
    return float(np.median(known)) if known else np.nan
