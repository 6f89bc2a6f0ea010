import numpy as np
import pandas as pd

from asdcli.arrays import Array, State
from asdcli.errors import InputError
from asdcli.steps.base import Step, Training


class Motion(Step):
    """Regress head motion out of each edge. A subject without a value counts as average."""

    cleans = True

    @property
    def phenotypes(self) -> tuple[str, ...]:
        return ("motion",)

    def fit(self, edges: Array, training: Training) -> State:
        motion = training.table["motion"]
        if motion.nunique() < 2:
            raise InputError("the motion step needs a `motion` column, and this cohort has none")
        state = {"typical": np.array(motion.mean(), np.float32)}
        excess = _excess(training.table, state)
        return state | {"slopes": excess @ edges / (excess @ excess)}

    def apply(self, state: State, edges: Array, table: pd.DataFrame) -> Array:
        return edges - np.outer(_excess(table, state), state["slopes"])

    def describe(self) -> str:
        return "Mean framewise displacement was regressed out of each edge."


def _excess(table: pd.DataFrame, state: State) -> Array:
    return np.nan_to_num(table["motion"].to_numpy(np.float32) - state["typical"])
