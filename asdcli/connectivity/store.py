"""A cohort's connectivity on disk: a memory-mapped matrix per view, shared between workers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli._util import fingerprint
from asdcli._util.files import read_json, replacing, write_json
from asdcli._util.parallel import LOCAL, run_tasks
from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.cohort.measures import read_measures
from asdcli.cohort.scans import ScanStore
from asdcli.cohort.table import Cohort
from asdcli.connectivity.views import View, edges
from asdcli.params import Compute

SUBJECTS_PER_TASK = 32
KEY_FILE = "key.json"


@dataclass(frozen=True)
class ViewStore:
    folder: Path
    key: str  # of the cohort and of this code

    @classmethod
    def of(cls, cohort: Cohort, folder: Path) -> ViewStore:
        """The store that this cohort and this code would fill."""
        key = fingerprint.digest(cohort.fingerprint, fingerprint.code(__name__))
        return cls(folder.resolve(), key)

    @classmethod
    def open(cls, folder: Path) -> ViewStore:
        return cls(folder.resolve(), read_json(folder / KEY_FILE))

    def seal(self) -> None:
        write_json(self.folder / KEY_FILE, self.key)

    def path(self, view: View) -> Path:
        return self.folder / f"{view.name}-{self.key}.npy"

    def __getitem__(self, view: View) -> Array:
        return np.asarray(np.load(self.path(view), mmap_mode="r"))

    def ensure(self, view: View, cohort: Cohort, scans: Path, compute: Compute) -> None:
        """Compute the view unless it is there. `scans` is the folder of the scan stores."""
        if self.path(view).exists():
            return
        shape = (len(cohort.table), cohort.width(view.atlas))
        blocks = rows_of(view, cohort, cohort.table, scans, compute)
        # Plain writes: a full disk is then an error, where a memory map would crash.
        with replacing(self.path(view)) as target, target.open("wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            for block in blocks:
                file.write(block.tobytes())


def rows_of(
    view: View, cohort: Cohort, table: pd.DataFrame, scans: Path, compute: Compute = LOCAL
) -> Iterator[Array]:
    """The view for these rows of the cohort's table, a block of subjects at a time."""
    if view.is_table:
        return iter([read_measures(scans, view.atlas, table["scan"].to_numpy())])
    # The view's own atlas, and one other for the steps on the series that want it.
    names = sorted(cohort.atlases, key=lambda name: name != view.atlas)[: 1 + bool(view.before)]
    stores = [(ScanStore(scans, name), cohort.atlases[name]) for name in names]
    subjects = list(zip(table["scan"], table["tr"], strict=True))
    starts = range(0, len(subjects), SUBJECTS_PER_TASK)
    batches = [subjects[start : start + SUBJECTS_PER_TASK] for start in starts]
    return run_tasks(partial(_block, stores, view), batches, view.name, compute, threads=True)


def _block(
    stores: list[tuple[ScanStore, Atlas]], view: View, subjects: list[tuple[int, float]]
) -> Array:
    rows = []
    for position, tr in subjects:
        (scan, atlas), *other = ((store[position], atlas) for store, atlas in stores)
        is_lacking = scan.empty.all()  # its place in the store is blank
        rows.append(
            np.full(atlas.edges, np.nan) if is_lacking else edges(scan, view, tr, atlas, *other)
        )
    return np.array(rows, "<f4")
