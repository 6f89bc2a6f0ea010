import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asdcli.cohort.folds import Folds, make_folds
from asdcli.errors import InputError
from asdcli.fitting.permutation import shuffles
from tests.cohorts import people, split


@given(st.integers(30, 120), st.integers(1, 12), st.integers(2, 6), st.integers(0, 99))
def test_kfold_tests_everyone_once_a_repeat_and_is_stratified(count, sites, folds, seed):
    table = people(count, sites, seed)
    made = make_folds(table, split(folds=folds, repeats=2), seed)
    for repeat in (made.outer[:folds], made.outer[folds:]):
        assert sorted(np.concatenate([fold.test for fold in repeat])) == list(range(count))
        tested = pd.concat(table.iloc[fold.test].assign(fold=fold.number) for fold in repeat)
        counts = tested.groupby(["diagnosis", "fold"]).size().unstack(fill_value=0)
        assert (counts.max(axis=1) - counts.min(axis=1)).max() <= 1


@given(st.sampled_from(["kfold", "holdout", "site"]), st.integers(0, 99))
def test_a_group_stays_on_one_side_of_every_outer_and_inner_split(scheme, seed):
    groups = np.random.default_rng(seed).integers(90, size=120).astype(str)
    for fold in make_folds(people(120, 4, seed, group=groups), split(scheme=scheme), seed).outer:
        for train, test in [(fold.train, fold.test), *fold.inner_splits("folds")]:
            assert len(test) and not set(groups[train]) & set(groups[test])
            assert set(train) <= set(fold.train)


def test_site_scheme_leaves_out_whole_institutions_even_with_one_diagnosis():
    table = people(120, 4)
    table["institution"] = table["site"].replace({"site1": "site0"})
    table.loc[table["site"] == "site3", "diagnosis"] = "case"
    folds = make_folds(table, split(scheme="site"), 0).outer
    assert [set(table["site"][f.test]) for f in folds] == [{"site0", "site1"}, {"site2"}, {"site3"}]


def test_inner_folds_can_hold_out_whole_institutions():
    table = people(200, 7)
    for fold in make_folds(table, split(scheme="site", inner_by_site=True), 0).outer:
        for train, validation in fold.inner_splits("folds"):
            assert len(validation) > 30
            assert not set(table["site"][train]) & set(table["site"][validation])


def test_external_and_holdout_make_one_fold():
    table = people(100, cohort=["first"] * 70 + ["second"] * 30)
    (external,) = make_folds(table, split(scheme="external"), 0).outer
    (holdout,) = make_folds(table, split(scheme="holdout"), 0).outer
    assert list(external.test) == list(range(70, 100))
    assert table["diagnosis"][holdout.test].value_counts().tolist() == [10, 10]


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (people(8), split(), "split.folds=5 needs at least 5"),
        (people(6), split(folds=2), "split.inner_folds=3"),
        (people(40, 1), split(scheme="site"), "needs two institutions"),
    ],
)
def test_an_impossible_split_names_its_cause(table, settings, message):
    with pytest.raises(InputError, match=message):
        make_folds(table, settings, 0)


def test_folds_come_back_from_disk_as_they_were(tmp_path):
    table = people(40, subject=["007", "NA", *(f"s{n}" for n in range(38))])
    made = make_folds(table, split(repeats=2), 0)
    made.save(tmp_path, table)
    loaded = Folds.load(tmp_path, table)
    for ours, theirs in zip([*made.outer, made.final], [*loaded.outer, loaded.final], strict=True):
        np.testing.assert_equal(vars(ours), vars(theirs))


def test_permutations_stay_within_sites_and_move_a_persons_scans_together():
    once = people(60)
    table = pd.concat([once, once[:20]], ignore_index=True)
    (order,) = shuffles(table, np.arange(80), 0, range(1))
    shuffled = table.assign(diagnosis=table["diagnosis"].to_numpy()[order])
    assert (shuffled["diagnosis"] != table["diagnosis"]).mean() > 0.25
    assert (
        shuffled.value_counts(["site", "diagnosis"]).to_dict()
        == table.value_counts(["site", "diagnosis"]).to_dict()
    )
    assert shuffled.groupby("group")["diagnosis"].nunique().max() == 1
