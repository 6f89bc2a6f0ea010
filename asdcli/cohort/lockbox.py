"""Who is set aside from every experiment. Once drawn, nobody changes sides."""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli._util import layout
from asdcli._util.files import read_json, write_json
from asdcli.arrays import Array
from asdcli.cohort.ids import id_key, person_digest
from asdcli.cohort.table import Cohort, read_own_csv
from asdcli.errors import InputError
from asdcli.params import Lockbox, load, read_yaml, unknown

FORMAT = "asdcli lockbox 1"
NAMES_TO_SUGGEST = 50
Draws = dict[str, dict[str, list[str]]]  # by share: the digests of those `inside` and `outside`


def locked_rows(cohort: Cohort, lockbox: Lockbox) -> Array:
    """Whole groups, chosen before any filter, so that no setting lets a subject out."""
    everyone = cohort.table if cohort.unfiltered is None else cohort.unfiltered
    locked = _drawn(everyone, lockbox.share) if lockbox.share else np.zeros(len(everyone), bool)
    for kind, given, columns in (
        ("site", lockbox.sites, ["site", "institution"]),
        ("subject", lockbox.subjects, ["subject", "person"]),
    ):
        keys = everyone[columns].map(id_key)
        known = {*keys.to_numpy().ravel(), *cohort.excluded[kind].dropna().map(id_key)}
        for name in (name for name in given if id_key(name) not in known):
            problem = unknown(kind, name, sorted(set(everyone[kind]))[:NAMES_TO_SUGGEST])
            raise InputError(f"split.lockbox: {problem}")
        locked = locked | keys.isin(set(map(id_key, given))).any(axis=1).to_numpy()
    return np.flatnonzero(cohort.table["group"].isin(everyone["group"][locked]))


def _drawn(everyone: pd.DataFrame, share: float) -> Array:
    """One draw for each group, by a hash of its first person's id, unless it is on record."""
    draws, groups = _stored(), everyone["group"]
    digests = everyone["subject"].map(person_digest)
    # A larger share keeps the members of every smaller one.
    inside = [d for key, draw in draws.items() if float(key) <= share for d in draw["inside"]]
    outside = draws.get(repr(share), {}).get("outside", [])
    was_inside, was_outside = (
        digests.isin(d).groupby(groups).transform("any") for d in (inside, outside)
    )
    first = everyone["person"].groupby(groups).transform("min")
    lots = first.map(
        lambda name: int.from_bytes(hashlib.sha256(name.encode()).digest()[:4]) / 2**32
    )
    locked = was_inside | (~was_outside & (lots < share))
    _store(draws, share, set(digests[locked]), set(digests[~locked]))
    return locked.to_numpy()


def keep_earlier_members() -> None:
    """Put a lockbox that only `data/split` holds on record, before DVC deletes that folder."""
    with suppress(FileNotFoundError):
        inside = _digests(layout.SPLIT / "lockbox.csv")
        if inside and not _stored() and (share := _share_that_ran()):
            _store({}, share, inside, _digests(layout.SPLIT / "final.csv"))


def _digests(table: Path) -> set[str]:
    return set(read_own_csv(table)["subject"].map(person_digest))


def _share_that_ran() -> float:
    with suppress(FileNotFoundError, LookupError, TypeError):
        ran = read_yaml(Path("dvc.lock"))["stages"]["split"]["params"]["params.yaml"]
        return float(ran["split"]["lockbox"]["share"])
    return load(layout.PARAMS).split.lockbox.share


def _stored() -> Draws:
    if not layout.LOCKBOX.exists():
        return {}
    with suppress(ValueError, LookupError, TypeError):
        if (content := read_json(layout.LOCKBOX))["format"] == FORMAT:
            return dict(content["draws"])
    raise InputError(
        f"{layout.LOCKBOX} is not asdcli's record of the lockbox; restore it, or move it away"
    )


def _store(draws: Draws, share: float, inside: set[str], outside: set[str]) -> None:
    earlier = draws.get(repr(share), {"inside": [], "outside": []})
    inside = inside.union(earlier["inside"])
    draw = {"inside": sorted(inside), "outside": sorted(outside.union(earlier["outside"]) - inside)}
    if draw != earlier:
        write_json(layout.LOCKBOX, {"format": FORMAT, "draws": draws | {repr(share): draw}})
