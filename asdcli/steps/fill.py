import numpy as np
import pandas as pd

from asdcli.arrays import Array, State
from asdcli.steps.base import Step, Training, known_mean


class Fill(Step):
    """An empty region is missing, not zero: zeros would push a score towards one diagnosis."""

    takes_missing = fills_missing = cleans = True

    def fit(self, edges: Array, training: Training) -> State:
        return {"mean": known_mean(edges)}

    def apply(self, state: State, edges: Array, table: pd.DataFrame) -> Array:
        return np.where(np.isnan(edges), state["mean"], edges)

    def describe(self) -> str:
        return "Edges of empty regions were filled with the training mean."
