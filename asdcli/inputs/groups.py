"""Who is the same person, and who must stay on one side of every split."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from asdcli.arrays import Array
from asdcli.cohort.ids import id_key, person_in
from asdcli.inputs.repeats import linked

NO_FAMILY = ("no", "singleton", "unrelated")


def people_and_groups(
    table: pd.DataFrame, copies: Iterable[Sequence[int]] = ()
) -> tuple[Array, Array]:
    """For each row, its person's id, and the first subject of its group.

    Ids, the names of files and a `person` column tell the person. A group is a person with their
    `family`, their `group`, ids of the same stem, and whoever has one of the `copies` of their
    scan.
    """
    own = table["subject"].fillna("").map(person_in)
    same = [
        *_sharing(table, own),
        *_sharing(table, table["named_person"]),
        *_sharing(table, table["person"]),
    ]
    stated = (table[name].map(_family, na_action="ignore") for name in ("family", "group"))
    families = [rows for names in (*stated, _stems(own)) for rows in _sharing(table, names)]
    people, groups = (linked(len(table), sets) for sets in (same, [*same, *families, *copies]))
    return own.to_numpy()[people], table["subject"].to_numpy()[groups]


def _family(cell: str) -> str:
    return "" if cell.casefold() in NO_FAMILY else cell


def _stems(ids: pd.Series) -> pd.Series:
    """s01a and s01b, or s01 and s01_2, are likely one person's scans, or twins."""
    keys = ids.map(id_key).str.replace(r"(?<=\d)_[a-z]$", "", regex=True)
    shorter = keys.str.replace(r"(?<=\d)_\d$", "", regex=True)
    return shorter.where(shorter.isin(keys), keys)


def _sharing(table: pd.DataFrame, names: pd.Series) -> list[list[int]]:
    """The rows of each cohort that have a name in common, however it is spelt."""
    rows = defaultdict(list)
    cohorts = table.get("cohort", [""] * len(table))
    for place, (cohort, name) in enumerate(zip(cohorts, names, strict=True)):
        if isinstance(name, str) and name:
            rows[cohort, id_key(name)].append(place)
    return [places for places in rows.values() if len(places) > 1]
