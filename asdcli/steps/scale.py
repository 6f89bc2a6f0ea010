import numpy as np
import pandas as pd

from asdcli.arrays import Array, State
from asdcli.steps.base import Step, Training


class Scale(Step):
    """scikit-learn's `RobustScaler`: each edge minus its median, over its interquartile range."""

    def fit(self, edges: Array, training: Training) -> State:
        # One sort of contiguous rows is 7 to 17 times quicker than the library, on ABIDE I.
        ordered = np.sort(np.ascontiguousarray(edges.T), axis=1)
        places = np.array([0.25, 0.5, 0.75]) * (len(edges) - 1)
        below, above = (
            ordered[:, np.floor(places).astype(int)],
            ordered[:, np.ceil(places).astype(int)],
        )
        low, median, high = (below + (above - below) * (places % 1)).T.astype(np.float32)
        return {"median": median, "range": np.where(high > low, high - low, np.float32(1))}

    def apply(self, state: State, edges: Array, table: pd.DataFrame) -> Array:
        output = edges - state["median"]
        output /= state["range"]
        return output

    def describe(self) -> str:
        return "Each edge was centred on its median and divided by its interquartile range."
