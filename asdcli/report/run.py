"""A finished run, as the report reads it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from asdcli._util import layout
from asdcli.analysis.evidence import Evidence
from asdcli.cohort.table import Cohort, read_own_csv
from asdcli.model.recipes import Recipe
from asdcli.params import Classes, Params
from asdcli.report import counts, style, words
from asdcli.report.usage import Usage


@dataclass(frozen=True, eq=False)
class Run:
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
    def folds(self) -> pd.DataFrame:
        return self.read(layout.SPLIT / "folds.csv")

    @cached_property
    def subjects(self) -> pd.DataFrame:
        """The cohort's table without its lockbox."""
        table = self.cohort.table
        return table[table["subject"].isin(self.folds["subject"].unique())]

    @cached_property
    def unit(self) -> str:
        return counts.unit(self.subjects)

    @property
    def classes(self) -> Classes:
        return self.cohort.classes

    @cached_property
    def has_sites(self) -> bool:
        return self.subjects["site"].nunique() > 1

    @cached_property
    def ranking(self) -> list[str]:
        return self.evidence.ranking()

    @cached_property
    def contenders(self) -> list[str]:
        return self.evidence.contenders(self.params.models)

    @property
    def best(self) -> str:
        return self.contenders[0]

    @property
    def featured(self) -> list[str]:
        """The models that get a colour, and a place in the detailed sections."""
        return self.contenders[: len(style.COLOURS)]

    @property
    def baselines(self) -> list[str]:
        return [name for name in self.ranking if name not in self.contenders]

    @cached_property
    def baseline_of(self) -> dict[str, str]:
        """By confound, for those whose values differ."""
        return dict(self.evidence.baselines[["confound", "model"]].to_numpy())

    @property
    def has_only_baselines(self) -> bool:
        return self.best in self.baseline_of.values()

    @property
    def metrics(self) -> list[str]:
        """Those worth showing. At one site, within-site AUC is the AUC again."""
        return [name for name in words.METRIC_NAMES if self.has_sites or name != "within_site_auc"]

    def phenotypes_of(self, model: str) -> list[str]:
        """The columns that a model's classifier is given, less those that never differ."""
        recipe = self.recipes[model]
        given = dict.fromkeys([*recipe.phenotypes, *["age"] * recipe.classifier.reads_age])
        return [name for name in given if self.subjects[name].nunique() > 1]

    @property
    def shown(self) -> list[str]:
        return self.featured + self.baselines

    @property
    def shown_note(self) -> str:
        """A sentence to end a caption with, where some models are left out."""
        if self.featured == self.contenders:
            return ""
        return f" Only the best {len(self.featured)} of {len(self.contenders)} models are shown."

    @cached_property
    def palette(self) -> style.Palette:
        # In the order of `models`, so that a change of rank changes no colour.
        featured = [name for name in self.params.models if name in self.featured]
        return style.Palette(featured, list(self.baseline_of.values()))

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
