import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from asdcli import load_model
from asdcli.model.score import Score
from asdcli.params import Classes
from asdcli.predict.needs import FLAT
from tests.conftest import ROOT
from tests.predict.conftest import edited, write_cohort
from tests.toy import phenotypes, series


def test_evaluate_matches_scikit_learn_and_lists_who_it_left_out(cli, linear):
    truth = np.random.default_rng(0).permutation(["autism", "control"] * 10)
    write_cohort(range(100, 120), diagnosis=["", *truth[1:]])
    np.save("cohort/s101_toy.npy", series(101)[:20])
    done = cli("evaluate", "cohort", "--model", linear, "--json", "-o", "scores.csv")
    found, scores = json.loads(done.out), pd.read_csv("scores.csv")[2:]
    auc = found["metrics"]["auc"]
    assert auc["value"] == pytest.approx(
        roc_auc_score(truth[2:] == "autism", scores["probability"])
    )
    assert auc["low"] < auc["value"] < auc["high"]
    assert sum(part["subjects"] for part in found["calibration"]) == found["subjects"] == 18
    assert [s["subject"] for s in found["left_out"]] == ["s100", "s101"]
    assert done.status == 2 and "s100: no diagnosis" in done.err and not found["warnings"]


def test_evaluate_warns_of_the_training_set(cli, linear):
    write_cohort(range(60))
    done = cli("evaluate", "cohort", "--model", linear)
    assert done.status == 0 and "model's training set" in done.out
    shutil.copy(ROOT / "subject.csv", "NYU_0050952.csv")
    Path("abide.csv").write_text("subject,site,diagnosis\n50952,NYU,autism\n")
    shown = cli("evaluate", "abide.csv").out
    assert "seem to be ABIDE I's" in shown and "same diagnosis" in shown
    assert "no subject has a diagnosis" in cli("evaluate", "NYU_0050952.csv").err


@pytest.mark.parametrize(("quoted", "is_doubted"), [((0.5, 0.6), True), ((0.8, 1.0), False)])
def test_evaluate_doubts_an_auc_far_above_the_models_own(cli, linear, quoted, is_doubted):
    score = Score(scheme="site", metrics={"auc": np.mean(quoted)}, intervals={"auc": quoted})
    edited(linear, "model", scores=(score,))
    write_cohort(range(30))
    assert ("under other ids" in cli("evaluate", "cohort", "--model", "model").out) == is_doubted


def test_a_flat_calibration_is_said_and_leaves_the_auc_as_it_was(cli, linear):
    write_cohort(range(100, 120))
    usual, flat = (
        json.loads(cli("evaluate", "cohort", "--model", model, "--json").out)
        for model in (linear, edited(linear, "flat", calibration=(0.0, 0.1)))
    )
    assert flat["metrics"]["auc"] == usual["metrics"]["auc"]
    assert usual["metrics"]["auc"]["value"] > 0.8 and FLAT in flat["warnings"]
    assert FLAT in load_model("flat").predict_series(series(0)).warnings


def test_every_output_has_the_models_own_classes(cli, linear):
    edited(linear, "model", {"classes": Classes(case="ADHD", control="TD")})
    write_cohort(range(100, 108), diagnosis=["TD", "ADHD"] * 4)
    shown = cli("predict", "cohort", "--model", "model", "--explain").out
    shown += cli("evaluate", "cohort", "--model", "model", "-o", "scores.csv").out
    assert "P(ADHD)" in shown and "4 with ADHD" in shown and "autis" not in shown
    scores = pd.read_csv("scores.csv")
    assert set(scores["prediction"]) == set(scores["diagnosis"]) == {"ADHD", "TD"}
    assert json.loads(cli("evaluate", "cohort", "--model", "model", "--json").out)["ADHD"] == 4


def test_other_groups_are_left_out_without_failing_but_can_be_predicted(cli, linear):
    write_cohort(range(100, 112), diagnosis=["control", "autism"] * 5 + ["ADHD"] * 2)
    done = cli("evaluate", "cohort", "--model", linear)
    assert done.status == 0 and "on 10 subjects" in done.out
    assert "Left out: s110, s111: its group is ADHD" in done.out
    assert all(result.prediction for result in load_model(linear).predict("cohort"))


def test_repeated_scans_are_named_and_count_once(cli, linear):
    def evaluated():
        return json.loads(cli("evaluate", "cohort", "--model", linear, "--json").out)

    write_cohort(range(100, 140), diagnosis=["control", "autism", "autism", "control"] * 10)
    apart = evaluated()
    for number in range(120, 140):
        np.save(f"cohort/s{number}_toy.npy", 3 * series(number - 20))
    found = evaluated()
    assert not apart["repeated_scans"]
    assert found["repeated_scans"] == [[f"s{n}", f"s{n + 20}"] for n in range(100, 120)]
    assert "s100 = s120" in found["warnings"][0]
    before, after = (
        np.ptp([e["metrics"]["accuracy"][end] for end in ("low", "high")]) for e in (apart, found)
    )
    assert after > 1.25 * before


def test_a_persons_runs_give_one_score_and_are_counted_apart(cli, linear):
    write_cohort(range(100, 106))
    for number in range(100, 106):
        Path(f"cohort/s{number}_toy.npy").rename(f"cohort/s{number}_run-1_toy.npy")
        np.save(f"cohort/s{number}_run-2_toy.npy", series(number + 50))
    assert "12 scans of 6 people" in cli("evaluate", "cohort", "--model", linear).out
    model = load_model(linear)
    second, both = model.predict("cohort", run="2")[0], model.predict("cohort")[0]
    assert (
        second.score
        == pytest.approx(model.predict_series(series(150), **phenotypes(100)).score)
        != both.score
    )
