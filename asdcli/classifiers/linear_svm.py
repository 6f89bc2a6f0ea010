import numpy as np

from asdcli._util.kernels import fit_svm
from asdcli.arrays import Array, State
from asdcli.classifiers.base import Inputs, Linear, Runtime, split_rows
from asdcli.params import Positive


class LinearSvm(Linear):
    C: Positive = 1.0
    """The cost of errors. Smaller values regularize more."""

    def fit(self, inputs: Inputs, cases: Array, runtime: Runtime) -> State:
        dual, intercept = fit_svm(inputs.gram, cases, self.C)
        weights = np.einsum("i,ij->j", dual, inputs.table)
        return split_rows(weights, inputs) | {"intercept": np.array(intercept)}

    def describe(self) -> str:
        return f"The classifier was a linear support vector machine (C = {self.C:g})."
