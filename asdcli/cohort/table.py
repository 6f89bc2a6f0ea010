"""The validated cohort: who is in it, and where they came from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import pandas as pd

from asdcli._util.files import read_json, write_csv, write_json
from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.params import Classes

CASE, CONTROL = "case", "control"  # in tables; `named` gives the cohort's own words for them
CATEGORIES = {
    "diagnosis": (CASE, CONTROL),
    "sex": ("male", "female", "other"),
    "handedness": ("left", "right", "mixed"),
    "eyes": ("open", "closed"),
}
NUMBERS = ("age", "fiq", "viq", "piq", "motion", "tr")
# Of a subject's scan: the number of its runs, and the minutes of data that censoring left.
SCAN_FACTS = ("runs", "minutes")
# A subject is a `person`, or one of their sessions. `cohort` is first or second. Subjects that
# share a `group` (a person, a family or a repeated scan) stay on one side of every split. An
# `institution` may have several sites.
IDENTIFIERS = ("subject", "person", "cohort", "site", "institution", "group")
TEXT = (*IDENTIFIERS, *CATEGORIES)


def read_own_csv(
    source: Path | IO[bytes], text: tuple[str, ...] = (*TEXT, "model")
) -> pd.DataFrame:
    """Read a table that a stage wrote, keeping ids such as '007' and 'NA' as text."""
    return pd.read_csv(
        source, dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=[""]
    )


def is_case(table: pd.DataFrame) -> Array:
    return (table["diagnosis"] == CASE).to_numpy()


def named(diagnoses: pd.Series, classes: Classes) -> pd.Series:
    """CASE and CONTROL in the cohort's own words, as every output has them."""
    return diagnoses.astype(object).map(classes.model_dump())


@dataclass(frozen=True, eq=False)
class Cohort:
    table: pd.DataFrame  # TEXT, NUMBERS, SCAN_FACTS, covariates, and `scan`: a store's position
    excluded: pd.DataFrame  # subject, site, reason (one of a few short phrases), detail
    atlases: dict[str, Atlas]  # in the order of `data.atlases`
    source: str  # such as 'simulated', 'abide1' or 'abide1+folder'
    description: str  # for people, such as 'ABIDE I (cpac, nofilt_noglobal)'; never a path
    matrix_atlases: list[str]  # those in which any scan is only a correlation matrix
    fingerprint: str  # of the table, the atlases, every scan and every measure
    unfiltered: pd.DataFrame | None = None  # IDENTIFIERS of everyone whose scan was read
    classes: Classes = field(default_factory=Classes)
    covariates: dict[str, str] = field(default_factory=dict)  # further columns: number or category
    repeats: list[list[str]] = field(default_factory=list)  # subjects that have the same scan
    notes: list[str] = field(default_factory=list)  # what reading filled in or passed over
    measures: dict[str, list[str]] = field(default_factory=dict)  # each table's columns
    lacking: dict[str, list[str]] = field(default_factory=dict)  # subjects, by atlas or table

    @property
    def has_series(self) -> bool:
        return not self.matrix_atlases

    def width(self, source: str) -> int:
        """The number of an atlas's edges, or of a table's measures."""
        is_table = source in self.measures
        return len(self.measures[source]) if is_table else self.atlases[source].edges

    def has(self, source: str) -> Array:
        """Which subjects have a scan in this atlas, or a row in this table of measures."""
        return ~self.table["subject"].isin(self.lacking.get(source, [])).to_numpy()

    @property
    def simulated(self) -> bool:
        return "simulated" in self.source

    def save(self, folder: Path) -> None:
        diagnoses = named(self.table["diagnosis"], self.classes)
        write_csv(folder / "cohort.csv", self.table.assign(diagnosis=diagnoses))
        write_csv(folder / "excluded.csv", self.excluded)
        if self.unfiltered is not None:
            write_csv(folder / "unfiltered.csv", self.unfiltered)
        about = {
            "source": self.source,
            "description": self.description,
            "matrix_atlases": self.matrix_atlases,
            "fingerprint": self.fingerprint,
            "classes": self.classes.model_dump(),
            "covariates": self.covariates,
            "repeats": self.repeats,
            "notes": self.notes,
            "measures": self.measures,
            "lacking": self.lacking,
            "atlases": {name: atlas.to_dict() for name, atlas in self.atlases.items()},
        }
        write_json(folder / "about.json", about)

    @classmethod
    def load(cls, folder: Path) -> Cohort:
        about = read_json(folder / "about.json")
        atlases = {k: Atlas.of(k, pd.DataFrame(v)) for k, v in about.pop("atlases").items()}
        if "has_series" in about:  # a run of release 0.1.0, whose lockbox may yet be opened
            about["matrix_atlases"] = [] if about.pop("has_series") else list(atlases)
        classes = about["classes"] = Classes.model_validate(about.get("classes", {}))
        categories = [k for k, kind in about.get("covariates", {}).items() if kind == "category"]
        table = read_own_csv(folder / "cohort.csv", (*TEXT, *categories))
        table["diagnosis"] = table["diagnosis"].map({classes.case: CASE, classes.control: CONTROL})
        excluded = read_own_csv(folder / "excluded.csv")
        unfiltered = read_own_csv(path) if (path := folder / "unfiltered.csv").exists() else None
        return cls(table, excluded, atlases, unfiltered=unfiltered, **about)
