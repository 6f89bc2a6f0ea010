import numpy as np

from asdcli._util.kernels import fit_svm
from asdcli.arrays import Array, State
from asdcli.classifiers.base import Classifier, Inputs, Runtime
from asdcli.params import Positive


class RbfSvm(Classifier):
    """Its state holds the support vectors, which are training subjects' features."""

    C: Positive = 1.0
    """The cost of errors. Smaller values regularize more."""
    gamma: Positive = 1.0
    """The kernel's coefficient, as a multiple of scikit-learn's `gamma='scale'`."""

    inner = "folds"
    holds_subjects = True
    structure = "radial"

    def fit(self, inputs: Inputs, cases: Array, runtime: Runtime) -> State:
        variance = inputs.table.var(dtype=np.float64) or 1.0
        gamma = self.gamma / (inputs.table.shape[1] * variance)
        lengths = np.diag(inputs.gram)
        kernel = _radial(inputs.gram, lengths, lengths, gamma)
        dual, intercept = fit_svm(kernel, cases, self.C)
        return {
            "support": inputs.table[dual != 0],
            "dual": dual[dual != 0],
            "gamma": np.array(gamma),
            "intercept": np.array(intercept),
        }

    def score(self, state: State, inputs: Inputs) -> Array:
        return self.kernel(state, inputs) @ state["dual"] + state["intercept"]

    def kernel(self, state: State, inputs: Inputs) -> Array:
        """Subjects by support vectors."""
        rows, support = inputs.table.astype(np.float64), state["support"].astype(np.float64)
        lengths = (np.einsum("ij,ij->i", matrix, matrix) for matrix in (rows, support))
        return _radial(rows @ support.T, next(lengths), next(lengths), float(state["gamma"]))

    def describe(self) -> str:
        return f"The classifier was a support vector machine with an RBF kernel (C = {self.C:g})."


def _radial(products: Array, row_lengths: Array, column_lengths: Array, gamma: float) -> Array:
    exponent = 2 * products - row_lengths[:, None]
    exponent -= column_lengths
    exponent *= gamma
    return np.exp(exponent, out=exponent)
