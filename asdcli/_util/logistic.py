"""Logistic regression with few columns, and calibration, which is its one-column case."""

import numpy as np

from asdcli.arrays import Array

UNCALIBRATED = (1.0, 0.0)
FLAT_SLOPE = 1e-6  # too small to show in a probability, but it keeps the scores' order


def sigmoid(log_odds: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def logit(share: Array | np.floating | float) -> Array:
    return np.log(share / (1 - share))


def fit_logistic(
    columns: Array, cases: Array, cost: float, row_weights: Array | None = None
) -> tuple[Array, float]:
    """Weights and an unpenalized intercept. `cost` is scikit-learn's C."""
    import sklearn
    from sklearn.linear_model import LogisticRegression

    if not columns.shape[1]:  # as when no phenotype varies
        return np.empty(0), float(logit(np.average(cases, weights=row_weights)))
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        model = LogisticRegression(C=cost, solver="newton-cholesky", tol=1e-10)
        model.fit(columns.astype(np.float64), cases, row_weights)
    return model.coef_[0], float(model.intercept_[0])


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
