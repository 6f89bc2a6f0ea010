"""The files of one table of measures, joined, with a row for each of a cohort's subjects."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli.errors import InputError
from asdcli.inputs.formats import text
from asdcli.inputs.matching import places_named
from asdcli.inputs.measures.freesurfer import read_stats
from asdcli.inputs.measures.tables import numbers_in, read_table

MAX_MEASURES = 20_000


@dataclass(frozen=True, eq=False)
class Measures:
    values: pd.DataFrame  # by the subjects' places; NaN where a subject has no value
    strays: list[str]  # ids that are nobody's
    passed: list[str]  # columns that are no measures


def joined(files: Sequence[Path], subjects: pd.DataFrame) -> Measures:
    """`subjects` has `subject`, `site` and `person`. Files may differ in people or in measures.

    Where two files have different values under one name, as one of areas and one of thicknesses
    may, each file's name is added to it.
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


def _read(files: Sequence[Path]) -> tuple[dict[Path, pd.DataFrame], list[str]]:
    """The `.stats` files of one subjects folder make one table."""
    tables, passed = {}, []
    stats: dict[Path, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for path in files:
        if path.suffix.lower() == ".stats":
            subject = path.absolute().parents[1 if path.parent.name == "stats" else 0]
            with text.naming(path):
                stats[subject.parent][subject.name] |= read_stats(path)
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
    own = table.iloc[rows].set_axis(places)
    for place in own.index[own.index.duplicated()].unique():
        if len(own.loc[place].drop_duplicates()) > 1:
            names = " and ".join(table.index[rows[places == place]])
            raise InputError(
                f"{path}: the rows {names} are both {subjects.at[place, 'subject']}'s, and they "
                "differ; keep one, or say in each id which session it is, as in sub-01_ses-2"
            )
    return own[~own.index.duplicated()]


def _told_apart(name: str, parts: dict[Path, pd.Series]) -> dict[str, pd.Series]:
    columns = {f"{name} ({path.stem})": values for path, values in parts.items()}
    first, second, *_ = parts
    is_alike = any(not values.index.isin(parts[first].index).any() for values in parts.values())
    if len(columns) < len(parts) or is_alike:
        raise InputError(
            f"{first} and {second} give a subject different values of {text.quoted(name)}; keep "
            "one of them, or give each an entry of its own in data.measures"
        )
    return columns
