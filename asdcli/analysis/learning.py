"""AUC against the size of the training set, and how many people a higher AUC would need."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from asdcli.analysis.comparisons import compare_pairs
from asdcli.analysis.intervals import LEVEL, Sampling, intervals
from asdcli.arrays import Array

CURVE_COLUMNS = ["trained", "value", "low", "high"]
GAIN_COLUMNS = ["difference", "low", "high"]
NEEDED_COLUMNS = ["auc", "people", "low", "high"]
SIMULATIONS = 4000
HIGHEST = 0.999  # of an AUC, whose distance from 1 has to have a logarithm


def learning_curve(
    predictions: pd.DataFrame, sampling: Sampling
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """CURVE_COLUMNS by rising size, and the paired gain from the smallest size to the largest."""
    sizes = predictions.groupby("model")["trained"].mean().sort_values()
    curve = intervals(predictions, sampling, ("auc",)).set_index("model").loc[sizes.index]
    ends = compare_pairs(predictions, {"ends": [(sizes.index[-1], sizes.index[0])]}, sampling)
    return curve.assign(trained=sizes)[CURVE_COLUMNS], ends[ends["metric"] == "auc"][GAIN_COLUMNS]


def extrapolated(curve: pd.DataFrame, gain: pd.DataFrame, sizes: Array) -> Array:
    """The AUC at these sizes, and the two ends of its 95% interval."""
    error, exponent = _power_laws(curve, gain)
    aucs = 1 - error[:, None] * (sizes / curve["trained"].iloc[-1]) ** -exponent[:, None]
    return _with_interval(aucs)


def people_needed(
    curve: pd.DataFrame, gain: pd.DataFrame, targets: Sequence[float]
) -> pd.DataFrame:
    """NEEDED_COLUMNS, for each target above the curve. Infinite where the curve doesn't rise."""
    error, exponent = _power_laws(curve, gain)
    aucs = np.array(sorted(target for target in targets if target > curve["value"].iloc[-1]))
    with np.errstate(over="ignore"):
        times = (error[:, None] / (1 - aucs)) ** (1 / np.maximum(exponent, 1e-9))[:, None]
    people = _with_interval(times.clip(min=1)) * curve["trained"].iloc[-1]
    return pd.DataFrame(dict(zip(NEEDED_COLUMNS, (aucs, *people), strict=True)))


def _power_laws(curve: pd.DataFrame, gain: pd.DataFrame) -> tuple[Array, Array]:
    """1 − AUC = error × (size / largest size)^−exponent, through the curve's two ends.

    The first is the estimate. The rest are draws of the last AUC and the gain from their intervals.
    """
    last, rise = curve.iloc[-1], gain.iloc[0]
    noise = np.random.default_rng(0).standard_normal((SIMULATIONS, 2)) / ndtri((1 + LEVEL) / 2)
    noise[0] = 0
    low, high = last["value"] - last["low"], last["high"] - last["value"]  # an AUC's is lopsided
    auc = last["value"] + noise[:, 0] * np.where(noise[:, 0] < 0, low, high)
    gained = rise["difference"] + noise[:, 1] * (rise["high"] - rise["low"]) / 2
    error = 1 - auc.clip(max=HIGHEST)
    span = np.log(last["trained"] / curve["trained"].iloc[0])
    return error, np.log1p(gained.clip(min=0) / error) / span


def _with_interval(draws: Array) -> Array:
    tails = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0, method="nearest")
    return np.vstack([draws[0], *tails])
