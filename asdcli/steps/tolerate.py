import numpy as np
import pandas as pd

from asdcli.arrays import Array, State
from asdcli.errors import InputError
from asdcli.steps.base import Step, Training

NEGLIGIBLE = 1e-4  # of the largest shift: less is rounding, as when two forms are the same


class Tolerate(Step):
    """Remove the directions in which other preprocessing moves the average training subject."""

    strength: bool = False
    """Also remove the direction of the mean connectome, since pipelines differ in how strong the
    whole pattern is."""

    evens_preprocessing = True

    def fit(self, edges: Array, training: Training) -> State:
        mean = edges.mean(axis=0)
        if not (shifts := [other - mean for other in training.form_means]):
            raise InputError("the tolerate step needs the scans, so it works only in a recipe")
        shifts += [mean] * self.strength
        _, sizes, directions = np.linalg.svd(np.array(shifts, np.float64), full_matrices=False)
        kept = directions[sizes > NEGLIGIBLE * sizes[0]].astype(np.float32)
        return {"directions": kept, "from_series": np.array(training.has_series)}

    def apply(self, state: State, edges: Array, table: pd.DataFrame) -> Array:
        along = edges @ state["directions"].T @ state["directions"]
        return np.subtract(edges, along, out=along)

    def tolerates_preprocessing(self, state: State) -> bool:
        # A matrix doesn't tell how its correlations divide among frequencies.
        return bool(state["from_series"])

    def describe(self) -> str:
        return (
            "The directions in which other filters and global signal regression moved the "
            "average training subject were projected out"
            f"{', with that of the mean connectome' * self.strength}."
        )
