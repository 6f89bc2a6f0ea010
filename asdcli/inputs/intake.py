"""Reading every scan of one or two cohorts into scan stores, and what was found on the way."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli._util.files import read_json, write_csv, write_json
from asdcli._util.parallel import run_tasks
from asdcli.atlases.atlas import Atlas
from asdcli.cohort.scans import Scan, ScanStore
from asdcli.cohort.schema import listed
from asdcli.errors import InputError
from asdcli.inputs.formats.grid import read_grid
from asdcli.inputs.formats.text import naming
from asdcli.inputs.roster import Roster, exclusions
from asdcli.inputs.series import NoSignal, infer_atlas, scan_in_grid
from asdcli.params import MAX_SUBJECTS, Compute

MOST_LOST = 0.1  # share of a cohort that may be left out for lacking one of its atlases
WORTH_PROCESSES = 400  # files; for fewer, starting workers takes longer than reading
FEWEST_FOR_SHAPE = 50  # time points
INFERENCE_FILES = 9


@dataclass(frozen=True, eq=False)
class Intake:
    table: pd.DataFrame  # cleaned text, `cohort` and `row`; a row per position in the scan stores
    scans: pd.DataFrame  # per position and atlas: time_points, empty_share, digest, shape
    excluded: pd.DataFrame
    atlases: dict[str, Atlas]
    cohorts: dict[str, dict[str, str]]  # first and perhaps second: description, table_name

    def save(self, folder: Path) -> None:
        for name in ("table", "scans", "excluded"):
            write_csv(folder / f"{name}.csv", getattr(self, name))
        atlases = {name: atlas.to_dict() for name, atlas in self.atlases.items()}
        write_json(folder / "about.json", {"cohorts": self.cohorts, "atlases": atlases})

    @classmethod
    def load(cls, folder: Path) -> "Intake":
        read = partial(pd.read_csv, dtype=object, keep_default_na=False, na_values=[""])
        numbers = {"position": int, "time_points": float, "empty_share": float}
        about = read_json(folder / "about.json")
        return cls(
            read(folder / "table.csv").astype({"row": int}),
            read(folder / "scans.csv").astype(numbers),
            read(folder / "excluded.csv"),
            {name: Atlas.of(name, pd.DataFrame(v)) for name, v in about["atlases"].items()},
            about["cohorts"],
        )


def take_in(
    rosters: Mapping[str, Roster],
    named: Mapping[str, Atlas | None],
    stores: Path | None,
    compute: Compute,
) -> tuple[Intake, list[str]]:
    """Read the scans, keeping them under `stores` if given. Also returns every file's fault."""
    names = _shared_atlases(rosters, list(named))
    tables, excluded, faults = [], [], []
    paths: dict[str, list[Path]] = {name: [] for name in names}
    for cohort, roster in rosters.items():
        table, lacking = _complete_rows(roster, names)
        tables.append(table.assign(cohort=cohort, row=table.index))
        excluded.append(pd.concat([roster.excluded, lacking]).assign(cohort=cohort))
        faults += roster.faults
        for name in names:
            paths[name] += [roster.files[name][row] for row in table.index]
    if (count := sum(map(len, tables))) > MAX_SUBJECTS:
        raise InputError(f"there are {count:,} subjects, and the limit is {MAX_SUBJECTS:,}")
    atlases = {name: named[name] or _inferred(name, paths[name]) for name in names}
    facts: list[dict[str, object]] = []
    for name, atlas in atlases.items():
        scans = _read_all(paths[name], atlas, compute, facts, faults)
        if stores is None:
            for _ in scans:
                pass
        else:
            ScanStore(stores, name).write(scans)
    cohorts = {
        cohort: {"description": roster.description, "table_name": roster.table_name}
        for cohort, roster in rosters.items()
    }
    table = pd.concat([table.astype(object) for table in tables], ignore_index=True)
    return Intake(table, pd.DataFrame(facts), pd.concat(excluded), atlases, cohorts), faults


