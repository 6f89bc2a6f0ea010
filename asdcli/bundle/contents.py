"""What a bundle holds. Nothing here names a subject or a path."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from asdcli.atlases.atlas import Atlas
from asdcli.bundle.reference import Reference
from asdcli.cohort.table import Cohort, is_case
from asdcli.model.fitted import Model
from asdcli.params import Count, Section, Share

FORMAT = "asdcli bundle"
VERSION = 2
MANIFEST = "bundle.json"
ARRAYS = "arrays"
NOTE = "README.txt"  # stands in a folder that has no bundle, and says why
RANGED = ("age", "motion", "tr")


class TrainingData(Section):
    description: str
    source: str
    simulated: bool
    fingerprint: str
    subjects: Count
    sites: Count
    prevalence: Share
    ranges: dict[str, tuple[float, float]]  # of those in RANGED that anyone had

    @classmethod
    def of(cls, cohort: Cohort, table: pd.DataFrame) -> Self:
        """`table` is the part of the cohort that was trained on."""
        known = {name: table[name].dropna() for name in RANGED}
        return cls(
            description=cohort.description,
            source=cohort.source,
            simulated=cohort.simulated,
            fingerprint=cohort.fingerprint,
            subjects=len(table),
            sites=table["site"].nunique(),
            prevalence=is_case(table).mean(),
            ranges={name: (v.min(), v.max()) for name, v in known.items() if len(v)},
        )


@dataclass(frozen=True, eq=False)
class Bundle:
    name: str
    data: TrainingData
    parameters: dict[str, Any]
    libraries: dict[str, str]
    atlases: dict[str, Atlas]
    references: dict[str, Reference]  # by atlas
    models: tuple[Model, ...]

    @property
    def holds_subjects(self) -> bool:
        return any(model.recipe.classifier.holds_subjects for model in self.models)
