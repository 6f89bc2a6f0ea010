"""Reading every scan of one or two cohorts into scan stores, and what was found on the way."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asdcli._util.files import read_json, write_csv, write_json
from asdcli._util.parallel import run_tasks
from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.cohort.scans import Scan, ScanStore
from asdcli.errors import InputError
from asdcli.inputs import repeats
from asdcli.inputs.companions import Run
from asdcli.inputs.measures.joining import sessions_of
from asdcli.inputs.measures.taking import TakenTable, take_tables
from asdcli.inputs.roster import MISSING_ATLAS, Roster, exclusions
from asdcli.inputs.runs import read_runs
from asdcli.inputs.series import NoSignal, infer_atlas, read_scan
from asdcli.params import MAX_SUBJECTS, Compute

WORTH_PROCESSES = 400  # files; for fewer, starting workers takes longer than reading
INFERENCE_FILES = 9
FACTS = ("runs", "time_points", "empty_share", "tr", "motion")


@dataclass(frozen=True, eq=False)
class Intake:
    table: pd.DataFrame  # cleaned text, `cohort` and `fault`; a row per position in the scan stores
    scans: pd.DataFrame  # for each position's atlases: FACTS, digest, fault
    excluded: pd.DataFrame
    atlases: dict[str, Atlas]
    cohorts: dict[str, dict[str, str]]  # first and perhaps second: description, table_name
    repeats: list[list[int]]  # positions that share a scan
    notes: list[str]
    measures: dict[str, TakenTable]

    def save(self, folder: Path) -> None:
        for name in ("table", "scans", "excluded"):
            write_csv(folder / f"{name}.csv", getattr(self, name))
        about = {name: getattr(self, name) for name in ("cohorts", "repeats", "notes")}
        atlases = {name: atlas.to_dict() for name, atlas in self.atlases.items()}
        measures = {name: taken._asdict() for name, taken in self.measures.items()}
        write_json(folder / "about.json", about | {"atlases": atlases, "measures": measures})

    @classmethod
    def load(cls, folder: Path) -> Intake:
        read = partial(pd.read_csv, dtype=object, keep_default_na=False, na_values=[""])
        about = read_json(folder / "about.json")
        return cls(
            read(folder / "table.csv").astype({"row": int}),
            read(folder / "scans.csv").astype({"position": int} | dict.fromkeys(FACTS, float)),
            read(folder / "excluded.csv"),
            {name: Atlas.of(name, pd.DataFrame(v)) for name, v in about.pop("atlases").items()},
            measures={name: TakenTable(**v) for name, v in about.pop("measures").items()},
            **about,
        )


def take_in(rosters: Mapping[str, Roster], stores: Path | None, compute: Compute) -> Intake:
    """Read the scans, keeping them under `stores` if given. A bad file is noted, not raised."""
    names = _shared_atlases(rosters)
    tables, excluded = [], []
    runs: dict[str, list[list[Run]]] = {name: [] for name in names}
    for cohort, roster in rosters.items():
        table, lacking = _rows_with_scans(roster, names)
        tables.append(table.assign(cohort=cohort, fault=table.index.map(roster.faults.get)))
        excluded.append(pd.concat([roster.excluded, lacking]).assign(cohort=cohort))
        for name in names:
            runs[name] += [roster.runs[name].get(place, []) for place in table.index]
    table = pd.concat([table.astype(object) for table in tables], ignore_index=True)
    if len(table) > MAX_SUBJECTS:
        raise InputError(f"there are {len(table):,} subjects, and the limit is {MAX_SUBJECTS:,}")

    paths = ((run.path for own in each for run in own) for each in zip(*runs.values(), strict=True))
    has_tables = any(roster.measures for roster in rosters.values())
    scanned_in = list(map(sessions_of, paths)) if has_tables else None
    measures, remarks = take_tables(rosters, table.assign(scanned=scanned_in), stores)
    first = next(iter(rosters.values()))
    atlases = {name: first.atlases[name] or _inferred(name, runs[name]) for name in names}
    trs = pd.to_numeric(table["tr"], errors="coerce").tolist()
    facts: list[dict[str, Any]] = []
    alike = []
    for name, atlas in atlases.items():
        sketches: list[Array] = []
        scans = _read_all(list(zip(runs[name], trs, strict=True)), atlas, compute, facts, sketches)
        if stores is None:
            for _ in scans:
                pass
        else:
            ScanStore(stores, name).write(scans)
        alike += repeats.repeats(sketches)
    noted = Counter(note for _, note in {(f["position"], n) for f in facts for n in f.pop("notes")})
    notes = [note for roster in rosters.values() for note in roster.notes] + remarks
    notes += [f"For {n:,} of the subjects, {note}." for note, n in sorted(noted.items())]
    cohorts = {
        cohort: {"description": roster.description, "table_name": roster.table_name}
        for cohort, roster in rosters.items()
    }
    scanned = pd.DataFrame(facts, columns=["position", "atlas", *FACTS, "digest", "fault"])
    return Intake(table, scanned, pd.concat(excluded), atlases, cohorts, alike, notes, measures)


def _shared_atlases(rosters: Mapping[str, Roster]) -> list[str]:
    first, *others = rosters.values()
    if shared := [name for name in first.runs if all(name in other.runs for other in others)]:
        return shared
    if fault := next((f for roster in rosters.values() for f in roster.faults.values()), None):
        raise InputError(f"no subject has a usable file. For the first, {fault}")
    has = "; ".join(f"the {name} has {', '.join(r.runs)}" for name, r in rosters.items())
    raise InputError(f"the two cohorts share no atlas: {has}")


def _rows_with_scans(roster: Roster, names: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that have any of these atlases or a fault, and the exclusions of the others."""
    has_any = roster.table.index.isin([*roster.faults, *(p for n in names for p in roster.runs[n])])
    lacking = exclusions(roster.table[~has_any], MISSING_ATLAS, f"no file for {', '.join(names)}")
    return roster.table[has_any], lacking


