import numpy as np
import pandas as pd
import pytest
from statsmodels.nonparametric.smoothers_lowess import lowess

from asdcli.analysis.calibration import SPAN, smooth_reliability
from asdcli.analysis.intervals import INDEPENDENT
from asdcli.analysis.learning import extrapolated, people_needed
from tests.analysis.tables import predictions


def curve_of(margin, gain):
    """The error halves as the size goes from 100 to 400, so it goes as the size to the −1/2."""
    values = np.array([0.6, 0.8])
    curve = {
        "trained": [100, 400],
        "value": values,
        "low": values - margin,
        "high": values + margin,
    }
    return pd.DataFrame(curve), pd.DataFrame([gain], columns=["difference", "low", "high"])


def test_the_extrapolation_is_the_power_law_through_the_ends():
    curve = curve_of(0.02, (0.2, 0.15, 0.25))
    value, low, high = extrapolated(*curve, np.array([400, 1600]))
    np.testing.assert_allclose(value, [0.8, 0.9])
    np.testing.assert_allclose([low[0], high[0]], [0.78, 0.82], atol=0.002)
    (row,) = people_needed(*curve, [0.7, 0.9]).itertuples()
    assert (row.auc, row.people) == (0.9, pytest.approx(1600)) and row.low < 1300 < 2000 < row.high


def test_a_gain_that_may_be_nothing_leaves_no_upper_limit():
    assert people_needed(*curve_of(0.02, (0.05, -0.05, 0.15)), [0.9])["high"].item() == np.inf


def test_the_smooth_calibration_curve_is_loess():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(size=600)
    cases = rng.random(600) < 1 / (1 + np.exp(-2 * log_odds))
    table = predictions(cases, log_odds)
    found = smooth_reliability(table, INDEPENDENT)
    at = found["predicted"].to_numpy(float)
    expected = lowess(cases * 1.0, table["probability"], SPAN, it=0, xvals=at).clip(0, 1)
    np.testing.assert_allclose(found["observed"].astype(float), expected, atol=2e-3)
    assert (found["high"] - found["low"]).iloc[10:30].between(0.05, 0.2).all()
