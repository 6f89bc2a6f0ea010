"""What a model's training scans looked like in one atlas, to hold a new scan against."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asdcli.arrays import Array
from asdcli.cohort.scans import Scan, ScanStore
from asdcli.connectivity.views import View, edges
from asdcli.steps.base import known_mean

SAMPLE = 200  # scans; more would hardly move the mean


@dataclass(frozen=True, eq=False)
class Reference:
    view: View
    mean: Array  # NaN for edges that most scans lack
    low_similarity: float  # the 5th percentile of a scan's similarity to the others' mean
    short_length: int | None  # the 5th percentile of time points; None for matrices

    @classmethod
    def of(cls, store: ScanStore, positions: Sequence[int]) -> "Reference":
        """From evenly spaced scans among these."""
        view = View(store.atlas, "pearson", remove_global=True)
        spaced = np.linspace(0, len(positions) - 1, min(len(positions), SAMPLE)).astype(int)
        scans: list[Scan] = [store[positions[place]] for place in spaced]
        rows = np.array([edges(scan, view) for scan in scans])
        mean = np.where(np.isnan(rows).mean(axis=0) > 0.5, np.nan, known_mean(rows))
        alike = [similarity(row, mean * len(rows) - row) for row in rows]
        lengths = [scan.time_points for scan in scans if scan.time_points]
        short = int(np.percentile(lengths, 5)) if lengths else None
        return cls(view, mean.astype(np.float32), round(float(np.percentile(alike, 5)), 4), short)


def similarity(first: Array, second: Array) -> float:
    """Pearson's r over the edges that both have, and 0 where that is undefined."""
    known = ~np.isnan(first + second)
    if not known.any():
        return 0.0
    first, second = (values[known].astype(np.float64) for values in (first, second))
    first -= first.mean()
    second -= second.mean()
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) or 1))
