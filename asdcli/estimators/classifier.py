from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from asdcli.arrays import Array
from asdcli.classifiers import base
from asdcli.errors import InputError
from asdcli.estimators.base import MethodEstimator
from asdcli.estimators.frames import Phenotypes
from asdcli.model.phenotypes import RESERVED, encode, fit_encoding


class Classifier(ClassifierMixin, MethodEstimator):
    """One of a recipe's classifiers, for two classes.

    Parameters
    ----------
    name : str, default="ridge"
        "ridge", "logistic", "linear_svm", "rbf_svm", "random_forest", "xgboost", "mlp" or
        "tabnet". The graph networks run only as recipes.
    settings : dict, optional
        The classifier's settings, such as ``{"alpha": 3}``. Each is also a parameter for
        ``set_params`` and ``GridSearchCV``.
    phenotypes : tuple of str, default=()
        The columns that it gets beside the edges, such as ``("sex", "age")``. It gets no others.
    seed : int, default=0
        For classifiers that draw random numbers.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The classes, sorted. A higher score means the second.
    coef_ : ndarray of shape (1, edges)
        For a linear classifier, each edge's weight. Where ridge's weights vary with age, it is
        their mean over the training subjects' ages.
    intercept_ : ndarray of shape (1,)
        For a linear classifier, the score with all edges and encoded phenotypes at zero.
    n_features_in_ : int
        The number of edges.
    feature_names_in_ : ndarray of str
        Their names, if `X` was a data frame.
    """

    _family = base.Classifier

    def __init__(
        self,
        name: str = "ridge",
        settings: dict[str, Any] | None = None,
        phenotypes: tuple[str, ...] = (),
        seed: int = 0,
    ) -> None:
        self.name = name
        self.settings = settings
        self.phenotypes = phenotypes
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        """Train the classifier.

        Parameters
        ----------
        X : array-like or DataFrame of shape (subjects, edges)
            A data frame may have phenotypes, in its index or in columns such as `age`.
        y : array-like of shape (subjects,)
            Any two classes.

        Returns
        -------
        self
        """
        classifier: base.Classifier = self._method()
        if classifier.needs_regions:
            raise InputError(f"{self.name} needs each subject's graph: run it as a recipe")
        for name in RESERVED.intersection(self._phenotypes):
            raise InputError(f"`{name}` can't be a phenotype: it would give the diagnosis away")
        edges, rows = self._read(X, self._phenotypes, fitting=True)
        y = column_or_1d(y, warn=True)
        check_consistent_length(edges, y)
        check_classification_targets(y)
        if len(classes := np.unique(y)) != 2:
            raise InputError(
                f"Only binary classification is supported, and y has {len(classes)} class(es)"
            )
        self.classifier_, self.classes_ = classifier, classes
        rows.require(self._phenotypes, self.name)
        self.encoding_ = fit_encoding(rows.table, self._phenotypes, "median")
        inputs = self._inputs(edges, rows)
        self.state_ = classifier.fit(inputs, y == classes[1], base.Runtime(self.seed))
        self._origin = base.Inputs(
            np.zeros_like(edges[:1]), np.zeros_like(inputs.phenotypes[:1]), np.full(1, np.nan)
        )
        return self

    def decision_function(self, X: Any) -> Array:
        """Score each subject.

        Parameters
        ----------
        X : array-like or DataFrame of shape (subjects, edges)

        Returns
        -------
        ndarray of shape (subjects,)
            Above 0 means ``classes_[1]``.
        """
        check_is_fitted(self, "state_")
        inputs = self._inputs(*self._read(X, self._phenotypes, fitting=False))
        if isinstance(self.classifier_, base.Affine):  # so that rounding owes nothing to the batch
            inputs = replace(inputs, edges=inputs.edges.astype(np.float64))
        return self.classifier_.score(self.state_, inputs)

    def predict(self, X: Any) -> Array:
        """Give each subject's class.

        Parameters
        ----------
        X : array-like or DataFrame of shape (subjects, edges)

        Returns
        -------
        ndarray of shape (subjects,)
        """
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(int)]

    @property
    def coef_(self) -> Array:
        check_is_fitted(self, "state_")
        if (weights := self.classifier_.edge_slopes(self.state_, self._origin)) is None:
            raise AttributeError(f"{self.classifier_.name} is not linear, so it has no weights")
        return weights

    @property
    def intercept_(self) -> Array:
        _ = self.coef_  # only a linear classifier has one
        return self.classifier_.score(self.state_, self._origin)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    @property
    def _phenotypes(self) -> tuple[str, ...]:
        given = self.phenotypes
        return (given,) if isinstance(given, str) else tuple(given)

    def _inputs(self, edges: Array, rows: Phenotypes) -> base.Inputs:
        rows.require([*self._phenotypes, *["age"] * self.classifier_.reads_age], self.name)
        table = rows.table
        phenotypes = encode(self.encoding_, table, self._phenotypes)
        return base.Inputs(edges, phenotypes, table["age"].to_numpy(float))
