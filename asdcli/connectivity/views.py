"""Connectivity of one scan. Nothing here is fitted, so no subject's result depends on another's."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from asdcli.arrays import Array
from asdcli.atlases.edges import to_edges
from asdcli.cohort.scans import Scan
from asdcli.errors import InputError

Kind = Literal["pearson", "fisher", "fisher_scaled", "partial", "log", "tangent"]
NEEDS_SERIES = ("fisher_scaled", "partial", "tangent")

BAND_HZ = (0.01, 0.1)
MAX_CORRELATION = 0.9999  # keeps Fisher's Z finite for identical regions
MIN_SHRINKAGE = 1e-3  # keeps the shrunk matrix invertible for a scan of two or three time points


@dataclass(frozen=True)
class View:
    """One way to turn a scan into a vector of edges."""

    atlas: str
    kind: Kind
    band_pass: bool = False
    remove_global: bool = False

    @property
    def name(self) -> str:
        options = ["band"] * self.band_pass + ["noglobal"] * self.remove_global
        return "-".join([self.atlas, self.kind, *options])

    @property
    def needs_series(self) -> bool:
        return self.band_pass or self.kind in NEEDS_SERIES


def edges(scan: Scan, view: View, tr: float = np.nan) -> Array:
    """The view's value for each pair of regions. NaN marks an empty region's edges as missing."""
    if scan.is_matrix and view.needs_series:
        raise InputError(f"{view.name} connectivity needs time series, not a correlation matrix")
    present = ~scan.empty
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
        runs = [_standardized(run.values[:, present], view) for run in scan.runs()]
        values = np.concatenate(runs)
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
            return log_euclidean(correlation)


def _standardized(series: Array, view: View) -> Array:
    values = standardize(series.astype(np.float64))
    return standardize(regress_out(values, values.mean(axis=1))) if view.remove_global else values


def _pooled(values: Array, runs: list[Array]) -> Array:
    """The mean of the runs' correlations, weighted by length, over the runs that have a pair."""
    covered = np.array([run.any(axis=0) for run in runs])
    if (covered == covered[0]).all():
        return values.T @ values / len(values)
    lengths = (covered.T * [len(run) for run in runs]) @ covered
    # Pairs that are averaged over different runs need not make a valid correlation matrix.
    spectrum, vectors = np.linalg.eigh(values.T @ values / np.maximum(lengths, 1))
    return _unit_diagonal((vectors * spectrum.clip(0)) @ vectors.T)


def standardize(series: Array) -> Array:
    centred = series - series.mean(axis=0)
    spread = centred.std(axis=0)
    return centred / np.where(spread > 0, spread, 1)


def regress_out(series: Array, signal: Array) -> Array:
    power = signal @ signal
    return series - np.outer(signal, signal @ series / power) if power > 0 else series


def band_pass(series: Array, tr: float) -> Array:
    """The Preprocessed Connectomes Project's ideal filter, padded to a power of two."""
    padded = 1 << (len(series) - 1).bit_length()
    spectrum = np.fft.rfft(series - series.mean(axis=0), padded, axis=0)
    hertz = np.fft.rfftfreq(padded, tr)
    spectrum[(hertz < BAND_HZ[0]) | (hertz > BAND_HZ[1])] = 0
    return np.fft.irfft(spectrum, padded, axis=0)[: len(series)]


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
    values, vectors = np.linalg.eigh(correlation)
    return (vectors * np.log((np.maximum(values, 0) + 1) / 2)) @ vectors.T


def _unit_diagonal(matrix: Array) -> Array:
    scale = np.sqrt(np.maximum(np.diag(matrix), 1e-12))
    return matrix / np.outer(scale, scale)
