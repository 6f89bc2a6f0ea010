"""A finished run, as the report reads it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from asdcli._util import layout
from asdcli._util.files import read_json
from asdcli.analysis.evidence import Evidence
from asdcli.analysis.intervals import MIN_INSTITUTIONS
from asdcli.bundle.start import ORIGIN_FILE, Origin
from asdcli.cohort.table import Cohort, read_own_csv
from asdcli.model.recipes import Recipe
from asdcli.params import Params
from asdcli.report import counts
from asdcli.report.results import Results
from asdcli.report.usage import Usage


@dataclass(frozen=True, eq=False)
class Run(Results):
    params: Params
    recipes: dict[str, Recipe]
    project: Path = Path()

    @cached_property
    def cohort(self) -> Cohort:
        return Cohort.load(self.project / layout.VALIDATE)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.load(self.project / layout.EVALUATE)

    @cached_property
    def usage(self) -> Usage:
        edges, groups = (self.per_model(layout.EXPLAIN, n) for n in ("edges.csv", "groups.csv"))
        # Folds share most of their training subjects: Nadeau and Bengio's correction for that.
        folds = self.folds["fold"].nunique()
        for table in (edges, groups):
            table["importance_se"] *= (1 + folds / max(folds - 1, 1)) ** 0.5
        return Usage.of(edges, groups, self.cohort.atlases)

    @cached_property
    def learning(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The leading model's learning curve, and its gain from end to end."""
        curve, gain = (layout.EVALUATE / f"learning_{part}.csv" for part in ("curve", "gain"))
        return self.read(curve), self.read(gain)

    @cached_property
    def folds(self) -> pd.DataFrame:
        return self.read(layout.SPLIT / "folds.csv")

    @cached_property
    def subjects(self) -> pd.DataFrame:
        """The cohort's table without its lockbox."""
        table = self.cohort.table
        return table[table["subject"].isin(self.folds["subject"].unique())]

    @property
    def models(self) -> list[str]:
        return self.params.models

    @cached_property
    def seen_sites(self) -> set[str]:
        roles = self.folds.merge(self.subjects[["subject", "site"]])
        both = roles.groupby(["repeat", "fold", "site"])["role"].nunique() > 1
        return set(both[both].index.get_level_values("site"))

    @property
    def has_few_institutions(self) -> bool:
        by_institution = self.params.split.scheme == "site"
        return by_institution and self.folds["fold"].nunique() < MIN_INSTITUTIONS

    def uses_imaging(self, model: str) -> bool:
        return bool(self.recipes[model].features)

    def tables_of(self, model: str) -> list[str]:
        views = self.recipes[model].views(self.cohort) if self.cohort.measures else []
        return [f"the table {view.atlas}" for view in views if view.is_table]

    def phenotypes_of(self, model: str) -> list[str]:
        """The columns that a model's classifier is given, less those that never differ."""
        recipe = self.recipes[model]
        given = dict.fromkeys([*recipe.phenotypes, *["age"] * recipe.classifier.reads_age])
        return [name for name in given if self.subjects[name].nunique() > 1]

    @cached_property
    def split(self) -> str:
        """How models were tested, in a phrase."""
        folds, repeats = (self.folds[name].nunique() for name in ("fold", "repeat"))
        is_tested = self.subjects["subject"].isin(self.folds.query("role == 'test'")["subject"])
        tested = counts.headcount(self.subjects[is_tested])
        again = f", repeated {repeats} times" if repeats > 1 else ""
        return {
            "kfold": f"{folds}-fold cross-validation{again}",
            "holdout": f"one holdout of {tested}",
            "site": f"leaving out each of {folds} institutions in turn",
            "external": f"validation in an external cohort of {tested}",
        }[self.params.split.scheme]

    def origin_of(self, model: str) -> Origin:
        """Of a recipe's starting model."""
        return Origin.model_validate(read_json(self.project / layout.TRAIN / model / ORIGIN_FILE))

    def read(self, path: Path) -> pd.DataFrame:
        return read_own_csv(self.project / path)

    def per_model(self, folder: Path, name: str) -> pd.DataFrame:
        """One of each model's tables, end to end under a `model` column, best model first."""
        models = [model for model in self.ranking if model in self.params.models]
        # As text, since a setting's value or a network's name can look like a number.
        text = ("atlas", "a", "b", "value")
        tables = {m: read_own_csv(self.project / folder / m / name, text) for m in models}
        filled = {model: table for model, table in tables.items() if len(table)} or tables
        return pd.concat(filled, names=["model"]).reset_index("model").reset_index(drop=True)
