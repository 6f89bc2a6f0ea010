"""Several runs of the pipeline side by side, recipe by recipe."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from asdcli.analysis.comparisons import compare_pairs, holm
from asdcli.analysis.intervals import Sampling, intervals

TESTED = ["difference", "difference_low", "difference_high", "p"]


@dataclass(frozen=True, eq=False)
class Experiment:
    name: str
    data: str  # what the cohort is
    settings: dict[str, Any]  # by dotted key
    predictions: pd.DataFrame
    folds: pd.DataFrame
    sampling: Sampling

    def is_same_as(self, other: Experiment) -> bool:
        return self.settings == other.settings and self.predictions.equals(other.predictions)

    def rows_of(self, recipe: str) -> pd.DataFrame:
        rows = self.predictions[self.predictions["model"] == recipe]
        return rows.assign(model=self.name).sort_values(["repeat", "fold", "subject"])


def side_by_side(experiments: Sequence[Experiment]) -> pd.DataFrame:
    """A row for each recipe and experiment, with its AUC less that of the first to have the recipe.

    That difference is tested only on shared folds. Holm's correction covers the whole table,
    less the recipes that an experiment left as they were.
    """
    found, firsts = [], dict[str, Experiment]()
    for experiment in experiments:
        measured = intervals(experiment.predictions, experiment.sampling, ("auc", "accuracy"))
        for recipe, own in measured.groupby("model", sort=False):
            scores, first = own.set_index("metric"), firsts.setdefault(str(recipe), experiment)
            found.append(
                {
                    "recipe": recipe,
                    "experiment": experiment.name,
                    "auc": scores.at["auc", "value"],
                    "auc_low": scores.at["auc", "low"],
                    "auc_high": scores.at["auc", "high"],
                    "accuracy": scores.at["accuracy", "value"],
                    "against": None if first is experiment else first.name,
                }
                | ({} if first is experiment else _paired(experiment, first, str(recipe)))
            )
    table = pd.DataFrame(found)
    table = table.reindex(columns=list(dict.fromkeys([*table, *TESTED])))
    tested = table["p"][table["difference_low"] != table["difference_high"]].dropna()
    table["p_holm"] = pd.Series(holm(tested.to_numpy()), tested.index).combine_first(table["p"])
    return table.sort_values("recipe", key=lambda names: names.factorize()[0], kind="stable")


def differing(experiments: Sequence[Experiment]) -> dict[str, dict[str, Any]]:
    """Each experiment's values of the settings that they don't all share."""
    keys = dict.fromkeys(key for each in experiments for key in each.settings)
    first = experiments[0].settings
    varied = [k for k in keys if any(each.settings.get(k) != first.get(k) for each in experiments)]
    return {each.name: {key: each.settings.get(key) for key in varied} for each in experiments}


def _paired(one: Experiment, other: Experiment, recipe: str) -> dict[str, float]:
    """Nothing, unless both trained and tested on the same people with the same diagnoses."""
    pair = [one.rows_of(recipe), other.rows_of(recipe)]
    shared = set(pair[0]["repeat"]) & set(pair[1]["repeat"])

    def same(*tables: pd.DataFrame) -> bool:
        first, second = (t[t["repeat"].isin(shared)].reset_index(drop=True) for t in tables)
        return first.equals(second)

    tested = (rows[["repeat", "fold", "subject", "diagnosis"]] for rows in pair)
    if one.data != other.data or not (same(one.folds, other.folds) and same(*tested)):
        return {}
    tests = compare_pairs(pd.concat(pair), {"": [(one.name, other.name)]}, one.sampling)
    auc = tests.loc[tests["metric"] == "auc", ["difference", "low", "high", "p"]]
    return dict(zip(TESTED, auc.to_numpy().ravel(), strict=False))
