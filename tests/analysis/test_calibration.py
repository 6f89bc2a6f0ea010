import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from asdcli.analysis.calibration import recalibration


def table(log_odds, y, groups=None):
    diagnosis = np.where(y, "case", "control")
    groups = np.arange(len(y)) if groups is None else groups
    return pd.DataFrame({"probability": expit(log_odds), "diagnosis": diagnosis, "group": groups})


def drawn(rng, size, slope=1.0, intercept=0.0):
    x = rng.normal(0, 1.2, size)
    return x, rng.random(size) < expit(slope * x + intercept)


@pytest.mark.parametrize("seed", range(3))
def test_slope_and_intercept_match_statsmodels(seed):
    x, y = drawn(np.random.default_rng(seed), 400, 0.6, -0.4)
    groups = np.arange(400) // 2
    found = recalibration(table(x, y, groups))
    how = {"cov_type": "cluster", "cov_kwds": {"groups": groups}, "use_t": True}
    for term, columns, offset in (("slope", np.c_[x, x**0], None), ("intercept", x**0, x)):
        fit = sm.GLM(1.0 * y, columns, sm.families.Binomial(), offset).fit(**how)
        assert found.at[term, "value"] == pytest.approx(fit.params[0], abs=1e-6)
        assert list(found.loc[term, ["low", "high"]]) == pytest.approx(fit.conf_int()[0], abs=1e-3)


def test_copies_of_a_scan_do_not_narrow_the_intervals():
    once = table(*drawn(np.random.default_rng(0), 60))
    assert np.allclose(recalibration(pd.concat([once] * 3)), recalibration(once))


@pytest.mark.parametrize("log_odds", [[-2, -1, 1, 2], [2, 1, -1, -2], [0.3] * 4, [-99, 0, 0, 99]])
def test_there_is_no_slope_for_separated_or_equal_probabilities(log_odds):
    found = recalibration(table(np.repeat(log_odds, 2), np.arange(8) >= 4))
    assert found.loc["slope"].isna().all() and found.loc["intercept"].notna().all()


def coverage(cohorts):
    """Of a well calibrated model's slope and intercept, with 80 people in a cohort."""
    rng = np.random.default_rng(0)
    fits = [recalibration(table(*drawn(rng, 80)))[:2] for _ in range(cohorts)]
    return np.mean([(fit["low"] < [1, 0]) & (fit["high"] > [1, 0]) for fit in fits], axis=0)


if __name__ == "__main__":
    print(coverage(2000))
