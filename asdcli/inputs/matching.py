"""Telling which row of the table each file belongs to."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from asdcli.cohort.ids import id_key, label_key, occasion_in, person_in
from asdcli.cohort.schema import some
from asdcli.errors import InputError
from asdcli.inputs.names import ANY_ATLAS, UNSAID, ScanFile, Traits, key_within
from asdcli.inputs.phenotypes import of_session

LONG_NUMBER = re.compile(r"(?:^|_)(\d{4,})$")  # an id by itself, whatever stands before it
CONN = re.compile(r"(?:results)?ROI_Subject\d+_Condition")
NO_TRAITS = Traits(ANY_ATLAS, UNSAID, 0, (), (), ())
Occasion = set[tuple[str, str]]


def match(
    files: Iterable[ScanFile], table: pd.DataFrame
) -> tuple[dict[int, list[ScanFile]], list[ScanFile]]:
    """The files by their rows' places, and those that have no row."""
    people = _People(table)
    by_name: dict[tuple[str, str], list[ScanFile]] = defaultdict(list)
    for file in files:
        by_name[file.subject, file.traits.atlas].append(file)
    exact = {(id_key(subject), atlas) for subject, atlas in by_name}
    owned: dict[int, list[ScanFile]] = defaultdict(list)
    strays = []
    for (_, atlas), own in by_name.items():
        for file in own:
            if (key := people.named(file)) is None:
                key = people.loosely_named(file)
                key = None if (key, atlas) in exact else key
            occasion = _keys(file.traits.occasion)
            fitting = [row for row in people.rows.get(key or "", []) if row[1] <= occasion]
            closest = max((len(stated) for _, stated in fitting), default=None)
            for place in (place for place, stated in fitting if len(stated) == closest):
                owned[place].append(file)  # to several only where ids repeat, which is a fault
            if not fitting:
                strays.append(_as_session(file) if key else file)
    # A row that states one of its person's sessions describes no other.
    for place, session in table["session"].dropna().items():
        own, wanted = owned.get(place, []), label_key(session)
        if stated := [file for file in own if label_key(file.says("ses")) == wanted]:
            strays += [_as_session(file) for file in own if file not in stated]
            owned[place] = stated
    return owned, strays


def places_named(names: Iterable[str], table: pd.DataFrame) -> dict[str, list[int]]:
    """The rows that each id of another table stands for: a session's, or all of a person's."""
    people, found = _People(table), {}
    files = {name: ScanFile("", name, person_in(name), NO_TRAITS) for name in names}
    exact = {name: people.named(file) for name, file in files.items()}
    loose = {name: people.loosely_named(files[name]) for name, key in exact.items() if key is None}
    # pilot_03 is not subject 3 in a table that starts most ids as the cohort does.
    prefixes = {_prefix(key) for key in people.rows}
    if 2 * sum(_prefix(id_key(file.subject)) in prefixes for file in files.values()) >= len(files):
        loose = {n: k if k and people.is_spelling(files[n], k) else None for n, k in loose.items()}
    taken = set(exact.values())
    for name in files:
        key = exact[name] or (None if loose[name] in taken else loose[name])
        session = session_in(name)
        # An anatomical scan's runs and acquisitions are not those of the resting scans.
        found[name] = [
            place
            for place, stated in people.rows.get(key or "", [])
            if not session or dict(stated).get("ses", session) == session
        ]
    return found


def session_in(name: str) -> str:
    """The key of the session that an id or a file's name states, or ''."""
    return label_key(occasion_in(name).get("ses", ""))


def require_conns_numbers(strays: Iterable[ScanFile], unmatched: pd.Series) -> None:
    """CONN counts its subjects from 1. Ids with a gap would each get the next person's scan."""
    numbers = dict.fromkeys(file.subject for file in strays if CONN.match(file.name))
    if numbers and len(unmatched):
        raise InputError(
            "CONN numbers its subjects in the project's order, and the table's ids are not those "
            f"numbers: {some(numbers)} has no row, and {some(unmatched)} no file. Use CONN's "
            "numbers as ids, or add a `file` column that names each person's file"
        )


def keys_with_folder(file: ScanFile) -> list[str]:
    """What NYU/sub-01 may be called where another site has a sub-01 too."""
    return [f"{id_key(folder)}_{id_key(file.subject)}" for folder in file.traits.folders]


def _prefix(key: str) -> str:
    return re.sub(r"\d.*", "", key)


def _as_session(file: ScanFile) -> ScanFile:
    """For a stray whose person has a row."""
    return file._replace(subject=of_session(file.subject, file.says("ses") or None))


def _keys(occasion: Iterable[tuple[str, str]]) -> Occasion:
    return {(key, label_key(value)) for key, value in occasion}


class _People:
    """The table's people, by their ids' keys."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.rows: dict[str, list[tuple[int, Occasion]]] = defaultdict(list)
        self.sites: dict[str, set[str]] = defaultdict(set)
        aliases: dict[str, set[str]] = defaultdict(set)
        known = table[["subject", "site", "person"]].dropna(subset="subject")
        for place, subject, site, other_id in known.where(known.notna(), "").itertuples():
            person = person_in(subject)
            key, prefix = id_key(person), site and f"{id_key(site)}_"
            self.rows[key].append((place, _keys(occasion_in(subject).items())))
            self.sites[key].add(prefix)
            # A BIDS label has no punctuation, and NDA's studies name their files by the GUID.
            labels = [
                re.sub(r"[\W_]", "", name) for name in (person, *re.findall("^NDAR.+", other_id))
            ]
            own = (prefix + key, key.removeprefix(prefix), *LONG_NUMBER.findall(key))
            for alias in (*own, *map(id_key, labels)):
                aliases[alias].add(key)
        self.aliases = {alias: min(keys) for alias, keys in aliases.items() if len(keys) == 1}
        self.every_site = set().union(*self.sites.values()) - {""}

    def named(self, file: ScanFile) -> str | None:
        keys = (*keys_with_folder(file), id_key(file.subject))
        return next((key for key in keys if key in self.rows), None)

    def is_spelling(self, file: ScanFile, key: str) -> bool:
        """Whether what stands before the id in a name, if anything, can't make it another's."""
        own = id_key(Path(file.subject).name)
        return own.startswith(key) or own in self.aliases or bool(re.search(r"\d{4}", key))

    def loosely_named(self, file: ScanFile) -> str | None:
        """By another spelling of the id, unless the path names a site that isn't that person's."""
        key = id_key(file.subject)
        numbers = [number for number in LONG_NUMBER.findall(key) if number in self.rows]
        # Some pipelines give every subject's file one name, deep in the subject's folder.
        folders = (id_key(person_in(part)) for part in reversed(Path(file.folder).parts))
        has_no_id = file.traits.atlas and not any(map(str.isdigit, key))
        found = (
            self.aliases.get(key)
            or key_within(file.subject, self.rows)
            or next(iter(numbers), None)
            or next((name for name in folders if has_no_id and name in self.rows), None)
        )
        names = (key, *keys_with_folder(file))
        sites = {site for site in self.every_site for name in names if name.startswith(site)}
        return None if found and sites and not (sites | {""}) & self.sites[found] else found
