"""Logistic regression with few columns, and calibration, which is its one-column case."""

import numpy as np

from asdcli.arrays import Array

MAX_ITERATIONS = 100
UNCALIBRATED = (1.0, 0.0)


def sigmoid(log_odds: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def fit_logistic(columns: Array, targets: Array, penalty: float) -> tuple[Array, float]:
    """Weights and an unpenalized intercept, by Newton's method with step halving."""
    design = np.column_stack([columns, np.ones(len(columns))]).astype(np.float64)
    ridge = np.append(np.full(columns.shape[1], penalty), 1e-10)

    def cost(weights: Array) -> float:
        log_odds = design @ weights
        return (np.logaddexp(0, log_odds) - targets * log_odds).sum() + ridge @ weights**2 / 2

    weights = np.zeros(design.shape[1])
    for _ in range(MAX_ITERATIONS):
        fitted = sigmoid(design @ weights)
        curvature = (design.T * (fitted * (1 - fitted))) @ design + np.diag(ridge)
        step = np.linalg.solve(curvature, design.T @ (fitted - targets) + ridge * weights)
        while cost(weights - step) > cost(weights) + 1e-9:
            step /= 2
        weights -= step
        if np.abs(step).max() < 1e-8:
            break
    return weights[:-1], float(weights[-1])


def fit_calibration(scores: Array, cases: Array) -> tuple[float, float]:
    """Platt's slope and intercept, from scores of subjects that the scoring model never saw.

    The slope is never negative, so a higher score never means a lower probability.
    """
    targets = np.where(cases, 1 - 1 / (cases.sum() + 2), 1 / ((~cases).sum() + 2))
    spread = scores.std() or 1.0
    (slope,), intercept = fit_logistic(scores[:, None] / spread, targets, penalty=1e-6)
    if slope <= 0:
        return 0.0, float(np.log(targets.mean() / (1 - targets.mean())))
    return float(slope / spread), intercept
