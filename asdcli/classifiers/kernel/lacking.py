"""How far to scale up the views that a subject has, to make up for those that they lack."""

import numpy as np

from asdcli.arrays import Array, State

DOUBT = 4.0  # a squared t of this size earns the measured factor half of the trust


def unit_length(shares: Array, has: Array) -> Array:
    """The factor that gives each subject's views, together, the length of a full set's."""
    held = has @ shares
    return np.where(held > 1e-9, held, 1) ** -0.5


def measure(parts: Array, has: Array, cases: Array) -> State:
    """From held-out subjects: how far each view's part tells the classes apart, and their spread.

    Classes are compared among those who have a view, so who lacks it doesn't enter.
    """
    sides = [has & (cases == side)[:, None] for side in (True, False)]
    sizes = np.array([side.sum(axis=0) for side in sides])
    means = np.array([(parts * side).sum(axis=0) for side in sides]) / np.maximum(sizes, 1)
    residuals = has * (parts - np.where(cases[:, None], *means))
    roots = np.sqrt(np.maximum(sizes.sum(axis=0) - 2, 1))
    # Pairs that fewer subjects have count as less alike, which keeps the matrix definite.
    covariance = residuals.T @ residuals / np.outer(roots, roots)
    gaps = np.where(sizes.min(axis=0) > 1, means[0] - means[1], 0)
    worth = cases.sum() * (~cases).mean()
    t_squared = worth * max(gaps.sum(), 0) ** 2 / (covariance.sum() or np.inf)
    certainty = np.array(t_squared / (t_squared + DOUBT))
    return {
        "view_gaps": gaps,
        "view_covariance": covariance,
        "view_midpoints": certainty * (0.5 - cases.mean()) * gaps,
        "certainty": certainty,
    }


def factors(state: State, has: Array) -> Array:
    """Each subject's, which is 1 for one who lacks nothing.

    The log odds of a normal score rise by its gap between the classes over its variance. The
    factor is that slope for the subject's views, over the slope for all views, so that one
    calibration serves everyone.
    """
    usual = unit_length(state["view_shares"], has)
    if not state.get("certainty"):
        return usual
    gaps, covariance = state["view_gaps"], state["view_covariance"]
    variances = np.einsum("iv,iv->i", has @ covariance, has)
    slopes = has @ gaps / np.where(variances > 0, variances, np.inf)
    measured = (slopes * covariance.sum() / gaps.sum()).clip(0, usual**2)
    return usual + state["certainty"] * (measured - usual)


def evened(state: State, has: Array, sums: Array) -> Array:
    """The sums of subjects' parts, on the scale of one who lacks nothing.

    They are stretched about the point midway between the classes, which is where a view says
    nothing. That point goes by everyone's prevalence, and never by that of those with the view.
    """
    midpoints = state.get("view_midpoints", np.zeros(has.shape[1]))
    return np.asarray(factors(state, has) * (sums - has @ midpoints) + midpoints.sum())
