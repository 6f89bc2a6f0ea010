import numpy as np
import pandas as pd

from asdcli._util.kernels import centred, exact_gram
from asdcli.arrays import Array, State
from asdcli.params import Count
from asdcli.steps.base import Step, Training

SHARED_COMPONENTS = 300  # every size up to this is served by one fit
NEGLIGIBLE = 1e-10  # of the largest eigenvalue


class Pca(Step):
    """Exact principal components. It is always a recipe's last step.

    They come from the Gram matrix: on ABIDE I, four times quicker than scikit-learn's exact `PCA`.
    """

    components: Count
    """The number of principal components to keep."""

    mixes = builds_gram = True

    def fit(self, edges: Array, training: Training) -> State:
        values, vectors = np.linalg.eigh(centred(exact_gram(edges)))
        order = np.flatnonzero(values > NEGLIGIBLE * values[-1])[::-1][: self._fitted_size]
        loadings = (vectors[:, order] / np.sqrt(values[order])).astype(np.float32)
        mean = edges.mean(axis=0)
        return {"mean": mean, "axes": loadings.T @ (edges - mean)}

    def apply(self, state: State, edges: Array, table: pd.DataFrame) -> Array:
        return (edges - state["mean"]) @ self.projection(state)

    def projection(self, state: State) -> Array:
        """Edges by components."""
        return state["axes"][: self.components].T

    def fit_settings(self) -> dict[str, object]:
        return {"components": self._fitted_size}

    def describe(self) -> str:
        return f"Edges were reduced to at most {self.components} principal components."

    @property
    def _fitted_size(self) -> int:
        return max(self.components, SHARED_COMPONENTS)
