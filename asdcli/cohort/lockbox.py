"""Who is set aside from every experiment."""

import hashlib

import numpy as np

from asdcli.arrays import Array
from asdcli.cohort.table import Cohort
from asdcli.errors import InputError
from asdcli.params import Lockbox, unknown

NAMES_TO_SUGGEST = 50


def keep_earlier_members() -> None:
    """Run before `split`, whose earlier outputs DVC then deletes."""


def locked_rows(cohort: Cohort, lockbox: Lockbox) -> Array:
    """Whole groups, drawn by a hash of each id before any filter: no setting lets a subject out."""
    everyone = cohort.table if cohort.unfiltered is None else cohort.unfiltered
    draws = [hashlib.sha256(subject.encode()).digest()[:4] for subject in everyone["subject"]]
    locked = np.array([int.from_bytes(draw) / 2**32 < lockbox.share for draw in draws])
    for kind, given, columns in (
        ("site", lockbox.sites, ["site", "institution"]),
        ("subject", lockbox.subjects, ["subject"]),
    ):
        known = set(everyone[columns].to_numpy().ravel())
        for name in set(given) - known - set(cohort.excluded[kind]):
            problem = unknown(kind, name, sorted(known)[:NAMES_TO_SUGGEST])
            raise InputError(f"split.lockbox: {problem}")
        locked |= everyone[columns].isin(given).any(axis=1).to_numpy()
    return np.flatnonzero(cohort.table["group"].isin(everyone["group"][locked]))
