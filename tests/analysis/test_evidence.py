from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.integrate import trapezoid

from asdcli.analysis import calibration, curves
from asdcli.analysis.checks import confound_checks, verdicts
from asdcli.analysis.confounds import confounds
from asdcli.analysis.evidence import Evidence
from asdcli.analysis.groups import compare_groups
from asdcli.analysis.intervals import Sampling
from asdcli.analysis.matching import matched
from asdcli.analysis.metrics import summarize
from asdcli.analysis.subsets import score_subsets
from asdcli.params import Classes, Evaluate
from tests.analysis.tables import as_cohort, cohort, predictions, scored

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
    own = {"m": causes[signal] + 0.2 * rng.normal(size=size)}
    return evidence_of(as_cohort(people), own, scores, {"m": np.full(19, 0.5)})


def evidence_of(group, own, baselines, nulls=None):
    tables = (scored(group.table, scores) for scores in (own, baselines))
    return Evidence.of(*tables, group, Sampling(), SETTINGS, nulls or {})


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
    evidence = evidence_of(as_cohort(people), {"m": rng.normal(size=100)}, {"site_only": 0.0})
    assert set(evidence.subsets["kind"]) == {"site"}
    assert verdicts(confound_checks(evidence, "m"))["motion"] == "not checked"


def test_a_confound_that_leaves_nobody_to_compare_is_not_cleared():
    rng = np.random.default_rng(0)
    people = cohort(400, rng)
    y = people["diagnosis"] == "case"
    people["site"] = np.where(y, "clinic", "school")
    noise = rng.normal(size=400)
    evidence = evidence_of(as_cohort(people), {"m": y + 0.3 * noise}, {"site_only": noise})
    checks = confound_checks(evidence, "m").query("confound == 'site'")
    assert list(checks["verdict"]) == ["holds", "not shown"]


@pytest.mark.parametrize("name", ["phenotypes_only", "site_only", "motion_only"])
def test_a_recipe_with_a_baselines_name_neither_replaces_it_nor_counts_as_one(name):
    rng = np.random.default_rng(0)
    people = cohort(200, rng)
    strong, weak, chance = (
        d * people["diagnosis"].eq("case") + rng.normal(size=200) for d in (2, 1, 0)
    )
    baselines = {"phenotypes_only": chance, "site_only": -chance}
    plain = evidence_of(as_cohort(people), {"m": weak}, baselines)
    edited = evidence_of(as_cohort(people), {"m": weak, name: strong}, baselines)
    assert edited.contenders(["m", name]) == [name, "m"]
    assert name not in set(edited.baselines["model"])
    before, after = (confound_checks(each, "m")["value"] for each in (plain, edited))
    pd.testing.assert_series_equal(before, after)
    same = evidence_of(as_cohort(people), {"m": weak, "phenotypes_only": chance}, baselines)
    assert same.contenders(["m", "phenotypes_only"]) == ["m"]
    assert sorted(same.ranking()) == ["m", "phenotypes_only", "site_only"]


@pytest.mark.parametrize("cause", ["medication", "dose", "minutes", "matched"])
def test_a_covariate_or_the_length_of_a_scan_is_exposed_as_the_only_signal(cause):
    rng = np.random.default_rng(0)
    people, amount = cohort(1200, rng), rng.normal(size=1200)
    is_category = cause in ("medication", "matched")
    amount = np.sign(amount) if is_category else amount
    people[cause] = np.where(amount > 0, "yes", "no") if is_category else 8 + amount
    people["diagnosis"] = np.where(1.5 * amount > rng.logistic(size=1200), "case", "control")
    kinds = {} if cause == "minutes" else {cause: "category" if is_category else "number"}
    group = as_cohort(people, covariates=kinds)
    (confound,) = confounds(group)[3:]
    own = {"m": amount + 0.2 * rng.normal(size=1200)}
    evidence = evidence_of(group, own, {confound.baseline: amount})
    assert evidence.scores("auc").loc["m", "low"] > 0.7
    checks = confound_checks(evidence, "m", [confound])
    assert list(checks["verdict"]) == ["not shown"] * 2
    assert abs(checks["value"].iloc[1] - 0.5) < 0.06
    subgroups = evidence.subsets[evidence.subsets["kind"] == confound.name].drop_duplicates(
        "subset"
    )
    assert subgroups[["autism", "control"]].to_numpy().sum() == 1200 * bool(kinds)


