"""Connectivity of one scan. Nothing here is fitted, so no subject's result depends on another's."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.lapack import spstrf

from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.edges import to_edges
from asdcli.atlases.spellings import listing_of
from asdcli.cohort.scans import Scan
from asdcli.connectivity.series import VIA, Context, after, band_pass, regress_out, standardize
from asdcli.errors import InputError

Kind = Literal["pearson", "fisher", "fisher_scaled", "partial", "log", "tangent"]
NEEDS_SERIES = ("fisher_scaled", "partial", "tangent")

MAX_CORRELATION = 0.9999  # keeps Fisher's Z finite for identical regions
MIN_SHRINKAGE = 1e-3  # keeps the shrunk matrix invertible for a scan of two or three time points
LOW_RANK = 0.9  # components for each region; with fewer, their own matrix is quicker to decompose
ROUNDING = 4e-6  # of a region's variance, in single precision
# No signal here is the one that `remove_global` takes, the mean of the standardized regions.
OTHER_FORMS = (
    ("ideal_filter",),
    ("gsr_voxels",),
    ("gsr_voxels", "ideal_filter"),
    ("gsr_regions",),
    ("gsr_regions", "ideal_filter"),
    ("gsr_other_atlas",),
    ("gsr_other_atlas", "ideal_filter"),
    ("difference",),
    ("add_global",),
)
# The catalogue's other atlases are close to one of these.
USUAL_ATLASES = (
    *("schaefer100", "schaefer200", "schaefer400", "4s156", "4s256", "4s456", "glasser", "gordon"),
    *("brainnetome", "cc200", "cc400", "aal", "ho"),
)
MAPPED_FORMS = (
    *((VIA + atlas,) for atlas in USUAL_ATLASES),
    *(("gsr_voxels", "ideal_filter", VIA + atlas) for atlas in ("schaefer200", "cc400", "aal")),
)


@dataclass(frozen=True)
class View:
    """One vector for each subject: a way to turn a scan into edges, or a table of measures."""

    atlas: str  # or the table's name
    kind: Kind | Literal["measures"]
    band_pass: bool = False
    remove_global: bool = False
    before: tuple[str, ...] = ()  # steps on the series, ahead of all else: see `series.STEPS`
    raw: bool = False  # the training scans are unfiltered, and still have their global signal
    any_atlas: bool = False  # scans in other atlases may be mapped to this one
    lacked: bool = False  # by some of the cohort

    def __post_init__(self) -> None:
        object.__setattr__(self, "before", tuple(self.before))  # JSON gives a list

    @property
    def name(self) -> str:
        options = ["band"] * self.band_pass + ["noglobal"] * self.remove_global
        return "-".join([self.atlas, self.kind, *options, *self.before])

    @property
    def is_table(self) -> bool:
        return self.kind == "measures"

    @property
    def needs_series(self) -> bool:
        return self.band_pass or self.kind in NEEDS_SERIES

    def other_forms(self, atlases: Mapping[str, Atlas]) -> list[View]:
        """The same view of scans as other preprocessing would have left them."""
        if self.is_table:
            return []
        applies = {
            "gsr_voxels": atlases[self.atlas].regions["voxels"].notna().all(),
            "gsr_other_atlas": len(atlases) > 1,
            "difference": not self.raw,
            "add_global": not self.raw,
        }
        forms: list[tuple[str, ...]] = [form for form in OTHER_FORMS if applies.get(form[0], True)]
        own = VIA + str(listing_of(atlases[self.atlas]))
        forms += [form for form in MAPPED_FORMS if self.any_atlas and own not in form]
        others = [atlas for name, atlas in atlases.items() if name != self.atlas]
        forms += [("from_other_atlas",)] * bool(self.any_atlas and others and listing_of(others[0]))
        return [replace(self, before=(*self.before, *form)) for form in forms]


def has_view(values: Array, rows: Array) -> Array:
    """Which of these subjects have a view. The row of one who lacks it is all NaN."""
    has = ~np.isnan(values[rows, 0])
    has[~has] = [not np.isnan(values[row]).all() for row in rows[~has]]
    return has


def edges(
    scan: Scan,
    view: View,
    tr: float = np.nan,
    atlas: Atlas | None = None,
    other: tuple[Scan, Atlas] | None = None,
) -> Array:
    """The view's value for each pair of regions. NaN marks an empty region's edges as missing.

    Only `view.before` has a use for the scan's `atlas`, and for the same scan in an `other`.
    """
    if scan.is_matrix and view.needs_series:
        raise InputError(f"{view.name} connectivity needs time series, not a correlation matrix")
    was_present = ~scan.empty
    scan = after(view.before, scan, Context(tr, atlas, other))
    present = was_present & ~scan.empty
    if present.all():
        return to_edges(_connectivity(scan, present, view, tr)).astype(np.float32)
    matrix = np.full((len(present), len(present)), np.nan, np.float32)
    if present.sum() > 1:
        matrix[np.ix_(present, present)] = _connectivity(scan, present, view, tr)
    return to_edges(matrix)


def _connectivity(scan: Scan, present: Array, view: View, tr: float) -> Array:
    if scan.is_matrix:
        correlation = scan.values[np.ix_(present, present)].astype(np.float64)
        if view.remove_global:
            shared = correlation.sum(axis=0)
            correlation = _unit_diagonal(correlation - np.outer(shared, shared) / shared.sum())
    else:
        scan = scan.filtered(band_pass, tr) if view.band_pass else scan
        precision = np.float32 if view.kind == "log" else np.float64
        runs = [_standardized(run.values, present, view, precision) for run in scan.runs()]
        values = np.concatenate(runs) if runs[1:] else runs[0]
        correlation = _pooled(values, runs)
    match view.kind:
        case "pearson":
            return correlation
        case "fisher":
            return fisher(correlation)
        case "fisher_scaled":
            return fisher(correlation) * np.sqrt(max(len(values) - 3, 1))
        case "tangent":  # the projection is fitted, so it is a step
            return ledoit_wolf(values, correlation)
        case "partial":
            return -_unit_diagonal(np.linalg.inv(ledoit_wolf(values, correlation)))
        case "log":
            return (log_euclidean if scan.is_matrix else _log_by_components)(correlation)
    raise ValueError(f"{view.name} is no connectivity")


def _standardized(series: Array, present: Array, view: View, precision: type) -> Array:
    values = standardize((series if present.all() else series[:, present]).astype(precision))
    return standardize(regress_out(values, values.mean(axis=1))) if view.remove_global else values


def _pooled(values: Array, runs: list[Array]) -> Array:
    """The mean of the runs' correlations, weighted by length, over the runs that have a pair."""
    covered = np.array([run.any(axis=0) if runs[1:] else [] for run in runs])
    if (covered == covered[0]).all():
        return values.T @ values / len(values)
    lengths = (covered.T * [len(run) for run in runs]) @ covered
    # Pairs that are averaged over different runs need not make a valid correlation matrix.
    spectrum, vectors = np.linalg.eigh(values.T @ values / np.maximum(lengths, 1))
    return _unit_diagonal((vectors * spectrum.clip(0)) @ vectors.T)


