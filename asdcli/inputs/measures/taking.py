"""Reading the tables of measures of one or two cohorts, and what was found on the way."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from asdcli.cohort.ids import id_key
from asdcli.cohort.measures import write_measures
from asdcli.cohort.schema import some
from asdcli.errors import InputError
from asdcli.inputs.measures.joining import joined
from asdcli.inputs.measures.tables import words_in
from asdcli.inputs.roster import Roster

# The diagnosis and the instruments that it is made with. Few of their scores give it away alone.
CLINICAL = re.compile(
    r"\b(diagnosis|dx group|dsm|ados|adi|adir|srs|scq|rbs|vineland|vabs)\b|^(dx|group|aq( total)?)$"
)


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
        _require_apart(name, files, subjects, [part.values for part in parts])
        values = pd.concat(part.values for part in parts).dropna(axis=1, how="all")
        strays = [stray for part in parts for stray in part.strays]
        if values.empty:
            ours = some(subjects["subject"][:3])
            ids = f": its ids are {some(strays[:3])}, and the cohort's {ours}" * bool(strays)
            raise InputError(f"data.measures.{name} has no number for any subject{ids}")
        if clinical := [column for column in values if CLINICAL.search(words_in(column))]:
            raise InputError(
                f"the table {name} may not have the column {some(clinical)}: by its name it is "
                "clinical, so a score would say little about the brain. Move it to the "
                "participants table, or rename it if it is a measure of the brain"
            )
        measured = [set(part.values.dropna(axis=1, how="all")) for part in parts]
        shared = set.intersection(*filter(None, measured))
        if unshared := some(sorted(set(values) - shared)):
            if not shared:
                raise InputError(
                    f"data.measures.{name}: the two cohorts share no measure; give the same names "
                    f"in both to {unshared}"
                )
            notes.append(f"Measures of {name} that one cohort lacks were not used: {unshared}.")
        if strays:
            notes.append(f"Rows of {name} that are of nobody with a scan: {len(strays):,}.")
        if passed := list(dict.fromkeys(column for part in parts for column in part.passed)):
            notes.append(f"Columns of {name} that were not read as measures: {some(passed)}.")
        values = values[sorted(shared)]  # so that the order of files and columns changes nothing
        if stores:
            write_measures(stores, name, values.to_numpy())
        content = values.to_numpy("<f4").tobytes() + repr(list(values)).encode()
        lacking = values.index[values.isna().all(axis=1)].tolist()
        taken[name] = TakenTable(list(values), lacking, hashlib.sha256(content).hexdigest())
    return taken, notes


def _require_apart(
    name: str, files: Mapping[str, list[Path]], subjects: pd.DataFrame, parts: list[pd.DataFrame]
) -> None:
    """Each cohort may have a sub-01, and a file that serves both can't say whose its row is."""
    if len(parts) < 2 or set.isdisjoint(*({f.resolve() for f in own} for own in files.values())):
        return
    first, second = (subjects["subject"][part.dropna(how="all").index] for part in parts)
    if len(both := first[first.map(id_key).isin(second.map(id_key))]):
        raise InputError(
            f"data.measures.{name} is the same files for both cohorts, and each has a subject "
            f"{some(both)}. Put each cohort's table in its own folder, and start the pattern there"
        )
