import numpy as np
import pandas as pd

from asdcli.arrays import Array, State
from asdcli.steps.base import Step, Training


class Normalize(Step):
    """Keep the direction in which a subject differs from the mean, and drop the distance.

    The distance mostly reflects scan length and filtering. It also gives each view equal weight.
    """

    centres = True

    def fit(self, edges: Array, training: Training) -> State:
        return {"mean": edges.mean(axis=0)}

    def apply(self, state: State, edges: Array, table: pd.DataFrame) -> Array:
        output = edges - state["mean"]
        length = np.sqrt(np.einsum("ij,ij->i", output, output))
        output /= np.maximum(length, 1e-6)[:, None]
        return output

    def describe(self) -> str:
        return "Each subject's difference from the training mean was scaled to unit length."
