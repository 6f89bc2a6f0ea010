from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from asdcli.arrays import Array
from asdcli.cohort.scans import Scan
from asdcli.connectivity.views import Kind, View, edges
from asdcli.errors import InputError
from asdcli.estimators.frames import edge_names, phenotypes_of
from asdcli.inputs.matrices import correlations, is_symmetric
from asdcli.inputs.volumes import uncensored
from asdcli.params import unknown

# For each value of `band_pass`: its views' prefixes, and whether each is filtered.
FILTERINGS = {False: {"": False}, True: {"": True}, "both": {"raw__": False, "band__": True}}


class Connectivity(TransformerMixin, BaseEstimator):
    """From each subject's time series to the edges between its regions.

    Nothing is learnt, so `transform` needs no `fit`. An empty region's edges are NaN.

    Parameters
    ----------
    kind : str, default="log"
        "pearson", "fisher", "fisher_scaled", "partial", "log" or "tangent". Follow "tangent" with
        ``StepTransformer("tangent")``.
    band_pass : bool or "both", default=False
        Keep 0.01 to 0.1 Hz. "both" gives the unfiltered edges and then the filtered ones.
    remove_global : bool, default=False
        Regress the mean of the regions out of each.
    tr : float, optional
        The repetition time in seconds, for subjects who have none in a `tr` column.

    Attributes
    ----------
    n_regions_ : int
        The number of regions seen in `fit`.
    """

    def __init__(
        self,
        kind: Kind = "log",
        band_pass: bool | Literal["both"] = False,
        remove_global: bool = False,
        tr: float | None = None,
    ) -> None:
        self.kind = kind
        self.band_pass = band_pass
        self.remove_global = remove_global
        self.tr = tr

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note the number of regions.

        Parameters
        ----------
        X : list of arrays, or DataFrame
            As for `transform`.
        y : ignored

        Returns
        -------
        self
        """
        self.n_regions_ = _scan(_series(X)[0]).values.shape[1]
        return self

    def transform(self, X: Any) -> Any:
        """Compute each subject's edges.

        Parameters
        ----------
        X : list of arrays of shape (time points, regions), or DataFrame
            A data frame has those in a `series` column, and phenotypes in any others. A row of
            zeros or NaN is a censored volume. A correlation matrix may stand in for a series.

        Returns
        -------
        ndarray or DataFrame of shape (subjects, edges)
            A data frame for a data frame, with the phenotypes in its index, and for two views.
        """
        views, scans = self._views(), list(map(_scan, _series(X)))
        sizes = {scan.values.shape[1] for scan in scans}
        if len(sizes := sizes | {getattr(self, "n_regions_", max(sizes))}) != 1:
            raise InputError(f"expected series with one number of regions, not {sorted(sizes)}")
        columns = X.items() if isinstance(X, pd.DataFrame) else ()
        rows = phenotypes_of(X, len(scans), [k for k, v in columns if all(map(is_scalar, v))])
        trs = rows.table["tr"].fillna(self.tr or np.nan)
        timed = list(zip(scans, trs, strict=True))
        if self.band_pass and not all(r.trs[0] > 0 for scan, tr in timed for r in scan.runs(tr)):
            raise InputError("band_pass needs `tr`, as a parameter or a column")
        values = np.array([np.hstack([edges(s, v, tr) for v in views.values()]) for s, tr in timed])
        if rows.index is None and len(views) == 1:
            return values
        return rows.frame(values, self._names(sizes.pop()))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The edges' names: "edge_0_5" joins the series' columns 0 and 5.

        With two views they start with "raw__" or "band__".

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        ndarray of str
        """
        if not hasattr(self, "n_regions_"):
            raise NotFittedError("call fit first: the names depend on the number of regions")
        return self._names(self.n_regions_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.transformer_tags.preserves_dtype = False, ["float32"]
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def _views(self) -> dict[str, View]:
        if self.kind not in get_args(Kind):
            raise InputError(unknown("kind", str(self.kind), list(get_args(Kind))))
        if self.band_pass not in list(FILTERINGS):
            raise InputError(f"band_pass is True, False or 'both', not {self.band_pass!r}")
        if self.remove_global not in (True, False):
            raise InputError(f"remove_global is True or False, not {self.remove_global!r}")
        filterings = FILTERINGS[self.band_pass].items()
        return {key: View("", self.kind, band, self.remove_global) for key, band in filterings}

    def _names(self, regions: int) -> Array:
        return np.hstack([edge_names(regions, prefix) for prefix in self._views()]).astype(object)


def _series(X: Any) -> list[Any]:
    if isinstance(X, pd.DataFrame) and "series" not in X:
        raise InputError("a data frame needs a `series` column, with each subject's time series")
    if not (series := list(X["series"] if isinstance(X, pd.DataFrame) else X)):
        raise InputError("X has no subjects")
    return series


def _scan(series: Any) -> Scan:
    if isinstance(series, Scan):
        return series
    values = np.asarray(series, np.float64)
    if values.ndim != 2 or min(values.shape) < 2:
        raise InputError(f"expected time points by regions, not an array of shape {values.shape}")
    if is_symmetric(values):
        return Scan(correlations(values).astype(np.float32), is_matrix=True)
    values, volumes = uncensored(values)
    return Scan(values.astype(np.float32), volumes=volumes)