def _shared_atlases(rosters: Mapping[str, Roster], names: list[str]) -> list[str]:
    shared = [name for name in names if all(name in roster.files for roster in rosters.values())]
    if shared:
        return shared
    if faults := [fault for roster in rosters.values() for fault in roster.faults]:
        raise InputError("no subject has a usable file:" + listed(faults))
    has = "; ".join(f"the {name} has {', '.join(r.files)}" for name, r in rosters.items())
    raise InputError(f"the two cohorts share no atlas: {has}")


def _complete_rows(roster: Roster, names: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that have every atlas, and the exclusions of those that don't."""
    lacks = pd.Series(
        [", ".join(n for n in names if row not in roster.files[n]) for row in roster.table.index],
        roster.table.index,
        dtype=object,
    )
    incomplete = lacks != ""
    if incomplete.mean() > MOST_LOST and (incomplete.sum() > 1 or incomplete.all()):
        counts = ", ".join(f"{len(roster.files[name]):,} have {name}" for name in names)
        raise InputError(
            f"mixed atlases: of {len(lacks):,} subjects in {roster.table_name}, {counts}. Every "
            "subject needs the same ones: add the missing files, or keep only one atlas under "
            "data.atlases in params.yaml"
        )
    detail = "no file for " + lacks[incomplete]
    return roster.table[~incomplete], exclusions(roster.table[incomplete], "missing atlas", detail)


def _inferred(name: str, paths: list[Path]) -> Atlas:
    """The regions that most of the first few files have, so that one odd file gets the blame."""
    found, faults = [], []
    for path in paths[:INFERENCE_FILES]:
        try:
            found.append(infer_atlas(name, path))
        except InputError as error:
            faults.append(error)
    if not found:
        raise faults[0]
    sizes = [atlas.size for atlas in found]
    return max(found, key=lambda atlas: sizes.count(atlas.size))


def _read_all(
    paths: list[Path],
    atlas: Atlas,
    compute: Compute,
    facts: list[dict[str, object]],
    faults: list[str],
) -> Iterator[Scan]:
    """Yield each scan in turn, adding to `facts` and `faults`."""
    workers = compute.workers if len(paths) >= WORTH_PROCESSES else 1
    here = compute.model_copy(update={"cluster": None, "workers": workers})
    tasks = [(path, Path.cwd()) for path in paths]
    results = run_tasks(partial(_read, atlas), tasks, f"Reading {atlas.name}", here)
    for position, (scan, fact, fault) in enumerate(results):
        facts.append({"position": position, "atlas": atlas.name, **fact})
        if fault:
            faults.append(fault)
        yield scan


def _read(atlas: Atlas, task: tuple[Path, Path]) -> tuple[Scan, dict[str, object], str | None]:
    path, project = task  # a worker that is reused may have started in another folder
    scan, fault = Scan(np.zeros((1, atlas.size), np.float32)), None
    try:
        with naming(path):
            _, scan = scan_in_grid(read_grid(project / path), [atlas])
    except NoSignal:
        pass  # its share of empty regions is 1, for which `validate` leaves it out
    except InputError as error:
        fault = str(error)
    digest = hashlib.sha256(scan.values.tobytes()).hexdigest()[:32]
    facts = {
        "time_points": scan.time_points,
        "empty_share": np.nan if fault else scan.empty.mean(),
        "digest": digest,
        "shape": _shape_digest(scan) or digest,
    }
    return scan, facts, fault


def _shape_digest(scan: Scan) -> str | None:
    """Where four regions rise and fall: the same for a copy that was rescaled or saved again."""
    if (scan.time_points or 0) < FEWEST_FOR_SHAPE:
        return None
    present = np.flatnonzero(~scan.empty)
    regions = present[np.linspace(0, len(present) - 1, 4).astype(int)]
    return hashlib.sha256((np.diff(scan.values[:, regions], axis=0) > 0).tobytes()).hexdigest()[:32]
