"""The files of one table of measures, joined, with a row for each of a cohort's subjects."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli.cohort.ids import label_key, occasion_in
from asdcli.errors import InputError
from asdcli.inputs.formats import text
from asdcli.inputs.matching import places_named, session_in
from asdcli.inputs.measures.freesurfer import read_stats, subject_of
from asdcli.inputs.measures.numbers import numbers_in
from asdcli.inputs.measures.tables import read_table

MAX_MEASURES = 20_000


@dataclass(frozen=True, eq=False)
class Measures:
    values: pd.DataFrame  # by the subjects' places; NaN where a subject has no value
    strays: list[str]  # ids that are nobody's
    passed: list[str]  # columns that are no measures


def joined(files: Sequence[Path], subjects: pd.DataFrame) -> Measures:
    """`subjects` has `subject`, `site` and `person`, and perhaps `scanned`, from `sessions_of`.

    Files may differ in people or in measures. Where two have different values under one name, as
    one of areas and one of thicknesses may, each file's name is added to it.
    """
    tables, passed = _read(files)
    ids = list(dict.fromkeys(name for table in tables.values() for name in table.index))
    owners = places_named(ids, subjects)
    placed = {path: _placed(path, table, owners, subjects) for path, table in tables.items()}
    by_name: dict[str, dict[Path, pd.Series]] = defaultdict(dict)
    for path, table in placed.items():
        for name, column in table.items():
            by_name[name][path] = column.dropna()
    if len(by_name) > MAX_MEASURES:
        raise InputError(f"there are {len(by_name):,} measures, and the limit is {MAX_MEASURES:,}")
    columns = {}
    for name, parts in by_name.items():
        values = pd.concat(parts.values()) if len(parts) > 1 else next(iter(parts.values()))
        first = values[~values.index.duplicated()]
        if len(first) == len(values) or np.allclose(first[values.index], values, rtol=1e-3):
            columns[name] = first
        else:
            columns |= _told_apart(name, parts)
    values = pd.DataFrame(columns, index=subjects.index, dtype=float)
    return Measures(values, [name for name in ids if not owners[name]], passed)


def sessions_of(scans: Iterable[Path]) -> set[str]:
    return {session_in(scan.name) or session_in(scan.parent.name) for scan in scans} - {""}


def _read(files: Sequence[Path]) -> tuple[dict[Path, pd.DataFrame], list[str]]:
    """The `.stats` files of one subjects folder make one table."""
    tables, passed = {}, []
    stats: dict[Path, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for path in files:
        if path.suffix.lower() == ".stats":
            folder, subject = subject_of(path)
            with text.naming(path):
                stats[folder][subject] |= read_stats(path)
        else:
            tables[path], more = read_table(path)
            passed += more
    for folder, rows in stats.items():
        with text.naming(folder):
            tables[folder] = numbers_in(pd.DataFrame.from_dict(rows, "index", object))
    return tables, list(dict.fromkeys(passed))


def _placed(
    path: Path, table: pd.DataFrame, owners: dict[str, list[int]], subjects: pd.DataFrame
) -> pd.DataFrame:
    pairs = [(row, place) for row, name in enumerate(table.index) for place in owners[name]]
    rows, places = np.array(pairs, int).reshape(-1, 2).T
    if len(np.unique(places)) == len(places):
        return table.iloc[rows].set_axis(places)
    # Of a subject's rows, those of the sessions of its scans are averaged, as the scans are.
    found = pd.DataFrame({"row": rows, "place": places, "name": table.index[rows]})
    scanned = subjects["scanned"].to_dict() if "scanned" in subjects else {}
    named = zip(found["name"], subjects["subject"][places], places, strict=True)
    found["fit"] = [_fit(name, subject, scanned.get(place, ())) for name, subject, place in named]
    found = found[found["fit"] == found.groupby("place")["fit"].transform("max")]
    found = found.assign(
        occasion=[repr(sorted(occasion_in(name).items())) for name in found["name"]],
        values=pd.util.hash_pandas_object(table, index=False).to_numpy()[found["row"]],
    ).drop_duplicates(["place", "occasion", "values"])
    for place in found["place"][found.duplicated(["place", "occasion"])]:
        raise InputError(
            f"{path}: the rows {' and '.join(found['name'][found['place'] == place])} are both "
            f"{subjects.at[place, 'subject']}'s, and they differ; keep one, or say in each id "
            "which session it is, as in sub-01_ses-2"
        )
    return table.iloc[found["row"]].groupby(found["place"].to_numpy()).mean()


def _fit(name: str, subject: str, scanned: Collection[str]) -> int:
    """How much of a row's session, run and so on is the subject's."""
    stated, own = ({(k, label_key(v)) for k, v in occasion_in(n).items()} for n in (name, subject))
    return len(stated & (own | {("ses", session) for session in scanned}))


def _told_apart(name: str, parts: dict[Path, pd.Series]) -> dict[str, pd.Series]:
    columns = {f"{name} ({path.stem})": values for path, values in parts.items()}
    first, second, *_ = parts
    # Files of other people, such as one for each site, hold the same measures.
    largest = max(parts.values(), key=len).index
    is_alike = any(values.index.isin(largest).mean() < 0.5 for values in parts.values())
    if len(columns) < len(parts) or is_alike:
        raise InputError(
            f"{first} and {second} give a subject different values of {text.quoted(name)}; keep "
            "one of them, or give each an entry of its own in data.measures"
        )
    return columns
