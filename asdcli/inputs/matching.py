"""Telling which row of the table each file belongs to."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import Path

import pandas as pd

from asdcli.cohort.ids import id_key, occasion_in, person_in
from asdcli.inputs.names import ScanFile, key_within

LONG_NUMBER = re.compile(r"(?:^|_)(\d{4,})$")  # an id by itself, whatever stands before it


def match(
    files: Iterable[ScanFile], table: pd.DataFrame
) -> tuple[dict[int, list[ScanFile]], list[ScanFile]]:
    """The files by their rows' places, and those that have no row."""
    rows: dict[str, list[tuple[int, set[tuple[str, str]]]]] = defaultdict(list)
    for place, subject in table["subject"].dropna().items():
        rows[id_key(person_in(subject))].append((place, _keys(occasion_in(subject).items())))
    aliases = _aliases(table)
    by_name: dict[tuple[str, str], list[ScanFile]] = defaultdict(list)
    for file in files:
        by_name[file.subject, file.traits.atlas].append(file)
    exact = {(id_key(subject), atlas) for subject, atlas in by_name}
    owned: dict[int, list[ScanFile]] = defaultdict(list)
    strays = []
    for (subject, atlas), own in by_name.items():
        for file in own:
            key: str | None = id_key(subject)
            if key not in rows:
                key = _looser(file, rows, aliases)
                key = None if (key, atlas) in exact else key
            occasion = _keys(file.traits.occasion)
            fitting = [row for row in rows.get(key or "", []) if row[1] <= occasion]
            closest = max((len(stated) for _, stated in fitting), default=None)
            for place in (place for place, stated in fitting if len(stated) == closest):
                owned[place].append(file)  # to several only where ids repeat, which is a fault
            if not fitting:
                strays.append(file)
    return owned, strays


def _keys(occasion: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    return {(key, id_key(value)) for key, value in occasion}


def _aliases(table: pd.DataFrame) -> dict[str, str]:
    """Each id with and without its site in front, where that fits one person only."""
    people: dict[str, set[str]] = defaultdict(set)
    for subject, site in table[["subject", "site"]].dropna(subset="subject").to_numpy():
        key = id_key(person_in(subject))
        prefix = f"{id_key(site)}_" if isinstance(site, str) else ""
        for alias in (prefix + key, key.removeprefix(prefix), *LONG_NUMBER.findall(key)):
            people[alias].add(key)
    return {alias: min(keys) for alias, keys in people.items() if len(keys) == 1}


def _looser(file: ScanFile, rows: Container[str], aliases: dict[str, str]) -> str | None:
    key = id_key(file.subject)
    numbers = [number for number in LONG_NUMBER.findall(key) if number in rows]
    # Some pipelines give every subject's file one name, deep in the subject's folder.
    folders = (id_key(person_in(part)) for part in reversed(Path(file.folder).parts))
    has_no_id = file.traits.atlas and not any(map(str.isdigit, key))
    return (
        aliases.get(key)
        or key_within(file.subject, rows)
        or next(iter(numbers), None)
        or next((name for name in folders if has_no_id and name in rows), None)
    )
