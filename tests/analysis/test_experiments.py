from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from asdcli._util.logistic import sigmoid
from asdcli.analysis.experiments import Experiment, differing, side_by_side
from asdcli.analysis.intervals import Sampling

PEOPLE, FOLDS = 200, 4


def experiment(name, effects, order=0, **settings):
    rng, cases = np.random.default_rng(0), np.arange(PEOPLE) % 2
    people = pd.DataFrame(
        {
            "repeat": 0,
            "fold": np.random.default_rng(order).permutation(PEOPLE) % FOLDS,
            "subject": [f"s{number:03}" for number in range(PEOPLE)],
            "site": "A",
            "diagnosis": np.where(cases, "case", "control"),
        }
    )
    noise = rng.normal(size=PEOPLE)
    scores = {model: noise + effect * (cases - 0.5) for model, effect in effects.items()}
    tables = [people.assign(model=m, score=s, probability=sigmoid(s)) for m, s in scores.items()]
    folds = people[["repeat", "fold", "subject"]].assign(role="test")
    return Experiment(name, "toy", settings, pd.concat(tables), folds, Sampling())


def test_each_recipe_is_tested_against_the_first_run_that_has_it():
    runs = [
        experiment("a", {"svm": 0.5, "gnn": 1}),
        experiment("b", {"svm": 2, "gnn": 1, "mlp": 1}),
        experiment("c", {"mlp": 0.2}),
    ]
    table = side_by_side(runs).set_index(["recipe", "experiment"])
    assert list(table.index.get_level_values("recipe")) == ["svm"] * 2 + ["gnn"] * 2 + ["mlp"] * 2
    assert list(table["against"].fillna("")) == ["", "a", "", "a", "", "b"]
    by_fold = runs[1].rows_of("svm").groupby("fold")
    aucs = [roc_auc_score(rows["diagnosis"] == "case", rows["score"]) for _, rows in by_fold]
    better, same = table.loc["svm", "b"], table.loc["gnn", "b"]
    assert better["auc"] == pytest.approx(np.mean(aucs), abs=0.002)
    assert better["difference"] == pytest.approx(better["auc"] - table.loc["svm", "a"]["auc"])
    assert better["difference_low"] > 0 and (same["difference"], same["p"]) == (0, 1)
    assert table["p_holm"].min() == pytest.approx(3 * table["p"].min())


def test_only_the_same_people_in_the_same_folds_are_paired():
    first, second = experiment("a", {"svm": 1}), experiment("b", {"svm": 2})
    flipped = second.predictions.assign(diagnosis=second.predictions["diagnosis"][::-1].to_numpy())
    more = pd.concat([second.folds, second.folds[:1].assign(subject="new", role="train")])
    for other in (
        experiment("b", {"svm": 2}, order=1),
        replace(second, predictions=flipped),
        replace(second, folds=more),
        replace(second, data="another cohort"),
    ):
        table = side_by_side([first, other])
        assert table["p"].isna().all() and table["auc_low"].notna().all()


def test_only_the_settings_that_differ_are_listed():
    runs = [experiment("a", {"svm": 1}, seed=0, C=1), experiment("b", {"svm": 1}, seed=0, k=2)]
    assert differing(runs) == {"a": {"C": 1, "k": None}, "b": {"C": None, "k": 2}}