def fisher(correlation: Array) -> Array:
    return np.arctanh(np.clip(correlation, -MAX_CORRELATION, MAX_CORRELATION))


def ledoit_wolf(standardized: Array, correlation: Array) -> Array:
    """Shrink towards the identity, since most scans have fewer time points than regions."""
    length, identity = len(standardized), np.eye(len(correlation))
    fourth_moment = np.square(np.square(standardized).sum(axis=1)).mean()
    noise = (fourth_moment - np.square(correlation).sum()) / length
    distance = np.square(correlation - identity).sum()
    shrinkage = np.clip(noise / distance, MIN_SHRINKAGE, 1) if distance > 0 else 1
    return (1 - shrinkage) * correlation + shrinkage * identity


def log_euclidean(correlation: Array) -> Array:
    """The matrix logarithm of (R + I) / 2, which exists however short the scan."""
    values, vectors = eigh(correlation, driver="evd", check_finite=False)
    root = vectors * np.sqrt(np.log1p(np.maximum(values, 0)))
    return root @ root.T - math.log(2) * np.eye(len(root), dtype=root.dtype)


def _log_by_components(correlation: Array) -> Array:
    """The same off the diagonal. A short or filtered scan has far fewer components than regions.

    With R = LLᵀ, log(I + R) = L f(LᵀL) Lᵀ, where f(x) = log(1 + x) / x.
    """
    triangle, order, rank, _ = spstrf(correlation, ROUNDING, lower=True)
    if not 0 < rank < LOW_RANK * len(correlation):
        return log_euclidean(correlation)
    factor = np.tril(triangle[:, :rank])[np.argsort(order)]
    values, vectors = eigh(factor.T @ factor, driver="evd", check_finite=False)
    values = np.maximum(values, 1e-12)
    root = factor @ (vectors * np.sqrt(np.log1p(values) / values))
    return root @ root.T


def _unit_diagonal(matrix: Array) -> Array:
    scale = np.sqrt(np.maximum(np.diag(matrix), 1e-12))
    return matrix / np.outer(scale, scale)
