"""The figures that a saved model quotes for itself."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from asdcli.params import Section

QUANTILES = np.linspace(0, 1, 21)


class Score(Section):
    """How a model's recipe did on subjects that it wasn't trained on."""

    # A `split.scheme`, or `inner`: the folds that also chose the settings, so a little optimistic.
    scheme: Literal["kfold", "holdout", "site", "external", "inner"]
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]] = Field(default_factory=dict)  # 95%
    # Of those subjects' probabilities, for `case` and `control`.
    quantiles: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    note: str = ""  # how it was measured, where the scheme doesn't say it all

    @classmethod
    def of(cls, scheme: str, predictions: pd.DataFrame, measured: pd.DataFrame) -> Self:
        """From one model's predictions, and its rows of `analysis.intervals.intervals`."""
        rows = measured.set_index("metric")[["value", "low", "high"]].dropna().round(4)
        by_class = predictions.groupby("diagnosis")["probability"]
        return cls.model_validate(
            {
                "scheme": scheme,
                "metrics": rows["value"].to_dict(),
                "intervals": {name: (row["low"], row["high"]) for name, row in rows.iterrows()},
                "quantiles": {
                    k: np.quantile(own, QUANTILES).round(3).tolist() for k, own in by_class
                },
            }
        )
