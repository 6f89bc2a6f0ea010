"""Who trains and who tests. Rows are positions in the cohort's table."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli._util.files import write_csv
from asdcli.arrays import Array
from asdcli.cohort.table import CATEGORIES, CONTROL, read_own_csv
from asdcli.errors import InputError
from asdcli.params import Split

FINAL = -1  # the repeat of the final model's fold
NOBODY = np.empty(0, int)


@dataclass(frozen=True, eq=False)
class Fold:
    repeat: int
    number: int
    train: Array
    test: Array
    inner: Array  # each training subject's inner fold

    @property
    def name(self) -> str:
        return "final" if self.repeat == FINAL else f"{self.repeat}-{self.number}"

    def inner_splits(self, use: str) -> list[tuple[Array, Array]]:
        """Training and validation rows for `folds`, `holdout` (the first of them) or `none`."""
        count = {"folds": self.inner.max(initial=0) + 1, "holdout": 1, "none": 0}[use]
        return [(self.train[self.inner != k], self.train[self.inner == k]) for k in range(count)]

    def seed(self, run_seed: int) -> int:
        entropy = [run_seed, self.repeat - FINAL, self.number]
        return int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 1)


@dataclass(frozen=True, eq=False)
class Folds:
    outer: list[Fold]
    final: Fold  # trains on everyone outside the lockbox
    lockbox: Array

    def first_repeats(self, count: int | None) -> list[Fold]:
        return [fold for fold in self.outer if count is None or fold.repeat < count]

    def save(self, folder: Path, table: pd.DataFrame) -> None:
        subjects = table["subject"].to_numpy()
        for name, folds in (("folds", self.outer), ("final", [self.final])):
            write_csv(folder / f"{name}.csv", pd.concat([_listed(f, subjects) for f in folds]))
        write_csv(folder / "lockbox.csv", table.iloc[self.lockbox][["subject"]])

    @classmethod
    def load(cls, folder: Path, table: pd.DataFrame) -> Folds:
        row_of = pd.Index(table["subject"]).get_indexer

        def read(name: str) -> list[Fold]:
            folds = []
            for (repeat, number), part in read_own_csv(folder / name).groupby(["repeat", "fold"]):
                rows, trains = row_of(part["subject"]), (part["role"] == "train").to_numpy()
                inner = part["inner_fold"][trains].to_numpy(int)
                folds.append(Fold(int(repeat), int(number), rows[trains], rows[~trains], inner))
            return folds

        lockbox = row_of(read_own_csv(folder / "lockbox.csv")["subject"])
        return cls(read("folds.csv"), read("final.csv")[0], lockbox)


def _listed(fold: Fold, subjects: Array) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "repeat": fold.repeat,
            "fold": fold.number,
            "subject": subjects[np.concatenate([fold.train, fold.test])],
            "role": ["train"] * len(fold.train) + ["test"] * len(fold.test),
            "inner_fold": pd.array([*fold.inner, *[None] * len(fold.test)], "Int64"),
        }
    )


def make_folds(table: pd.DataFrame, split: Split, seed: int, lockbox: Array = NOBODY) -> Folds:
    everyone = np.setdiff1d(np.arange(len(table)), lockbox)
    groups = pd.factorize(table["group"])[0]

    def fold(repeat: int, number: int, test: Array) -> Fold:
        train = everyone[~np.isin(groups[everyone], groups[test])]
        _require(table.iloc[train], split.inner_folds, "split.inner_folds", "a training set")
        rng = np.random.default_rng([seed, repeat - FINAL, number + 1])
        units = (
            _by_institution(table.iloc[train], split) if split.inner_by_site else table.iloc[train]
        )
        inner = deal(units, [1 / split.inner_folds] * split.inner_folds, rng)
        return Fold(repeat, number, train, test, inner)

    outer = []
    for repeat in range(split.repeats if split.scheme == "kfold" else 1):
        rng = np.random.default_rng([seed, repeat - FINAL, 0])
        tests = _test_sets(table.iloc[everyone], split, rng)
        outer += [fold(repeat, number, everyone[test]) for number, test in enumerate(tests)]
    return Folds(outer, fold(FINAL, 0, everyone[:0]), lockbox)


def _by_institution(table: pd.DataFrame, split: Split) -> pd.DataFrame:
    """For `deal`, with each institution as one group. A family goes with its first member."""
    institution = table["institution"].groupby(table["group"]).transform("first")
    if institution.nunique() < split.inner_folds:
        raise InputError(
            f"split.inner_by_site needs {split.inner_folds} institutions in each training set, one "
            f"for each inner fold, and there are {institution.nunique()}"
        )
    return table.assign(group=institution, diagnosis=CONTROL)


def _test_sets(table: pd.DataFrame, split: Split, rng: np.random.Generator) -> list[Array]:
    match split.scheme:
        case "kfold":
            _require(table, split.folds, "split.folds", "the cohort")
            dealt = deal(table, [1 / split.folds] * split.folds, rng)
            tests = [dealt == number for number in range(split.folds)]
        case "holdout":
            tests = [deal(table, [split.test_share, 1 - split.test_share], rng) == 0]
        case "external":
            tests = [(table["cohort"] == "second").to_numpy()]
        case "site":
            institutions = table["institution"].to_numpy(str)
            tests = [institutions == name for name in np.unique(institutions)]
            if len(tests) < 2:
                raise InputError("split.scheme=site needs two institutions; the cohort has one")
    if not any(table["diagnosis"][test].nunique() == 2 for test in tests):
        raise InputError(f"with split.scheme={split.scheme} no test set has both diagnoses")
    return tests


def deal(table: pd.DataFrame, shares: list[float], rng: np.random.Generator) -> Array:
    """Give each subject a part, stratified by diagnosis, with groups kept whole.

    Groups are lined up by diagnosis and dealt to whichever part is furthest below its share.
    Stratifying by site too would copy each site's chance share of cases from a test set into its
    training set, and site would then predict even random diagnoses.
    """
    group_of, names = pd.factorize(table["group"])
    sizes = np.bincount(group_of)
    firsts = table.iloc[np.unique(group_of, return_index=True)[1]]
    is_control = (firsts["diagnosis"] == CONTROL).to_numpy()
    counts, total, parts = [0] * len(shares), 0, np.empty(len(names), int)
    for group in np.lexsort([rng.random(len(names)), -sizes, is_control]).tolist():
        total += int(sizes[group])
        deficits = [share * total - count for share, count in zip(shares, counts, strict=True)]
        parts[group] = part = deficits.index(max(deficits))
        counts[part] += int(sizes[group])
    return parts[group_of]


def _require(table: pd.DataFrame, count: int, setting: str, what: str) -> None:
    for diagnosis in CATEGORIES["diagnosis"]:
        found = table["group"][table["diagnosis"] == diagnosis].nunique()
        if found < count:
            raise InputError(
                f"{setting}={count} needs at least {count} unrelated subjects of each diagnosis, "
                f"and {what} has {found} {diagnosis}s"
            )
