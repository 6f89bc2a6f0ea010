import numpy as np
import pandas as pd

from asdcli.arrays import Array, State
from asdcli.steps.base import Step, Training

HIGHEST_POWER, AGES_PER_POWER = 3, 8


class Age(Step):
    """Regress a cubic in log age out of each edge. A subject without an age counts as average.

    A view that some subjects lack always ends with this. Otherwise, if it was mostly young cases
    who lacked it, a model could learn that a young person who has it is a control.
    """

    @property
    def phenotypes(self) -> tuple[str, ...]:
        return ("age",)

    def fit(self, edges: Array, training: Training) -> State:
        ages = np.log1p(training.table["age"].dropna().to_numpy(float))
        powers = min(HIGHEST_POWER, -(-(len(np.unique(ages)) - 1) // AGES_PER_POWER))
        span = np.array([ages.min(), ages.max()] if powers > 0 else [0.0, 1.0])
        state = {"span": span, "typical": np.zeros(max(powers, 0))}
        state["typical"] = _terms(training.table, state).sum(axis=0) / max(len(ages), 1)
        inverse = np.linalg.pinv(_terms(training.table, state)).astype(np.float32)
        return state | {"slopes": inverse @ edges}

    def apply(self, state: State, edges: Array, table: pd.DataFrame) -> Array:
        expected = np.dot(_terms(table, state).astype(edges.dtype), state["slopes"])
        return np.subtract(edges, expected, out=expected)

    def describe(self) -> str:
        return "A cubic in log age was regressed out."


def _terms(table: pd.DataFrame, state: State) -> Array:
    """Powers of age within the training span, about their means."""
    place = np.interp(np.log1p(table["age"].to_numpy(float)), state["span"], [-1, 1])
    powers = place[:, None] ** np.arange(1, 1 + len(state["typical"]))
    return np.nan_to_num(powers - state["typical"])
