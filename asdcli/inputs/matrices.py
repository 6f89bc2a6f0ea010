"""Telling a matrix from a series, and Pearson's r from any other kind of connectivity.

The diagonal is often overwritten, so the kind is told by the eigenvalues of the rest, B.
A correlation matrix is I + B and has no negative eigenvalue, so none of B's is below -1. For
partial correlations I - B is a scaled precision matrix, so none of B's is above 1, where a brain's
Pearson matrix has several far above. Tangent values are a logarithm, and pass both bounds.
"""

import re
from pathlib import PurePath

import numpy as np

from asdcli.arrays import Array
from asdcli.errors import InputError

ROUNDING = 2e-3  # what saving a correlation with three decimals may change
SLACK = 0.1  # in an eigenvalue
AVERAGING = (
    0.012  # of the largest eigenvalue: how far averaging runs as Fisher's z lowers the least
)
CAPPED_Z = 2.6  # tools write arctanh(0.99) or more in place of infinity
FEWEST_TO_JUDGE = 30  # regions; with fewer, the values' distribution tells nothing
LEAST_MODE = 5  # B's largest eigenvalue is above this in a brain, even without the global signal

PARTIAL, PRECISION, TANGENT = "partial correlations", "precision values", "tangent values"
NAMED = {
    PARTIAL: r"partial(?![ _-]?(vol|fov|brain))|(?<![a-z])p(ar)?corr",
    PRECISION: r"precision|inv(erse)?[ _-]?cov|(?<![a-z])icov",
    "covariances": r"covariance|(?<![a-z])cov(mat(rix)?)?(?![a-z])",
    TANGENT: r"tangent",
    "rank correlations": r"spearman|kendall",
}


def kind_in_name(path: PurePath) -> str | None:
    """The kind of connectivity that a file's name states, unless it is Pearson's r."""
    name = re.sub(r"(?<![a-z])(sub|ses|task|acq)-[a-z\d]+", "", path.name.lower())
    if re.search(r"series|roisignals|\.netts", name):
        return None
    return next((kind for kind, pattern in NAMED.items() if re.search(pattern, name)), None)


def not_pearson(kind: str) -> InputError:
    return InputError(
        f"it holds {kind}, not Pearson's r; give the region series, or their Pearson correlations"
    )


def is_symmetric(values: Array) -> bool:
    if values.shape[0] != values.shape[1] or not values.size:
        return False
    scale = np.abs(values[np.isfinite(values)]).max(initial=0)
    tolerance = ROUNDING * min(scale, 1)
    return all(  # the first row alone settles most series
        np.allclose(values[:rows], values.T[:rows], rtol=1e-5, atol=tolerance, equal_nan=True)
        for rows in (1, None)
    )


def correlations(matrix: Array) -> Array:
    """Pearson's r from a symmetric matrix, with zeros for the regions that it lacks."""
    between = np.where(np.eye(len(matrix), dtype=bool), 0, matrix)
    present = np.nan_to_num(between).any(axis=0)
    inside = np.ix_(present, present)
    if np.isnan(between[inside]).any():
        raise InputError("some of its correlations are missing; only whole regions may be")
    result = np.diag(present).astype(float)
    if present.any():
        between = between[inside].clip(-1e100, 1e100)
        result[inside] += _as_pearson((between + between.T) / 2, matrix.diagonal()[present])
    return result.clip(-1, 1)


