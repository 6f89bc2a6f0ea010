"""Reading the tables of measures of one or two cohorts, and what was found on the way."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from asdcli.cohort.measures import write_measures
from asdcli.cohort.schema import some
from asdcli.errors import InputError
from asdcli.inputs.measures.joining import joined
from asdcli.inputs.roster import Roster


class TakenTable(NamedTuple):
    columns: list[str]
    lacking: list[int]  # the positions that have no row
    digest: str


def take_tables(
    rosters: Mapping[str, Roster], subjects: pd.DataFrame, stores: Path | None
) -> tuple[dict[str, TakenTable], list[str]]:
    """The tables by name, kept under `stores` if given, and notes for the report."""
    taken, notes = {}, []
    for name in dict.fromkeys(name for roster in rosters.values() for name in roster.measures):
        files = {cohort: roster.measures.get(name, []) for cohort, roster in rosters.items()}
        if not any(files.values()):
            raise InputError(
                f"data.measures.{name}: no file matches. Give a pattern such as 'anatomy/*.tsv', "
                "or a folder, starting from the cohort's folder"
            )
        parts = [joined(own, subjects[subjects["cohort"] == c]) for c, own in files.items()]
        values = pd.concat(part.values for part in parts).dropna(axis=1, how="all")
        strays = [stray for part in parts for stray in part.strays]
        if values.empty:
            ours = some(subjects["subject"][:3])
            ids = f": its ids are {some(strays[:3])}, and the cohort's {ours}" * bool(strays)
            raise InputError(f"data.measures.{name} has no number for any subject{ids}")
        if strays:
            notes.append(f"Rows of {name} that are of nobody with a scan: {len(strays):,}.")
        if passed := list(dict.fromkeys(column for part in parts for column in part.passed)):
            notes.append(f"Columns of {name} that were not read as measures: {some(passed)}.")
        values = values[sorted(values)]  # so that the order of files and columns changes nothing
        if stores:
            write_measures(stores, name, values.to_numpy())
        content = values.to_numpy("<f4").tobytes() + repr(list(values)).encode()
        lacking = values.index[values.isna().all(axis=1)].tolist()
        taken[name] = TakenTable(list(values), lacking, hashlib.sha256(content).hexdigest())
    return taken, notes
