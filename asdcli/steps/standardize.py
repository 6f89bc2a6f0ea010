import numpy as np
import pandas as pd

from asdcli.arrays import Array, State
from asdcli.steps.base import Step, Training

LIMIT = 3  # standard deviations; a failed segmentation lies far beyond
CONSTANT = 1e-5  # a spread below this share of the mean is rounding


class Standardize(Step):
    """Turn each column into z-scores, clipped at 3. Every table of measures goes through this.

    The scores are divided by the root of their number, so that a subject's row has about the
    length that `normalize` gives a view of a scan.
    """

    centres = True

    def fit(self, edges: Array, training: Training) -> State:
        mean, spread = edges.mean(axis=0, dtype=float), edges.std(axis=0, dtype=float)
        varies = spread > CONSTANT * np.abs(mean)
        factor = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        return {"mean": mean.astype(np.float32), "factor": factor.astype(np.float32)}

    def apply(self, state: State, edges: Array, table: pd.DataFrame) -> Array:
        scores = ((edges - state["mean"]) * state["factor"]).clip(-LIMIT, LIMIT)
        return scores / np.float32(np.sqrt(np.count_nonzero(state["factor"]) or 1))

    def describe(self) -> str:
        return f"Measures were turned into z-scores and clipped at {LIMIT} standard deviations."
