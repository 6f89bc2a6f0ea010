import numpy as np
import pandas as pd
import pytest
from scipy import stats

from asdcli.analysis.comparisons import against_others, compare, holm, permutation_p
from asdcli.analysis.metrics import summarize
from tests.analysis.tables import predictions
from tests.analysis.worlds import RARE, WORLDS

Y = np.arange(300) % 2 == 0
FOLD = np.arange(300) % 5


def model(name, distance, seed, repeat=0):
    score = distance * (Y - 0.5) + np.random.default_rng(seed).normal(size=300)
    return predictions(Y, score, name, repeat, FOLD)


def test_holm_by_hand():
    np.testing.assert_allclose(holm([0.04, 0.01, 0.03, 0.9]), [0.09, 0.04, 0.09, 0.9])
    np.testing.assert_allclose(holm([0.6, 0.7]), [1, 1])


def test_one_fold_gives_the_paired_t_test_with_a_continuity_correction():
    tables = [model("a", 1.5, 0).assign(fold=0), model("b", 1, 1).assign(fold=0)]
    right = [((table["probability"] > 0.5) == Y).astype(float) for table in tables]
    found = compare(pd.concat(tables)).set_index("metric").loc["accuracy"]
    gains = right[0] - right[1]
    assert found["p"] == pytest.approx(stats.ttest_1samp(gains, 0.5 / 300).pvalue)


def test_a_better_model_is_found_whatever_the_order_of_rows():
    tables = [model("weak", 0.3, 0), model("strong", 2, 1), model("site_only", 0, 2)]
    found = compare(pd.concat(tables), baselines=["site_only"])
    assert list(found["family"]) == ["baselines"] * 4 + ["models"] * 2
    strong = against_others(found, "strong")
    assert len(strong) == 4
    assert strong.eval("0 < low < difference < high and p <= p_holm < 0.001").all()
    shuffled = pd.concat(table.sample(frac=1, random_state=n) for n, table in enumerate(tables))
    pd.testing.assert_frame_equal(compare(shuffled, baselines=["site_only"]), found)


def test_models_are_compared_on_the_repeats_that_both_ran():
    short, first = model("short", 1, 0), model("long", 1, 1)
    found = compare(pd.concat([short, first, model("long", 9, 2, repeat=1)]))
    aucs = summarize(pd.concat([short, first]))["auc"]
    assert found.loc[0, "difference"] == pytest.approx(aucs["short"] - aucs["long"])


def test_identical_models_do_not_differ_and_one_model_has_no_pair():
    assert compare(pd.concat([model("a", 1, 0), model("b", 1, 0)]))["p"].eq(1).all()
    assert compare(model("a", 1, 0)).empty


def test_a_permutation_p_counts_ties_and_the_real_labels():
    assert permutation_p(0.7, np.array([0.5, 0.7, 0.8, 0.4])) == 3 / 5
    assert permutation_p(0.9, np.full(99, 0.5)) == 0.01


@pytest.mark.parametrize("name", RARE)
def test_a_rare_diagnosis_raises_no_more_false_alarms(name):
    assert RARE[name].false_alarms(300).max() <= 0.06  # 5%, and one standard error


@pytest.mark.parametrize("name", WORLDS)
def test_two_equal_models_are_told_apart_no_more_often_than_stated(name):
    wrong = WORLDS[name].false_alarms(300)
    assert ((wrong >= 0.005) & (wrong <= 0.075)).all(), wrong  # 5%, and two standard errors
