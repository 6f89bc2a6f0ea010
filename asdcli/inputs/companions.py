"""The files beside a scan that give its repetition time, its motion and its censored volumes."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from asdcli.arrays import Array
from asdcli.cohort.ids import OCCASION
from asdcli.errors import InputError
from asdcli.inputs.folders import read_sidecar
from asdcli.inputs.formats import grid, text
from asdcli.inputs.formats.text import naming
from asdcli.inputs.names import ENTITY, ScanFile

# The ends of their names, the most trusted first.
SIDECARS = ("_timeseries.json", "_bold.json")
MOTION = (
    "_motion.tsv",
    "_desc-FDPower_motion.1D",
    "_framewise-displacement-power.1D",
    "_desc-linc_qc.tsv",
    "_desc-linc_qc.csv",
    "_desc-confounds_timeseries.tsv",
    "_desc-confounds_regressors.tsv",
)
OUTLIERS = ("_outliers.tsv",)
ENDINGS = (*SIDECARS, *MOTION, *OUTLIERS)
MOTION_KEYS = ("MeanFramewiseDisplacement", "FDMean")
MOTION_COLUMNS = ("framewise_displacement", "mean_fd", "meanFD")
LENGTH_KEYS = ("NumberOfVolumesKept", "NumberOfVolumes")
LEVELS_UP = 3  # from sub-01/ses-1/func to the dataset, whose sidecars every run inherits


@dataclass(frozen=True)
class Run:
    """One file's series or matrix, with its companions."""

    path: Path
    sidecars: tuple[Path, ...] = ()
    motion: Path | None = None
    outliers: Path | None = None

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.path, *self.sidecars, self.motion, self.outliers) if path]


@dataclass(frozen=True, eq=False)
class Facts:
    """What a run's companions say. NaN where they say nothing."""

    tr: float
    motion: float  # mean framewise displacement, before censoring
    length: float  # volumes that were kept
    censored: Array | None  # a flag for each volume that was acquired


@dataclass
class Finder:
    """Lists each folder once, however many scans it holds."""

    folders: dict[str, dict[str, list[str]]] = field(default_factory=dict)

    def run(self, file: ScanFile) -> Run:
        own = f"{grid.stem(Path(file.name))}.json"
        label = own.partition("_")[0]
        names = self._listed(file.folder).get(label, [])
        sidecars = [Path(file.folder, own)] * (own in names)
        if not label.startswith("sub-"):
            return Run(file.path, tuple(sidecars), _dparsf_motion(file))
        wanted = file.name.removeprefix(label)

        def beside(endings: tuple[str, ...]) -> list[Path]:
            found = _matching(wanted, tuple(name.removeprefix(label) for name in names), endings)
            return [Path(file.folder, label + name) for name in found]

        sidecars += [path for path in beside(SIDECARS) if path.name != own][:2]
        for parent in Path(file.folder).parents[:LEVELS_UP]:
            shared = self._listed(os.fspath(parent)).get(f"task-{file.says('task')}", [])
            sidecars += [parent / name for name in shared if _inherits(wanted, name)]
        motion, outliers = (next(iter(beside(ends)), None) for ends in (MOTION, OUTLIERS))
        return Run(file.path, tuple(sidecars), motion, outliers)

    def _listed(self, folder: str) -> dict[str, list[str]]:
        """Possible companions, by the first part of their names."""
        if folder not in self.folders:
            listed = self.folders[folder] = {}
            with suppress(OSError):  # reading the scan will say what is wrong
                names = [entry.name for entry in os.scandir(folder)]  # far quicker than paths
                for name in sorted(name for name in names if name.endswith((".json", *ENDINGS))):
                    listed.setdefault(name.partition("_")[0], []).append(name)
        return self.folders[folder]


def _entities(name: str) -> dict[str, str]:
    return {key.lower(): value for key, value in ENTITY.findall(grid.stem(Path(name)))}


@lru_cache(maxsize=2**10)
def _matching(scan: str, names: tuple[str, ...], endings: tuple[str, ...]) -> list[str]:
    """The names that are of the same run, and of no other atlas or denoising."""
    own = _entities(scan)

    def belongs(name: str, ending: str) -> bool:
        other = _entities(name.removesuffix(ending) + ".tsv")
        same = [*OCCASION, *({"atlas", "seg", "feature", "reg"} & set(other))]
        same += ["desc"] * (ending == SIDECARS[0] and "desc" in other)
        return name.endswith(ending) and all(own.get(key) == other.get(key) for key in same)

    return [name for ending in endings for name in names if belongs(name, ending)]


def _inherits(scan: str, name: str) -> bool:
    stated = _entities(name.removesuffix(".json") + ".tsv")
    return name.endswith("_bold.json") and stated.items() <= _entities(scan).items()


def _dparsf_motion(file: ScanFile) -> Path | None:
    name = re.fullmatch(r"ROI(?:Signals|Correlation)_(?:FisherZ_)?(.+)\.\w+", file.name)
    if not (name and len(file.path.parents) > 2):
        return None
    session = file.path.parents[1].name.removesuffix("Results")
    path = file.path.parents[2] / "RealignParameter" / name[1] / f"{session}FD_Power_{name[1]}.txt"
    return path if path.is_file() else None


def read_facts(run: Run) -> Facts:
    about: dict[str, Any] = {}
    for path in reversed(run.sidecars):
        about |= {key: value for key, value in read_sidecar(path).items() if _number(value) >= 0}

    def stated(*keys: str) -> float:
        return next((_number(about[key]) for key in keys if key in about), np.nan)

    # HALFpipe puts the repetition time under both keys, so the rate counts only by itself.
    rate = stated("SamplingFrequency")
    tr = stated("RepetitionTime") if "RepetitionTime" in about or not rate else 1 / rate
    motion, length, censored = stated(*MOTION_KEYS), stated(*LENGTH_KEYS), None
    if run.motion and np.isnan(motion):
        displacement = _column(run.motion, MOTION_COLUMNS)
        known = displacement[np.isfinite(displacement)]
        motion = known.mean() if len(known) else np.nan
        length = len(displacement) if np.isnan(length) and len(known) > 1 else length
    if run.outliers:
        censored = _column(run.outliers, MOTION_COLUMNS[:1]) > 0
        length = np.count_nonzero(~censored)
    return Facts(tr, motion, length, censored)


def _number(value: object) -> float:
    try:
        return float(text.plain_number(str(value)))
    except ValueError:
        return np.nan


def _column(path: Path, names: tuple[str, ...]) -> Array:
    """The first of these columns that a pipeline's table has, or its only one."""
    with naming(path):
        text.check_file(path)
        lines = [line for line in text.read_text(path).splitlines() if line.strip()]
        if not lines:
            raise InputError("the file is empty")
    separator = "," if path.suffix == ".csv" else "\t"
    header = [cell.strip('" ') for cell in lines[0].split(separator)]
    place = next((header.index(name) for name in names if name in header), None)
    if place is None and len(header) > 1:
        return np.empty(0)
    rows = (line.split(separator) for line in lines[int(np.isnan(_number(header[0]))) :])
    return np.array([_number("".join(row[place or 0 :][:1])) for row in rows])
