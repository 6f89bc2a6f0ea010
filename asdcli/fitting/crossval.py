"""A recipe over folds, a fold per core, with a checkpoint for each."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asdcli._util.files import read_state, write_state
from asdcli.arrays import Array, State
from asdcli.classifiers.base import KernelClassifier, Runtime
from asdcli.cohort.folds import Fold
from asdcli.connectivity.views import View
from asdcli.fitting.dataset import Dataset
from asdcli.fitting.models import fit_models
from asdcli.fitting.steps import NO_STORE, StepStore, TrainingSet
from asdcli.model.fitted import Model
from asdcli.model.recipes import Recipe
from asdcli.model.variants import Variant, variants


@dataclass(frozen=True, eq=False)
class FoldResult:
    """What one model of one fold leaves behind."""

    scores: Array
    probabilities: Array
    state: State  # the classifier's; only its `loss` after the first repeat
    calibration: tuple[float, float]
    choice: dict[str, Any]
    inner_auc: float | None


def save_results(target: Path, results: list[FoldResult]) -> None:
    """One fold's, a variant after another, in one file."""
    small = [(result.calibration, result.choice, result.inner_auc) for result in results]
    arrays = {
        "scores": np.array([result.scores for result in results]),
        "probabilities": np.array([result.probabilities for result in results]),
        "small": np.array(json.dumps(small)),
    }
    states = {f"{n}.{k}": v for n, result in enumerate(results) for k, v in result.state.items()}
    write_state(target, arrays | states)


def load_results(source: Path) -> list[FoldResult]:
    arrays, results = read_state(source), []
    for n, (calibration, *tuning) in enumerate(json.loads(str(arrays["small"]))):
        state = {k.removeprefix(f"{n}."): v for k, v in arrays.items() if k.startswith(f"{n}.")}
        tested = (arrays["scores"][n], arrays["probabilities"][n])
        results.append(FoldResult(*tested, state, tuple(calibration), *tuning))
    return results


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

    @property
    def variants(self) -> list[Variant]:
        """The full model, then its fallbacks."""
        has_ages = self.data.table["age"].notna().any()
        fallbacks = self.recipe.fallbacks
        return variants(self.views, fallbacks.without_age if has_ages else {}, fallbacks.refit)

    def fit(self, fold: Fold) -> Model:
        return self.fit_variants(fold, 1)[0]

    def fit_variants(self, fold: Fold, count: int | None = None) -> list[Model]:
        some, runtime = self.variants[:count], self.runtime_in(fold)
        return fit_models(self.recipe, some, self.data, fold, runtime, self.store)

    def run(self, fold: Fold) -> FoldResult:
        return self.run_variants(fold, 1)[0]

    def run_variants(self, fold: Fold, count: int | None = None) -> list[FoldResult]:
        tested, results = self.data.batch(fold.test), []
        for model in self.fit_variants(fold, count):
            scores = tested.score(model) if len(fold.test) else np.empty(0)
            state = {k: v for k, v in model.state.items() if fold.repeat <= 0 or k == "loss"}
            learnt = (state, model.calibration, model.choice, model.inner_auc)
            results.append(FoldResult(scores, model.probability(scores), *learnt))
        return results

    def models(self, fold: Fold, results: list[FoldResult]) -> list[Model]:
        """Those behind the results of a fold of the first repeat, or of the final fold."""
        training = TrainingSet(self.data, fold.train, self.store)
        return [
            replace(
                training.model(self.recipe.choose(r.choice | v.changes), list(v.views)),
                state=r.state,
                calibration=r.calibration,
                choice=r.choice,
                inner_auc=r.inner_auc,
                needs_age=v.needs_age,
            )
            for v, r in zip(self.variants, results, strict=False)
        ]

    @property
    def takes_gpu(self) -> bool:
        classifier = self.recipe.classifier
        has_kernels = isinstance(classifier, KernelClassifier) and bool(self.views)
        return classifier.takes_gpu or (has_kernels and self.data.is_large)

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
