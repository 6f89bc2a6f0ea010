from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import trapezoid

from asdcli.analysis import calibration, curves
from asdcli.analysis.checks import confound_checks, verdicts
from asdcli.analysis.evidence import Evidence
from asdcli.analysis.intervals import Sampling
from asdcli.analysis.metrics import summarize
from asdcli.analysis.subsets import matched, score_subsets
from asdcli.params import Evaluate
from tests.analysis.tables import cohort, predictions, scored

SETTINGS = Evaluate(prevalence=0.01, low_motion=0.2)


def evidence_for(signal, size=1500):
    """The model sees `signal`, which is all that the diagnosis follows."""
    rng = np.random.default_rng(0)
    people = cohort(size, rng)
    causes = {
        "site": people["site"].str[-1].astype(int) - 1.5,
        "motion": 2 * (np.log(people["motion"]) + 2.2),
        "phenotypes": (105 - people["fiq"]) / 12,
        "brain": rng.normal(size=size) * 1.5,
    }
    people["diagnosis"] = np.where(causes[signal] > rng.logistic(size=size), "case", "control")
    scores = {f"{name}_only": causes[name] for name in ("site", "motion", "phenotypes")}
    table = scored(people, {"m": causes[signal] + 0.2 * rng.normal(size=size), **scores})
    return Evidence.of(table, people, Sampling(), SETTINGS, {"m": np.full(19, 0.5)})


@pytest.mark.parametrize("signal", ["site", "motion", "phenotypes"])
def test_the_checks_expose_a_confound_that_is_the_only_signal(signal):
    evidence = evidence_for(signal)
    assert evidence.scores("auc").loc["m", "low"] > 0.65
    checks = confound_checks(evidence, "m")
    assert verdicts(checks)[signal] == "not shown"
    # Low motion alone doesn't expose motion, which is why it is matched on as well.
    own = checks[(checks["confound"] == signal) & ~checks["check"].str.contains("under")]
    assert list(own["verdict"]) == ["not shown"] * 2


def test_a_real_signal_passes_every_check_and_survives_saving(tmp_path):
    evidence = evidence_for("brain")
    assert list(confound_checks(evidence, "m")["verdict"]) == ["holds"] * 7
    assert evidence.permutations.loc[0, "p"] == 0.05
    evidence.save(tmp_path)
    loaded = Evidence.load(tmp_path)
    for field in fields(Evidence):
        first, second = (getattr(each, field.name) for each in (evidence, loaded))
        pd.testing.assert_frame_equal(first.reset_index(drop=True), second, check_dtype=False)


def test_without_motion_it_is_not_checked():
    rng = np.random.default_rng(0)
    people = cohort(100, rng).assign(motion=np.nan, age=np.nan, fiq=np.nan, sex=np.nan)
    table = scored(people, {"m": rng.normal(size=100)})
    evidence = Evidence.of(table, people, Sampling(), SETTINGS, {})
    assert set(evidence.subsets["kind"]) == {"site"}
    assert verdicts(confound_checks(evidence, "m"))["motion"] == "not checked"


def test_matching_balances_the_diagnoses_within_site_and_sex():
    people = cohort(1000, np.random.default_rng(0))
    people.loc[people["diagnosis"] == "case", ["age", "fiq"]] += [4, -12]
    people.loc[:50, "fiq"] = np.nan
    kept = people[matched(people, ["age", "sex", "fiq"])]
    assert len(kept) > 400
    assert kept["fiq"].notna().all()
    counts = pd.crosstab([kept["site"], kept["sex"]], kept["diagnosis"])
    assert counts["case"].equals(counts["control"])
    gap = kept.groupby("diagnosis")[["age", "fiq"]].mean().diff().abs().iloc[1]
    assert (gap < [0.02, 0.1]).all()


def test_subgroups_count_everyone_and_small_ones_get_no_score():
    rng = np.random.default_rng(0)
    people = cohort(200, rng)
    people.loc[:1, ["site", "age"]] = "tiny", 12
    people.loc[2:9, ["site", "diagnosis", "age"]] = "controls", "control", np.nan
    table = scored(people, {"m": rng.normal(size=200)})
    found = score_subsets(table, people, Sampling(), 0.2).set_index(["subset", "metric"])
    counts = found.xs("auc", level="metric").groupby("kind")[["autism", "control"]].sum()
    assert counts.loc[["site", "sex", "age", "IQ"]].sum(axis=1).eq(200).all()
    assert found.loc["tiny", "value"].isna().all()
    assert list(found.loc["controls", "value"].dropna().index) == ["specificity"]
    teens = table[people["age"].between(12, 18, inclusive="left")]
    assert found.loc[("12 to under 18", "auc"), "value"] == summarize(teens).loc["m", "auc"]


def test_the_area_under_the_mean_roc_curve_is_the_auc():
    rng = np.random.default_rng(0)
    y = rng.random(900) < 0.4
    fold = rng.choice(3, 900, p=[0.6, 0.3, 0.1])
    table = predictions(y, (y * (fold + 0.5) + rng.normal(size=900)).round(), fold=fold)
    curve = curves.roc(table)
    area = trapezoid(curve["true_positive_rate"], curve["false_positive_rate"])
    assert area == pytest.approx(summarize(table).loc["m", "auc"], abs=0.003)


def test_confusion_counts_subjects_once_over_repeats():
    once = predictions([1, 1, 1, 0, 0, 0], [1.0, 1, -1, -1, -1, 0])
    counts = curves.confusion(pd.concat([once, once.assign(repeat=1)]))
    assert counts.set_index(["diagnosis", "prediction"])["subjects"].to_dict() == {
        ("case", "case"): 2,
        ("case", "control"): 1,
        ("control", "case"): 0,
        ("control", "control"): 3,
    }


def test_reliability_tells_calibrated_from_overconfident():
    rng = np.random.default_rng(0)
    score = rng.normal(size=20_000)
    y = score > rng.logistic(size=20_000)
    table = pd.concat([predictions(y, score, "fair"), predictions(y, 4 * score, "bold")])
    found = calibration.reliability(table)
    gaps = (found["predicted"] - found["observed"]).abs().groupby(found["model"]).max()
    assert gaps["fair"] < 0.03
    assert gaps["bold"] > 0.2
    assert found["subjects"].eq(2000).all()


def test_predictive_values_by_hand():
    summary = pd.DataFrame({"sensitivity": [0.8], "specificity": [0.7]})
    found = calibration.predictive_values(summary, 0.01).iloc[0]
    assert found["ppv"] == pytest.approx(8 / (8 + 297))
    assert found["npv"] == pytest.approx(693 / (693 + 2))
