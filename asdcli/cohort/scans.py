"""A scan in memory, and a cohort's scans on disk."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from asdcli._util.files import read_state, replacing, write_state
from asdcli.arrays import Array


@dataclass(frozen=True, eq=False)
class Scan:
    """Finite float32 values with a column per region of the atlas. An empty region is all zero.

    Either a correlation matrix, or time points by regions: the volumes that censoring left, of one
    run or of several end to end, each run demeaned.
    """

    values: Array
    is_matrix: bool = False
    volumes: Array | None = None  # each row's number in its run; None where none was censored
    trs: tuple[float, ...] = (np.nan,)  # for each run; NaN leaves it to the subject's row
    ends: tuple[int, ...] = ()  # the rows at which the runs before the last one end

    @property
    def empty(self) -> Array:
        return ~np.asarray(self.values.any(axis=0))

    @property
    def time_points(self) -> int | None:
        return None if self.is_matrix else len(self.values)

    def seconds(self, tr: float) -> float:
        """How long the data last. NaN for a matrix, or without a repetition time."""
        if self.is_matrix:
            return np.nan
        return sum(len(run.values) * run.trs[0] for run in self.runs(tr))

    def runs(self, tr: float = np.nan) -> list[Scan]:
        """Each run by itself, with `tr` where it has none of its own."""
        bounds = pairwise([0, *self.ends, len(self.values)])
        return [
            Scan(
                self.values[start:end],
                self.is_matrix,
                None if self.volumes is None else self.volumes[start:end],
                (tr if np.isnan(own) else own,),
            )
            for (start, end), own in zip(bounds, self.trs, strict=True)
        ]

    def filtered(self, function: Callable[[Array, float], Array], tr: float) -> Scan:
        """After `function(series, tr)` on each run's true time axis.

        Censored volumes are bridged by straight lines for the filter, and then dropped again.
        """
        parts = []
        for run in self.runs(tr):
            kept = np.arange(len(run.values)) if run.volumes is None else run.volumes
            kept = kept - kept[0]
            parts.append(function(_bridged(run.values.astype(np.float64), kept), run.trs[0])[kept])
        return replace(self, values=np.concatenate(parts))


def _bridged(series: Array, kept: Array) -> Array:
    if kept[-1] + 1 == len(series):
        return series
    places = np.interp(np.arange(kept[-1] + 1), kept, np.arange(len(kept)))
    before, share = np.floor(places).astype(int), (places % 1)[:, None]
    return series[before] * (1 - share) + series[np.ceil(places).astype(int)] * share


@dataclass(frozen=True)
class ScanStore:
    """One atlas's scans, end to end in one memory-mapped file."""

    folder: Path
    atlas: str

    def write(self, scans: Iterable[Scan]) -> None:
        run_ends, scan_ends, volumes, is_matrix, regions = [0], [0], [], [], 0
        trs: list[float] = []
        with replacing(self.folder / f"{self.atlas}.bin") as partial, partial.open("wb") as file:
            for scan in scans:
                file.write(scan.values.astype("<f4").tobytes())
                rows, regions = scan.values.shape
                run_ends += [run_ends[-1] + end for end in (*scan.ends, rows)]
                trs += scan.trs
                scan_ends.append(len(trs))
                volumes.append(np.arange(rows) if scan.volumes is None else scan.volumes)
                is_matrix.append(scan.is_matrix)
        index: dict[str, Array] = {
            "run_ends": np.array(run_ends),
            "scan_ends": np.array(scan_ends),
            "trs": np.array(trs),
            "volumes": np.concatenate([np.empty(0), *volumes]).astype(np.int32),
            "is_matrix": np.array(is_matrix),
            "regions": np.array(regions),
        }
        write_state(self.folder / f"{self.atlas}.npz", index)

    @cached_property
    def _index(self) -> dict[str, Array]:
        return read_state(self.folder / f"{self.atlas}.npz")

    @cached_property
    def _values(self) -> Array:
        flat = np.memmap(self.folder / f"{self.atlas}.bin", "<f4", mode="r")
        return flat.reshape(-1, int(self._index["regions"]))

    def __getitem__(self, position: int) -> Scan:
        first, last = self._index["scan_ends"][position : position + 2]
        start, *ends, end = self._index["run_ends"][first : last + 1].tolist()
        return Scan(
            np.array(self._values[start:end]),
            bool(self._index["is_matrix"][position]),
            self._index["volumes"][start:end],
            tuple(self._index["trs"][first:last].tolist()),
            tuple(row - start for row in ends),
        )
