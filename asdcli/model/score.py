"""The figures that a saved model quotes for itself."""

from typing import Literal, Self

import pandas as pd
from pydantic import Field

from asdcli.params import Section


class Score(Section):
    """How a model's recipe did on subjects that it wasn't trained on."""

    # A `split.scheme`, or `inner`: the folds that also chose the settings, so a little optimistic.
    scheme: Literal["kfold", "holdout", "site", "external", "inner"]
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]] = Field(default_factory=dict)  # 95%

    @classmethod
    def of(cls, scheme: str, measured: pd.DataFrame) -> Self:
        """From one model's rows of `analysis.intervals.intervals`."""
        rows = measured.set_index("metric")[["value", "low", "high"]].dropna().round(4)
        bounds = {metric: (row["low"], row["high"]) for metric, row in rows.iterrows()}
        metrics = rows["value"].to_dict()
        return cls.model_validate({"scheme": scheme, "metrics": metrics, "intervals": bounds})