def _as_pearson(between: Array, diagonal: Array) -> Array:
    diagonal = np.nan_to_num(diagonal, posinf=1e100, neginf=-1e100)
    is_blank = (np.abs(diagonal) < ROUNDING * min(np.abs(between).max(), 1)).all()
    is_unit = (np.abs(diagonal - 1) < ROUNDING).all()
    is_constant = diagonal.min() > 0 and np.ptp(diagonal) < ROUNDING * diagonal.min()
    is_bounded = np.abs(between).max() <= 1 + ROUNDING
    # Rounding leaves arctanh(1) as infinity for some regions, and as 8 or 18 for others.
    is_infinite = diagonal.max() > 1e30 or (diagonal.min() > 7 and np.ptp(diagonal.round()) < 2)
    if is_infinite or (is_constant and diagonal[0] > CAPPED_Z):
        fault = _other_kind(np.tanh(between))
        if fault is None and np.tanh(np.median(np.abs(between))) < 0.99:
            return np.tanh(between)
        if diagonal.max() > 1e30:
            raise not_pearson(fault or "covariances")
    if is_blank or is_unit:
        reading = between if is_bounded else np.tanh(between)
    elif is_constant:  # the covariance of standardized series
        reading = between / diagonal.mean()
    else:
        raise not_pearson(_kind_by_diagonal(between, diagonal))
    if fault := _other_kind(reading):
        unbounded = "covariances, precision values or tangent values"
        raise not_pearson(fault if is_bounded else unbounded)
    if np.median(np.abs(reading)) > 0.99 and not is_bounded:
        raise not_pearson("covariances")
    if is_blank and is_bounded and _only_tanh_is_possible(between):
        raise InputError(
            "it seems to hold Fisher's z, which its diagonal doesn't tell from r; write Inf on the "
            "diagonal if it is z, or 1 if it is Pearson's r"
        )
    return reading


def _kind_by_diagonal(between: Array, diagonal: Array) -> str:
    if diagonal.min() <= 0:
        return TANGENT
    scaled = between / np.sqrt(np.outer(diagonal, diagonal))
    if np.abs(scaled).max() > 1 + SLACK:
        return TANGENT
    if scaled.mean() > SLACK:
        return "covariances"
    return PRECISION if _shape(scaled)[0] < -4 else "covariances or precision values"


def _other_kind(between: Array) -> str | None:
    size = len(between)
    spectrum = np.linalg.eigvalsh(between)
    lowest, highest = spectrum[[0, -1]]
    slack = SLACK + _rounding(between)
    is_possible = lowest >= -1 - slack - AVERAGING * highest
    if highest > 1 + slack and not is_possible:
        return f"{TANGENT}, or correlations that were thresholded or rescaled"
    if not is_possible:
        return PARTIAL
    if size < FEWEST_TO_JUDGE or highest > LEAST_MODE:
        return None
    # So little is shared that this is Pearson's r only if it is white noise's, whose values are
    # normal about 0. Neighbours give partial correlations a long tail, and precision its mirror.
    skew, tails = _shape(between)
    if skew < -5:
        return PRECISION
    if highest <= 1 + slack and (tails > 5 or between.sum() / size > 0.6):
        return PARTIAL
    return TANGENT if np.abs(between).max() < 0.5 and _is_symmetric_spectrum(spectrum) else None


def _is_symmetric_spectrum(spectrum: Array) -> bool:
    """Noise's correlations have a third moment of the second squared; their logarithm has none."""
    second, third = np.mean(spectrum**2), np.mean(spectrum**3)
    chance = np.sqrt(6) * second**1.5 / len(spectrum)
    return third < second**2 - max(second**2 / 2, 5 * chance)


def _shape(between: Array) -> tuple[float, float]:
    """The values' skewness and excess kurtosis, in standard errors of a normal sample."""
    values = between[np.triu_indices(len(between), 1)]
    scores = (values - values.mean()) / (values.std() + 1e-300)
    skew, tails = np.mean(scores**3), np.mean(scores**4) - 3
    return skew * np.sqrt(len(values) / 6), tails * np.sqrt(len(values) / 24)


def _only_tanh_is_possible(between: Array) -> bool:
    bound = -1 - _rounding(between)
    return np.linalg.eigvalsh(between)[0] < bound <= np.linalg.eigvalsh(np.tanh(between))[0]


def _rounding(between: Array) -> float:
    """How far the file's rounding may have moved an eigenvalue."""
    steps = (0.1, 0.01, 0.001)
    step = next((s for s in steps if np.allclose(between / s, (between / s).round())), 5e-4)
    return step * np.sqrt(len(between))
