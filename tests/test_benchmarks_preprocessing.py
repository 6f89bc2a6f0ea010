"""The preprocessing tables, on simulated scans."""

from dataclasses import replace

import numpy as np
import pytest

from asdcli.cohort.scans import Scan
from asdcli.predict.routing import Router
from benchmarks import preprocessing
from benchmarks.preprocessing import FILTER, GSR, Outcome, Trial, checks_table, shift
from tests.toy import FOLD


@pytest.fixture
def trial(toy):
    rng = np.random.default_rng(0)
    with_global = [scan.values + rng.normal(size=(90, 1)) for scan in toy.scans]
    return Trial(toy.cohort, [Scan(own - own.mean(axis=0)) for own in with_global], FOLD)


def test_a_shift_is_among_those_scored_both_times():
    everyone = np.arange(100)
    usual, other = Outcome(everyone < 40, everyone < 0), Outcome(everyone < 60, everyone < 0)
    assert shift(usual, other) == pytest.approx(20)
    assert shift(usual, other._replace(refused=everyone >= 80)) == pytest.approx(25)
    assert shift(usual, other._replace(refused=everyone >= 0), checked=False) == pytest.approx(20)
    assert np.isnan(shift(usual, other._replace(refused=everyone > 5)))


def test_the_table_counts_the_products_own_refusals(trial, monkeypatch):
    def refusals():
        return list(checks_table(trial))[1].split(" | ")[1:4]

    monkeypatch.setattr(preprocessing, "CHECKED", [("multiview", "series")])
    monkeypatch.setattr(preprocessing, "FORMS", dict.fromkeys([(), (FILTER,), (GSR,)], ""))
    same, *different = (float(cell.strip("%")) for cell in refusals())
    assert same < 10 and min(different) > 90
    monkeypatch.setattr(Router, "require_like_preprocessing", lambda *_: None)
    assert refusals() == ["0.0%"] * 3


def test_portable_refuses_nothing_and_learns_nothing_from_the_test_scans(trial):
    spoilt = [*trial.scans[: len(FOLD.train)], *trial.scans[: len(FOLD.test)]]
    first, second = (own.train("portable") for own in (trial, replace(trial, scans=spoilt)))
    given = (trial.cohort.atlases, {"age": 12.0, "tr": 2.0})
    scans = {"toy": trial.scans[-1]}
    assert first.log_odds(scans, *given) == second.log_odds(scans, *given)
    assert not trial.reprocessed((GSR, FILTER)).test(first).refused.any()