def _inferred(name: str, runs: list[list[Run]]) -> Atlas:
    """The regions that most of the first few files have, so that one odd file gets the blame."""
    found, faults = [], []
    for own in [own for own in runs if own][:INFERENCE_FILES]:
        try:
            found.append(infer_atlas(name, own[0].path))
        except InputError as error:
            faults.append(error)
    if not found:
        raise faults[0]
    sizes = [atlas.size for atlas in found]
    return max(found, key=lambda atlas: sizes.count(atlas.size))


def _read_all(
    tasks: list[tuple[list[Run], float]],
    atlas: Atlas,
    compute: Compute,
    facts: list[dict[str, Any]],
    sketches: list[Array],
) -> Iterator[Scan]:
    """Yield each subject's scan in turn, adding to `facts` and `sketches`."""
    files = sum(len(runs) for runs, _ in tasks)
    workers = compute.workers if files >= WORTH_PROCESSES else 1
    here = compute.model_copy(update={"cluster": None, "workers": workers})
    results = run_tasks(partial(_read, atlas, Path.cwd()), tasks, f"Reading {atlas.name}", here)
    for position, (scan, fact, sketch) in enumerate(results):
        if fact:
            facts.append({"position": position, "atlas": atlas.name, "notes": [], **fact})
        sketches.append(sketch)
        yield scan


def _read(
    atlas: Atlas, project: Path, task: tuple[list[Run], float]
) -> tuple[Scan, dict[str, Any], Array]:
    runs, tr = task
    blank = Scan(np.zeros((1, atlas.size), np.float32))
    try:
        with chdir(project):  # a worker that is reused may have started in another folder
            reading = read_runs(runs, partial(read_scan, atlas=atlas), tr) if runs else None
    except NoSignal:
        return blank, {"empty_share": 1.0}, repeats.sketch(blank)[:0]
    except InputError as error:
        return blank, {"fault": str(error)}, repeats.sketch(blank)[:0]
    if reading is None:
        return blank, {}, repeats.sketch(blank)[:0]
    scan = reading.scan
    content = scan.values.tobytes() + repr((scan.trs, scan.ends)).encode()
    content += b"" if scan.volumes is None else scan.volumes.astype("<i4").tobytes()
    facts = {
        "runs": len(reading.parts),
        "time_points": scan.time_points,
        "empty_share": scan.empty.mean(),
        "tr": reading.tr,
        "motion": reading.motion,
        "digest": hashlib.sha256(content).hexdigest()[:32],
        "notes": reading.notes,
    }
    return scan, facts, np.concatenate([repeats.sketch(part) for part in reading.parts])
