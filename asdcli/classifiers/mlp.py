import warnings

import numpy as np

from asdcli.arrays import Array, State
from asdcli.classifiers.base import Inputs, LinearFirst, Runtime, split_rows
from asdcli.params import Count, NonNegative, Positive


class Mlp(LinearFirst):
    """scikit-learn's `MLPClassifier` with one hidden layer; the defaults are its own."""

    width: Count = 100
    """The number of hidden units."""
    alpha: NonNegative = 0.0001
    """The L2 penalty."""
    learning_rate: Positive = 0.001
    """The optimizer's learning rate."""
    epochs: Count = 200
    """The most passes over the training set. It stops sooner if the training loss stops falling."""

    def fit(self, inputs: Inputs, cases: Array, runtime: Runtime) -> State:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        network = MLPClassifier(
            (self.width,),
            alpha=self.alpha,
            learning_rate_init=self.learning_rate,
            max_iter=self.epochs,
            random_state=runtime.seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(inputs.table, cases)
        return split_rows(network.coefs_[0], inputs) | {
            "hidden_bias": network.intercepts_[0],
            "output_weights": network.coefs_[1][:, 0],
            "intercept": network.intercepts_[1][0, ...],
            "loss": np.array(network.loss_curve_),
        }

    def first_map(self, state: State) -> Array:
        return state["edge_weights"]

    def finish(self, state: State, mapped: Array, inputs: Inputs) -> Array:
        hidden = mapped + (inputs.phenotypes @ state["phenotype_weights"] + state["hidden_bias"])
        return np.maximum(hidden, 0, out=hidden) @ state["output_weights"] + state["intercept"]

    def describe(self) -> str:
        return f"The classifier was a multilayer perceptron with {self.width} hidden units."