def test_minutes_are_no_confound_of_their_own_where_the_site_settles_them():
    people = cohort(100, np.random.default_rng(0))
    people["minutes"] = 5 + people["site"].str[-1].astype(int)
    assert "minutes" not in [confound.name for confound in confounds(as_cohort(people))]


def test_the_groups_are_compared_as_scipy_does_and_rare_levels_are_pooled():
    people = cohort(120, np.random.default_rng(0)).assign(scanner=["A", "B"] * 59 + ["x", "y"])
    columns = {"Age": "age", "Sex": "sex", "scanner": "scanner"}
    found = compare_groups(people, columns, Classes()).set_index(["measure", "level"])
    ages = [rows["age"] for _, rows in people.groupby("diagnosis")]
    sexes = pd.crosstab(people["sex"], people["diagnosis"])
    assert found.loc[("Age", ""), "p"] == pytest.approx(stats.ttest_ind(*ages, equal_var=False)[1])
    assert found.loc[("Sex", "male"), "p"] == pytest.approx(stats.fisher_exact(sexes).pvalue)
    assert found.loc[("Sex", "female"), "autism_count"] == sexes.loc["female", "case"]
    assert list(found.loc["scanner"].index) == ["A", "B", "all others"]


def test_the_roc_band_holds_the_true_curve():
    rng, y, held = np.random.default_rng(0), np.arange(120) % 2 == 0, []
    truth = stats.norm.cdf(1 + stats.norm.ppf(curves.RATES[[10, 30, 60]]))
    for _ in range(40):
        table = predictions(y, y + rng.normal(size=120))
        band = curves.roc_bands(table, curves.roc(table), Sampling()).iloc[[10, 30, 60]]
        held.append((band["low"] <= truth) & (truth <= band["high"]))
        assert (band["high"] - band["low"]).mean() < 0.5
    assert np.mean(held) >= 0.93


def test_flat_calibration_is_told_from_scores_that_are_all_alike():
    table = predictions(np.arange(30) % 2, np.arange(30.0) / 9, fold=np.arange(30) % 3)
    table.loc[table["fold"] == 0, "probability"] = 0.4 + 1e-7 * table["score"]
    table.loc[table["fold"] == 1, ["score", "probability"]] = 0.5
    assert calibration.flat_folds(table).values.tolist() == [["m", 1, 3]]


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
    found = score_subsets(table, as_cohort(people), Sampling(), 0.2).set_index(["subset", "metric"])
    counts = found.xs("auc", level="metric").groupby("kind")[["autism", "control"]].sum()
    assert counts.loc[["site", "sex", "age", "IQ"]].sum(axis=1).eq(200).all()
    assert found.loc["tiny", "value"].isna().all()
    assert list(found.loc["controls", "value"].dropna().index) == ["specificity"]
    teens = table[people["age"].between(12, 18, inclusive="left")]
    assert found.loc[("12 to under 18", "auc"), "value"] == summarize(teens).loc["m", "auc"]


def test_classes_named_high_and_low_do_not_clash_with_an_intervals_bounds():
    people = cohort(80, np.random.default_rng(0), sites=1)
    group = as_cohort(people, classes=Classes(case="high", control="low"))
    site = score_subsets(scored(people, {"m": people["age"]}), group, Sampling(), 0.2).iloc[0]
    assert site["high group"] + site["low group"] == 80
    assert site["low"] < site["value"] < site["high"]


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
    counts = curves.confusion(pd.concat([once, once.assign(repeat=1)]), Classes(case="ADHD"))
    assert counts.set_index(["diagnosis", "prediction"])["subjects"].to_dict() == {
        ("ADHD", "ADHD"): 2,
        ("ADHD", "control"): 1,
        ("control", "ADHD"): 0,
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
