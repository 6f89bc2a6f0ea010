"""Connectivity, steps and classifiers as scikit-learn estimators.

`X` is an array of edges, or a data frame that has phenotypes (`site`, `age`, ...) beside them.
Phenotypes then travel with their rows through a `Pipeline` and through cross-validation.
"""

from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from asdcli import params
from asdcli._util import methods
from asdcli.arrays import Array
from asdcli.classifiers import base
from asdcli.cohort.scans import Scan
from asdcli.cohort.table import NUMBERS, TEXT
from asdcli.connectivity.views import Kind, View, edges
from asdcli.errors import InputError
from asdcli.model.phenotypes import Phenotype, encode, fit_encoding
from asdcli.project import scaffold
from asdcli.steps.base import Step, Training

PHENOTYPES = [name for name in (*TEXT, *NUMBERS) if name != "diagnosis"]
SECTIONS = {"harmonize": "harmonize", "rfe": "select"}  # where these steps' defaults stand


class Connectivity(TransformerMixin, BaseEstimator):
    """From a list of series, or a data frame with a `series` column, to edges. Nothing is fitted.

    A series is time points by regions. A constant or NaN region's edges are NaN.
    """

    def __init__(
        self,
        kind: Kind = "log",
        band_pass: bool = False,
        remove_global: bool = False,
        tr: float | None = None,
    ) -> None:
        self.kind = kind
        self.band_pass = band_pass
        self.remove_global = remove_global
        self.tr = tr

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def transform(self, X: Any) -> Any:
        if self.kind not in get_args(Kind):
            raise InputError(params.unknown("kind", self.kind, list(get_args(Kind))))
        scans = [_scan(series) for series in (X["series"] if isinstance(X, pd.DataFrame) else X)]
        if len(sizes := {scan.values.shape[1] for scan in scans}) != 1:
            raise InputError(f"expected series with one number of regions, not {sorted(sizes)}")
        trs = _table(X)["tr"].fillna(self.tr or np.nan)
        if self.band_pass and not (trs > 0).all():
            raise InputError("band_pass needs `tr`, as a parameter or a column")
        view = View("", self.kind, self.band_pass, self.remove_global)
        return _like(X, np.array([edges(s, view, tr) for s, tr in zip(scans, trs, strict=True)]))


class StepTransformer(TransformerMixin, BaseEstimator):
    """A recipe's step by name. `y` is "autism" or "control", or true for autism."""

    def __init__(self, name: str = "fill", settings: dict[str, Any] | None = None) -> None:
        self.name = name
        self.settings = settings

    def fit(self, X: Any, y: Any = None) -> Self:
        defaults = params.read_yaml(scaffold.template("params.yaml"))
        settings = defaults.get(SECTIONS.get(self.name), {}) | (self.settings or {})
        step = methods.create(Step, self.name, settings, self.name)
        fit_on = getattr(step, "fit_on", None)
        if fit_on == "off":
            raise InputError("for no harmonization, leave the step out")
        if fit_on and _table(X)["site"].isna().any():
            raise InputError("harmonize needs a data frame with each subject's `site`")
        if y is None and (self.name == "rfe" or fit_on == "controls"):
            raise InputError(f"{self.name} needs the diagnoses as y")
        values = _edges(X, step.takes_missing)
        cases = np.zeros(len(values), bool) if y is None else _cases(np.asarray(y))
        self.state_ = step.fit(values, Training(_table(X), cases))
        self.step_, self.edges_in_ = step, values.shape[1]
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        values = _edges(X, self.step_.takes_missing, self.edges_in_)
        return _like(X, self.step_.apply(self.state_, values, _table(X)))


class Classifier(ClassifierMixin, BaseEstimator):
    """A recipe's classifier by name. As in scikit-learn, a higher score means `classes_[1]`."""

    def __init__(
        self,
        name: str = "ridge",
        settings: dict[str, Any] | None = None,
        phenotypes: tuple[Phenotype, ...] = (),
        seed: int = 0,
    ) -> None:
        self.name = name
        self.settings = settings
        self.phenotypes = phenotypes
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        classifier = methods.create(base.Classifier, self.name, self.settings or {}, self.name)
        if classifier.needs_regions:
            raise InputError(f"{self.name} needs each subject's graph: run it as a recipe")
        classes = np.unique(y)
        if len(classes) != 2:
            raise InputError(f"expected two classes in y, not {len(classes)}")
        names = TypeAdapter(tuple[Phenotype, ...]).validate_python(self.phenotypes)
        self.encoding_ = fit_encoding(_table(X), names, "median")
        inputs = self._inputs(X)
        self.state_ = classifier.fit(inputs, np.asarray(y) == classes[1], base.Runtime(self.seed))
        self.classifier_, self.classes_, self.edges_in_ = classifier, classes, inputs.edges.shape[1]
        return self

    def decision_function(self, X: Any) -> Array:
        check_is_fitted(self, "state_")
        return self.classifier_.score(self.state_, self._inputs(X, self.edges_in_))

    def predict(self, X: Any) -> Array:
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(int)]

    def _inputs(self, X: Any, width: int | None = None) -> base.Inputs:
        table = _table(X)
        phenotypes = encode(self.encoding_, table, self.phenotypes)
        return base.Inputs(_edges(X, False, width), phenotypes, table["age"].to_numpy(float))


def _scan(series: Any) -> Scan:
    values = np.asarray(series, np.float64)
    if values.ndim != 2 or min(values.shape) < 2:
        raise InputError(f"expected time points by regions, not an array of shape {values.shape}")
    if not (np.isfinite(values).all(axis=0) | np.isnan(values).all(axis=0)).all():
        raise InputError("a series has gaps or infinities; only whole regions may be NaN")
    varies = np.ptp(values, axis=0) > 0
    return Scan(np.where(varies, values - values.mean(axis=0), 0).astype(np.float32))


def _table(X: Any) -> pd.DataFrame:
    given = X if isinstance(X, pd.DataFrame) else pd.DataFrame(index=range(len(X)))
    types = {name: float if name in NUMBERS else object for name in PHENOTYPES}
    table = given.reindex(columns=PHENOTYPES).astype(types)
    return table.assign(site=table["site"].map(str, na_action="ignore").astype(object))


def _edges(X: Any, takes_missing: bool, width: int | None = None) -> Array:
    if isinstance(X, pd.DataFrame):
        X = X.drop(columns=[*TEXT, *NUMBERS], errors="ignore")
    values = np.array(X, np.float32, order="C")
    if values.ndim != 2 or width not in (None, values.shape[1]):
        raise InputError(f"expected subjects by {width or 'the'} edges, not shape {values.shape}")
    if np.isinf(values).any():
        raise InputError("some edges are infinite")
    if not takes_missing and np.isnan(values).any():
        raise InputError("some edges are NaN: put StepTransformer('fill') before this")
    return values


def _like(X: Any, values: Array) -> Any:
    """The output, with the input's phenotypes beside it if it had any."""
    if not isinstance(X, pd.DataFrame):
        return values
    kept = X[[name for name in PHENOTYPES if name in X]]
    return pd.concat([kept, pd.DataFrame(values, X.index).add_prefix("edge")], axis=1)


def _cases(y: Array) -> Array:
    cases = (y == "autism") if y.dtype.kind in "OUS" else (y == 1)
    if not cases.any() or not set(y[~cases].tolist()) <= {"control", 0}:
        raise InputError(
            "expected y to be 'autism' or 'control', or 1 for autism and 0 for control"
        )
    return cases
