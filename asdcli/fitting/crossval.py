"""A recipe over folds, a fold per core, with a checkpoint for each."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asdcli._util.files import read_state, write_state
from asdcli.arrays import Array, State
from asdcli.classifiers.base import Runtime
from asdcli.cohort.folds import Fold
from asdcli.connectivity.views import View
from asdcli.fitting.dataset import Dataset
from asdcli.fitting.models import fit_model
from asdcli.fitting.steps import NO_STORE, StepStore, fit_steps
from asdcli.model.fitted import Model
from asdcli.model.phenotypes import fit_encoding
from asdcli.model.recipes import Recipe


@dataclass(frozen=True, eq=False)
class FoldResult:
    """What one fold leaves behind."""

    scores: Array
    probabilities: Array
    state: State  # the classifier's; only its `loss` after the first repeat
    calibration: tuple[float, float]
    choice: dict[str, Any]
    inner_auc: float | None

    def save(self, target: Path) -> None:
        small = {name: getattr(self, name) for name in ("calibration", "choice", "inner_auc")}
        arrays = {"scores": self.scores, "probabilities": self.probabilities}
        state = {f"state.{name}": values for name, values in self.state.items()}
        write_state(target, arrays | state | {"small": np.array(json.dumps(small))})

    @classmethod
    def load(cls, source: Path) -> "FoldResult":
        arrays = read_state(source)
        small = json.loads(str(arrays.pop("small")))
        scores, probabilities = arrays.pop("scores"), arrays.pop("probabilities")
        state = {name.removeprefix("state."): values for name, values in arrays.items()}
        slope, intercept = small.pop("calibration")
        return cls(scores, probabilities, state, (slope, intercept), **small)


@dataclass(frozen=True, eq=False)
class Job:
    """A recipe on a dataset. It is small, so it travels to workers cheaply."""

    recipe: Recipe
    views: list[View]
    data: Dataset
    runtime: Runtime
    store: StepStore = NO_STORE

    def runtime_in(self, fold: Fold) -> Runtime:
        return replace(self.runtime, seed=fold.seed(self.runtime.seed))

    def fit(self, fold: Fold) -> Model:
        runtime = self.runtime_in(fold)
        return fit_model(self.recipe, self.views, self.data, fold, runtime, self.store)

    def run(self, fold: Fold) -> FoldResult:
        model = self.fit(fold)
        scores = model.score(*self.data.subjects(fold.test)) if len(fold.test) else np.empty(0)
        state = {k: v for k, v in model.state.items() if fold.repeat <= 0 or k == "loss"}
        probabilities = model.probability(scores)
        return FoldResult(
            scores, probabilities, state, model.calibration, model.choice, model.inner_auc
        )

    def model(self, fold: Fold, result: FoldResult) -> Model:
        """The model behind an result of the first repeat or the final fold."""
        recipe = self.recipe.choose(result.choice)
        chains = tuple(
            fit_steps(view, steps, self.data, fold.train, self.store)
            for view, steps in recipe.chains(self.views)
        )
        encoding = fit_encoding(self.data.blind(fold.train), recipe.phenotypes, recipe.impute)
        return Model(
            recipe,
            chains,
            encoding,
            result.state,
            result.calibration,
            result.choice,
            result.inner_auc,
        )

    @property
    def peak_bytes(self) -> float:
        chains = self.recipe.choose(self.recipe.choices()[0]).chains(self.views)
        return self.data.peak_bytes(view for view, _ in chains)


def predictions(
    name: str, table: pd.DataFrame, folds: list[Fold], results: list[FoldResult]
) -> pd.DataFrame:
    """The long table that every metric, test and figure derives from."""
    sizes = [len(fold.test) for fold in folds]
    tested = table.iloc[np.concatenate([fold.test for fold in folds])]
    return pd.DataFrame(
        {
            "model": name,
            "repeat": np.repeat([fold.repeat for fold in folds], sizes),
            "fold": np.repeat([fold.number for fold in folds], sizes),
            **{column: tested[column].to_numpy() for column in ("subject", "site", "diagnosis")},
            "score": np.concatenate([result.scores for result in results]),
            "probability": np.concatenate([result.probabilities for result in results]),
        }
    )
