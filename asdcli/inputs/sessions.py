"""BIDS's sessions.tsv files, which say whether a person's sessions can be one subject."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from asdcli.cohort.ids import id_key, label_key
from asdcli.cohort.schema import fault_in
from asdcli.cohort.table import NUMBERS
from asdcli.inputs.cells import code
from asdcli.inputs.columns import read_columns
from asdcli.inputs.folders import read_sidecar
from asdcli.inputs.formats.text import naming
from asdcli.inputs.phenotypes import NAMES, cleaned
from asdcli.params import Data

# Sessions that differ in one of these aren't combined.
APART = ("age", "diagnosis", "other_group", "site", "tr")
Sessions = dict[tuple[str, str], dict[str, Any]]  # known cells, by the keys of person and session


def session_tables(folders: Sequence[Path], people: Iterable[str]) -> list[Path]:
    """In these datasets: one table for everyone, or one in each person's folder."""
    names = ["sessions.tsv", *(f"{p}/{p}_sessions.tsv" for p in people if p.startswith("sub-"))]
    return [path for f in dict.fromkeys(folders) for name in names if (path := f / name).is_file()]


def sidecars_of(table: Path, participants: Path) -> list[Path]:
    """From the least to the most specific."""
    places = (participants, participants.with_name("sessions"), table)
    return [path.with_suffix(".json") for path in places]


def read_sessions(tables: Sequence[Path], participants: Path, data: Data) -> Sessions:
    sessions: Sessions = {}
    alike: dict[str, tuple[dict[str, Any], list[pd.DataFrame]]] = {}
    sidecars: dict[Path, dict[str, Any]] = {}
    for path in tables:
        about: dict[str, Any] = {}
        for sidecar in sidecars_of(path, participants):
            about |= sidecars.get(sidecar) or sidecars.setdefault(sidecar, read_sidecar(sidecar))
        with naming(path):
            raw = read_columns(path, data, [], "session")
        if "subject" not in raw:
            raw["subject"] = path.parent.name
        alike.setdefault(repr((about, raw.attrs)), (about, []))[1].append(raw)
    # Cleaning costs about the same for one table as for thousands end to end.
    for about, parts in alike.values():
        with naming(tables[0]):
            table = cleaned(pd.concat(parts, ignore_index=True), data, about)
        for row in table.dropna(subset=["subject", "session"]).to_dict("records"):
            key = id_key(row["subject"]), label_key(row["session"])
            passed = set(NAMES) - {"site"} | {"row"}
            sessions[key] = {k: v for k, v in row.items() if k not in passed and pd.notna(v)}
    return sessions


def fault_among(sessions: dict[str, dict[str, Any]]) -> str:
    """The first bad number of a person's sessions, which would else be blamed on their row."""
    for label, known in sessions.items():
        for name in NUMBERS:
            if name in known and (fault := fault_in(name, known[name])):
                return f"in the sessions.tsv (session {label}), {fault}"
    return ""


def differ(rows: Sequence[dict[str, Any]]) -> bool:
    values = ({code(row[name]) for row in rows if pd.notna(row[name])} for name in APART)
    return any(len(own) > 1 for own in values)


def combined(row: dict[str, Any], sessions: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """One row for these sessions: their mean motion, and of all else the first that is known."""
    for known in reversed(sessions):
        row = with_session(row, known)
    motions = [known["motion"] for known in sessions if "motion" in known]
    return row | {"motion": repr(fmean(map(float, motions)))} if motions else row


def with_session(row: dict[str, Any], known: dict[str, Any]) -> dict[str, Any]:
    """A session's own values outrank the person's."""
    has_own = known.keys() & {"diagnosis", "other_group"}
    return (
        row | (dict.fromkeys(["diagnosis", "other_group"], float("nan")) if has_own else {}) | known
    )
