"""A scan in another atlas: each region's series is the mean of those that it overlaps."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from asdcli.arrays import Array
from asdcli.atlases.overlap import TARGETS, overlap
from asdcli.cohort.scans import Scan

LEAST_COVERED = 0.2  # of a region's volume; with less it is empty


@dataclass(frozen=True, eq=False)
class Mapping:
    shares: Array  # source regions by target regions: the share of each target region's volume

    @classmethod
    def of(cls, volumes: Array, target: str) -> Self:
        """From the volumes that regions share with those of a catalogue atlas."""
        whole = overlap(target, target).diagonal() if target in TARGETS else volumes.sum(axis=0)
        return cls((volumes / np.maximum(whole, 1)).astype(np.float32))

    def __call__(self, scan: Scan) -> Scan:
        """Regions are standardized first, so a series and its matrix give the same correlations."""
        if scan.is_matrix:
            return Scan(self.correlations(scan.values), is_matrix=True)
        runs = []
        for run in scan.runs():
            spread = np.where(run.empty, 1, run.values.std(axis=0))
            runs.append((run.values / spread) @ self._weights(~run.empty))
        return replace(scan, values=np.concatenate(runs))

    def correlations(self, matrix: Array) -> Array:
        """An empty region is all zero, in both."""
        weights = self._weights(np.asarray(matrix.any(axis=0)))
        products = weights.T @ matrix @ weights
        spread = np.sqrt(products.diagonal().clip(0))
        return products / np.maximum(np.outer(spread, spread), 1e-12)

    def _weights(self, present: Array) -> Array:
        weights = self.shares * present[:, None]
        return weights * (weights.sum(axis=0) >= LEAST_COVERED)


@cache
def between(source: str, target: str) -> Mapping:
    """Two of the catalogue's atlases, one of which is among `overlap.TARGETS`."""
    return Mapping.of(overlap(source, target), target)
