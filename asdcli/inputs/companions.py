"""Finding the files that give a scan's repetition time, its motion and its censored volumes."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from asdcli.cohort.ids import OCCASION
from asdcli.inputs.formats import grid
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
# Maps and means of a run have sidecars that end alike, and state no TR.
RUN_ITSELF = re.compile(r"_desc-(denoised|preproc)_bold\.")
OUTLIERS = ("_outliers.tsv",)
ENDINGS = (*SIDECARS, *MOTION, *OUTLIERS)
LEVELS_UP = 3  # from sub-01/ses-1/func to the dataset, whose sidecars every run inherits


@dataclass(frozen=True)
class Run:
    """One file's series or matrix, with its companions."""

    path: Path
    sidecars: tuple[Path, ...] = ()
    motion: Path | None = None
    outliers: Path | None = None
    tr_cell: tuple[Path, str, str] | None = None  # a table of everyone's TRs, a row and a column

    @property
    def files(self) -> list[Path]:
        others = (self.motion, self.outliers, self.tr_cell[0] if self.tr_cell else None)
        return [self.path, *self.sidecars, *filter(None, others)]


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
            return _with_dparsfs(Run(file.path, tuple(sidecars)), file.says("ses"))
        wanted = file.name.removeprefix(label)

        def beside(endings: tuple[str, ...]) -> list[Path]:
            found = _matching(wanted, tuple(name.removeprefix(label) for name in names), endings)
            return [Path(file.folder, label + name) for name in found]

        sidecars = (sidecars or beside(SIDECARS[:1])[:1]) + beside(SIDECARS[1:])[:1]
        for parent in file.path.parents[: LEVELS_UP + 1]:
            shared = self._listed(os.fspath(parent)).get(f"task-{file.says('task')}", [])
            fitting = (name for name in shared if _inherits(wanted, name))
            sidecars += [parent / name for name in sorted(fitting, key=len, reverse=True)]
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

    ranked = sorted(names, key=lambda name: not RUN_ITSELF.search(name))
    return [name for ending in endings for name in ranked if belongs(name, ending)]


def _inherits(scan: str, name: str) -> bool:
    stated = _entities(name.removesuffix(".json") + ".tsv")
    return name.endswith("_bold.json") and stated.items() <= _entities(scan).items()


def _with_dparsfs(run: Run, session: str) -> Run:
    """DPARSF keeps motion and TRs at the top of its working folder, two above the series."""
    name = re.fullmatch(r"ROI(?:Signals|Correlation)_(?:FisherZ_)?(.+)\.\w+", run.path.name)
    if not (name and len(run.path.parents) > 2):
        return run
    top, subject = run.path.parents[2], name[1]
    prefix = f"S{session}_" * (session not in ("", "1"))
    motion = top / "RealignParameter" / subject / f"{prefix}FD_Power_{subject}.txt"
    trs = top / "TRInfo.tsv"
    return replace(
        run,
        motion=motion if motion.is_file() else None,
        tr_cell=(trs, subject, f"{prefix}TR") if trs.is_file() else None,
    )
