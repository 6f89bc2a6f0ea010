"""What a bundle holds. Nothing here names a subject or a path."""

from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd
from pydantic import Field

from asdcli._util.prose import marked
from asdcli.atlases.atlas import Atlas
from asdcli.bundle.reference import Reference
from asdcli.cohort.table import Cohort, is_case
from asdcli.model.fitted import Model
from asdcli.params import Classes, Count, Section, Share

FORMAT = "asdcli bundle"
VERSION = 2
MANIFEST = "bundle.json"
ARRAYS = "arrays"
NOTE = "README.txt"  # stands in a folder that has no bundle, and says why
ABIDE_LICENCE = "CC BY-NC-SA 3.0, for non-commercial research, as ABIDE I is"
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
    site_names: tuple[str, ...] = ()  # format 1 has none
    classes: Classes = Field(default_factory=Classes)
    covariates: dict[str, str] = Field(default_factory=dict)  # each is a number or a category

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
            site_names=tuple(sorted(table["site"].dropna().unique())),
            classes=cohort.classes,
            covariates=cohort.covariates,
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
    start: Bundle | None = None  # the one that its recipe started from, which scoring needs
    measures: dict[str, list[str]] = field(default_factory=dict)  # each table's columns

    @property
    def lineage(self) -> list[Bundle]:
        """Itself, the bundle that it started from, the one that that did, and so on."""
        return [self, *(self.start.lineage if self.start else ())]

    @property
    def all_atlases(self) -> dict[str, Atlas]:
        """With its start's, to which a scan may be mapped."""
        return (self.start.all_atlases if self.start else {}) | self.atlases

    @property
    def trained_on(self) -> str:
        data = (each.data for each in self.lineage)
        sizes = (f"{each.subjects:,} subjects of {each.description}" for each in data)
        return marked(" and ".join(sizes))

    @property
    def knows_abide1(self) -> bool:
        return any("abide1" in each.data.source for each in self.lineage)

    @property
    def licence(self) -> str | None:
        """The terms that its weights inherit from training data, as far as we know them."""
        return ABIDE_LICENCE if self.knows_abide1 else None

    @property
    def holds_subjects(self) -> bool:
        models = (model for each in self.lineage for model in each.models)
        return any(model.recipe.classifier.holds_subjects for model in models)


def adjusted_sites(model: Model) -> list[str]:
    """The training sites for which a model shifts a subject's edges or score."""
    lists = [state.get("sites", ()) for chain in model.chains for state in chain.states]
    if len(levels := model.encoding.get("site.levels", ())) > 1:
        lists.append(levels)
    return sorted({str(site) for sites in lists for site in sites})
