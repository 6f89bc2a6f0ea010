import numpy as np

from asdcli._util.logistic import fit_logistic
from asdcli.arrays import Array, State
from asdcli.classifiers.base import Inputs, Linear, Runtime, split_rows
from asdcli.params import Positive


class Logistic(Linear):
    C: Positive = 1.0
    """The inverse of the L2 penalty. Smaller values regularize more."""

    def fit(self, inputs: Inputs, cases: Array, runtime: Runtime) -> State:
        table = inputs.table
        if table.shape[1] <= len(table):
            weights, intercept = fit_logistic(table, cases, self.C)
        else:  # the weights lie in the span of the subjects
            span, coordinates = np.linalg.qr(table.T)
            weights, intercept = fit_logistic(coordinates.T, cases, self.C)
            weights = span @ weights
        return split_rows(weights, inputs) | {"intercept": np.array(intercept)}

    def describe(self) -> str:
        return f"The classifier was logistic regression (C = {self.C:g})."
