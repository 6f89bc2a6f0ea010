import numpy as np
import pandas as pd
import pytest

from asdcli._util import layout
from asdcli._util.files import write_csv
from asdcli.cohort.folds import make_folds
from asdcli.cohort.lockbox import keep_earlier_members, locked_rows
from asdcli.cohort.table import Cohort
from asdcli.errors import InputError
from asdcli.params import Lockbox
from tests.cohorts import people, split


def cohort_of(table, kept):
    return Cohort(table[kept].reset_index(), table[~kept], {}, "", "", True, "", unfiltered=table)


def test_the_lockbox_holds_whole_groups_whatever_the_filters_and_is_in_no_fold():
    table = people(200, 5, group=np.arange(200) // 2)
    table.loc[1, "sex"], table.loc[0, "sex"] = "female", "male"
    settings = Lockbox(share=0.2, sites=["site4"], subjects=["s1"])
    whole, males = cohort_of(table, table["age"] > 0), cohort_of(table, table["sex"] == "male")
    rows = locked_rows(whole, settings)
    locked = set(table["subject"][rows])
    assert {"s0", "s1", *table["subject"][table["site"] == "site4"]} < locked
    assert set(males.table["subject"][locked_rows(males, settings)]) == locked & set(
        males.table["subject"]
    )
    made = make_folds(table, split(), 0, rows)
    for fold in [*made.outer, made.final]:
        assert not np.isin(rows, [*fold.train, *fold.test]).any()
    with pytest.raises(InputError, match="unknown site 'NYU'"):
        locked_rows(whole, Lockbox(share=0, sites=["NYU"], subjects=[]))


def sessions(count):
    persons = [f"sub-{row // 4}" for row in range(4 * count)]
    rows = [f"{person}_ses-{row % 4}" for row, person in enumerate(persons)]
    return people(len(rows), subject=rows, person=persons, group=persons)


def members(table, share):
    rows = locked_rows(cohort_of(table, table["age"] > 0), Lockbox(share=share))
    return set(table["subject"][rows])


def test_the_share_is_of_people_and_not_of_rows():
    table = sessions(1000)
    assert len(members(table, 0.2)) / len(table) == pytest.approx(0.2, abs=0.03)
    assert "sub-" not in layout.LOCKBOX.read_text()


def test_nobody_changes_sides_when_the_cohort_grows():
    table = sessions(100)
    before = members(table, 0.2)
    relatives = table.assign(subject="a" + table["subject"], person="a" + table["person"])
    grown = members(pd.concat([table, relatives], ignore_index=True), 0.2)
    assert grown == before | {f"a{name}" for name in before}


def test_a_lockbox_that_only_an_earlier_split_holds_keeps_its_members():
    table = sessions(100)
    earlier = np.arange(len(table)) < 240
    layout.PARAMS.write_text("split: {lockbox: {share: 0.2}}")
    write_csv(layout.SPLIT / "lockbox.csv", table[earlier][["subject"]])
    write_csv(layout.SPLIT / "final.csv", table[~earlier][["subject"]])
    keep_earlier_members()
    assert members(table, 0.2) == set(table["subject"][earlier]) < members(table, 0.5)
    assert not members(table, 0)


def test_another_file_of_that_name_is_left_alone():
    layout.LOCKBOX.write_text("mine")
    with pytest.raises(InputError, match="not asdcli's record"):
        members(sessions(10), 0.2)
    assert layout.LOCKBOX.read_text() == "mine"
