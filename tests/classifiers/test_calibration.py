import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.svm import LinearSVC

from asdcli._util.logistic import UNCALIBRATED, fit_calibration, is_flat, sigmoid


def test_it_recovers_a_known_curve():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=20_000)
    cases = rng.random(len(scores)) < sigmoid(2 * scores - 1)
    np.testing.assert_allclose(fit_calibration(scores, cases), (2, -1), atol=0.07)


@pytest.mark.parametrize("shift", [1, 20])
def test_it_equals_scikit_learns_also_where_the_classes_are_apart(shift):
    cases = np.arange(30) % 3 == 0
    table = (np.random.default_rng(0).normal(size=30) + shift * cases)[:, None]
    model = LinearSVC().fit(table, cases)
    reference = CalibratedClassifierCV(FrozenEstimator(model)).fit(table, cases)
    scores = model.decision_function(table)
    slope, intercept = fit_calibration(scores, cases)
    expected = reference.predict_proba(table)[:, 1]
    np.testing.assert_allclose(sigmoid(slope * scores + intercept), expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_probabilities_rank_as_scores_do_and_flat_ones_are_the_base_rate(seed):
    rng = np.random.default_rng(seed)
    cases = np.arange(60) < rng.integers(10, 50)
    scores = rng.normal(rng.normal(0, 5), 1, 60) * 10.0 ** rng.integers(-3, 4)
    slope, intercept = calibration = fit_calibration(scores, cases)
    probabilities = sigmoid(slope * scores + intercept)
    assert (np.diff(probabilities[scores.argsort()]) > 0).all()
    assert is_flat(calibration) == (scores[cases].mean() < scores[~cases].mean())
    if is_flat(calibration):
        np.testing.assert_allclose(probabilities, cases.mean(), atol=0.01)


def test_constant_scores_and_a_stored_slope_of_zero_are_flat():
    assert is_flat(fit_calibration(np.full(7, 0.1), np.arange(7) < 3))
    assert is_flat((0.0, 0.3))
    assert not is_flat(UNCALIBRATED)
