"""Everything that derives from a run's predictions, as a set of tables."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import pandas as pd

from asdcli._util.files import write_csv
from asdcli.analysis import calibration, curves
from asdcli.analysis.comparisons import compare, permutation_p
from asdcli.analysis.confounds import Confound, confounds, with_baselines
from asdcli.analysis.intervals import Sampling, intervals
from asdcli.analysis.metrics import summarize
from asdcli.analysis.subsets import score_subsets
from asdcli.arrays import Array
from asdcli.cohort.table import Cohort, read_own_csv
from asdcli.params import Evaluate

TEXT = ("model", "against", "kind", "subset", "confound", "diagnosis", "prediction")


@dataclass(frozen=True, eq=False)
class Evidence:
    baselines: pd.DataFrame  # each `confound`'s `model`
    metrics: pd.DataFrame
    comparisons: pd.DataFrame
    subsets: pd.DataFrame
    roc: pd.DataFrame
    roc_bands: pd.DataFrame
    confusion: pd.DataFrame
    flat_folds: pd.DataFrame
    reliability: pd.DataFrame
    smooth_reliability: pd.DataFrame
    predictive_values: pd.DataFrame
    permutations: pd.DataFrame

    @classmethod
    def of(
        cls,
        own: pd.DataFrame,
        of_baselines: pd.DataFrame,
        cohort: Cohort,
        sampling: Sampling,
        settings: Evaluate,
        null_aucs: dict[str, Array],
        known: Sequence[Confound] = (),
    ) -> Evidence:
        """From the predictions of a run's own models, and those of the baselines.

        `known` are the baselines' confounds, where they are not the cohort's usual ones.
        """
        predictions, baselines = with_baselines(own, of_baselines, known or confounds(cohort))
        # Categories make the many comparisons and groupings of text quick.
        text = ("model", "subject", "site", "diagnosis")
        predictions = predictions.astype(dict.fromkeys(text, "category"))
        roc = curves.roc(predictions)
        return cls(
            baselines=baselines,
            metrics=intervals(predictions, sampling),
            comparisons=compare(predictions, sampling, set(baselines["model"])),
            subsets=score_subsets(predictions, cohort, sampling, settings.low_motion),
            roc=roc,
            roc_bands=curves.roc_bands(predictions, roc, sampling),
            confusion=curves.confusion(predictions, cohort.classes),
            flat_folds=calibration.flat_folds(predictions),
            reliability=calibration.reliability(predictions),
            smooth_reliability=calibration.smooth_reliability(predictions, sampling),
            predictive_values=calibration.predictive_values(
                summarize(predictions), settings.prevalence
            ),
            permutations=_permutation_tests(predictions, null_aucs),
        )

    def save(self, folder: Path) -> None:
        for field in fields(self):
            write_csv(folder / f"{field.name}.csv", getattr(self, field.name))

    @classmethod
    def load(cls, folder: Path) -> Evidence:
        return cls(*(read_own_csv(folder / f"{each.name}.csv", TEXT) for each in fields(cls)))

    def scores(self, metric: str) -> pd.DataFrame:
        """One metric's value, low and high, indexed by model."""
        return self.metrics[self.metrics["metric"] == metric].set_index("model")

    def ranking(self) -> list[str]:
        """Every model and baseline, highest AUC first."""
        return list(self.scores("auc")["value"].sort_values(ascending=False, kind="stable").index)

    def contenders(self, models: list[str]) -> list[str]:
        """A run's own models, best first. A baseline is one only where nothing else ran."""
        own = [name for name in self.ranking() if name in models]
        return [name for name in own if name not in set(self.baselines["model"])] or own


def _permutation_tests(predictions: pd.DataFrame, null_aucs: dict[str, Array]) -> pd.DataFrame:
    found = []
    for model, null in null_aucs.items():
        if len(null):
            first = predictions[(predictions["model"] == model) & (predictions["repeat"] == 0)]
            observed = summarize(first).loc[model, "auc"]
            if pd.notna(observed):
                p = permutation_p(observed, null)
                found.append((model, observed, null.mean(), len(null), p))
    return pd.DataFrame(found, columns=["model", "auc", "null_auc", "permutations", "p"])
