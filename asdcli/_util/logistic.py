"""Logistic regression with few columns, and calibration, which is its one-column case."""

import numpy as np

from asdcli.arrays import Array

UNCALIBRATED = (1.0, 0.0)
FLAT_SLOPE = 1e-6  # too small to show in a probability, but it keeps the scores' order
MOST_STEPS, TINY = 100, 1e-12


def sigmoid(log_odds: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def logit(share: Array | np.floating | float) -> Array:
    return np.log(np.asarray(share / (1 - share)))


def fit_logistic(
    columns: Array, cases: Array, cost: float, row_weights: Array | None = None
) -> tuple[Array, float]:
    """Weights and an unpenalized intercept, by Newton's method. `cost` is scikit-learn's C.

    Every stage that calibrates would otherwise spend a second on importing scikit-learn.
    """
    design = np.column_stack([columns, np.ones(len(cases))]).astype(np.float64)
    counts = np.ones(len(cases)) if row_weights is None else row_weights
    penalty = np.append(np.full(columns.shape[1], 1 / cost), 0)

    def loss(at: Array) -> float:
        margins = np.where(cases, 1, -1) * (design @ at)
        return float(counts @ np.logaddexp(0, -margins) + penalty @ at**2 / 2)

    weights = np.zeros(len(penalty))
    for _ in range(MOST_STEPS):
        fitted = sigmoid(design @ weights)
        gradient = design.T @ (counts * (fitted - cases)) + penalty * weights
        curvature = design.T * (counts * fitted * (1 - fitted)) @ design + np.diag(penalty)
        step = np.linalg.solve(curvature + TINY * np.eye(len(weights)), gradient)
        before = loss(weights)
        while loss(weights - step) > before + TINY * before:
            step /= 2
        weights -= step
        if gradient @ step < TINY:
            break
    return weights[:-1], float(weights[-1])


def fit_calibration(scores: Array, cases: Array) -> tuple[float, float]:
    """Platt's slope and intercept, from scores of subjects that the scoring model never saw.

    The slope is always positive, so probabilities rank subjects as their scores do. Where the
    scores do no better than chance, every probability is all but the base rate: see `is_flat`.
    """
    scores = scores.astype(np.float64)
    targets = np.where(cases, 1 - 1 / (cases.sum() + 2), 1 / ((~cases).sum() + 2))
    mean, spread = scores.mean(), scores.std()
    slope, intercept = FLAT_SLOPE / max(spread, 1), float(logit(targets.mean()))
    standard = (scores - mean) / (spread or 1)
    if standard @ (targets - targets.mean()) > FLAT_SLOPE * len(scores):  # the best slope's sign
        # A target between 0 and 1 is a case and a control, weighted by its two shares.
        sides, shares = np.repeat([True, False], len(scores)), np.append(targets, 1 - targets)
        (weight,), intercept = fit_logistic(np.tile(standard, 2)[:, None], sides, 1e6, shares)
        slope = weight / spread
    return float(slope), float(intercept - slope * mean)


def is_flat(calibration: tuple[float, float]) -> bool:
    """Whether the scores told nothing in the inner folds, so that all get the base rate."""
    return calibration[0] <= FLAT_SLOPE
