"""Connectivity, steps and classifiers as scikit-learn estimators."""

from asdcli.estimators.classifier import Classifier
from asdcli.estimators.connectivity import Connectivity
from asdcli.estimators.step import StepTransformer

__all__ = ["Classifier", "Connectivity", "StepTransformer"]
