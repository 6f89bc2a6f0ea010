"""One person, one family or one scan is one group."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asdcli.cohort.ids import person_in
from asdcli.cohort.scans import Scan
from asdcli.inputs.repeats import linked, repeats, sketch
from tests.inputs.cohorts import people, run_stages, signals, write_cohort


def partition(cohort, column="group"):
    return list(pd.factorize(cohort.table[column])[0])


@pytest.mark.parametrize(
    "columns",
    [
        {"family_id": ["AB", "ab", "001", "1", "TC", "TC"]},
        {"group": ["AB", "ab", "001", "1.0", "TC", "TC"]},
        {"group": ["ASD", "TD"] * 3, "Family ID": ["F-1", "f1", "b", "b", "c", "c"]},
        {"group": ["x", "x", "y", "y", "z", None], "family": [None] * 4 + ["c", "c"]},
    ],
)
@pytest.mark.parametrize("has_diagnosis", [False, True])
def test_families(home, columns, has_diagnosis):
    table = people(6, **columns)
    if not has_diagnosis and "ASD" in columns.get("group", ()):
        table = table.drop(columns="diagnosis")
    write_cohort(home, table)
    cohort = run_stages()
    assert partition(cohort) == [0, 0, 1, 1, 2, 2]
    assert list(cohort.table["diagnosis"]) == ["case", "control"] * 3


@pytest.mark.parametrize(
    "form",
    [
        "sub-0{}_ses-{}",
        "sub-0{}_task-rest_run-{}",
        "sub-0{}ses-{}",
        "S0{}_Session{}",
        "p{}-visit-{}",
        "10{}_T{}",
        "p{}.run{}",
    ],
)
@pytest.mark.parametrize("told_by", ["id", "file"])
def test_rows_of_one_person(home, form, told_by):
    names = [form.format(person, visit) for person in (1, 2, 3) for visit in (1, 2)]
    table = people(6, subject=names)
    write_cohort(home, table)
    if told_by == "file":
        table = table.assign(subject=list("abcdef"), ho=[f"{name}_ho.npy" for name in names])
        table.to_csv(home / "participants.csv", index=False)
    cohort = run_stages()
    assert partition(cohort) == partition(cohort, "person") == [0, 0, 1, 1, 2, 2]
    assert set(cohort.table["runs"]) == {1}


def test_a_session_column_tells_rows_with_one_id_apart(home):
    write_cohort(home, people(4, subject=["s1_ses-a", "s1_ses-b", "s2_ses-a", "s3_ses-a"]))
    table = people(4, subject=["s1", "s1", "s2", "s3"], session=["ses-a", "b", "a", "a"])
    table.to_csv(home / "participants.csv", index=False)
    cohort = run_stages()
    assert list(cohort.table["subject"]) == ["s1_ses-a", "s1_ses-b", "s2", "s3"]
    assert partition(cohort) == [0, 0, 1, 2]


@pytest.mark.parametrize("name", ["UM_1_0050279", "NYU_scan1", "sub-run1", "T1", "Brunn2", "a_1"])
def test_an_id_that_names_no_occasion_is_the_person(name):
    assert person_in(name) == name


def scan_of(values):
    return Scan((values - values.mean(axis=0)).astype(np.float32))


COPIES = {
    "trimmed": lambda x: scan_of(x[4:-3]),
    "rounded": lambda x: scan_of((2 * x / x.std()).round()),
    "matrix": lambda x: Scan(np.corrcoef(x.T), is_matrix=True),
    "one of two runs": lambda x: Scan(
        np.vstack([signals(999, 60, 120), x]), trs=(2.0, 2.0), ends=(120,)
    ),
}


@given(st.sampled_from(list(COPIES)), st.integers(5, 40), st.integers(0, 99))
def test_a_copy_is_found_among_scans_that_share_their_networks(change, count, seed):
    rng = np.random.default_rng(seed)
    loadings = rng.normal(size=(2, 8, 60))  # of two sites
    series = [
        rng.normal(size=(120, 8)) @ (loadings[0] + 0.3 * (n % 2) * loadings[1])
        + 0.2 * signals([seed, n], 60, 120)
        for n in range(count)
    ]
    sketches = [sketch(scan_of(each)) for each in series]
    assert repeats(sketches) == []
    assert repeats([*sketches, sketch(COPIES[change](series[2]))]) == [[2, count]]


def test_a_trimmed_copy_is_grouped_and_named(home):
    write_cohort(home, people())
    np.save(home / "s06_ho.npy", signals([0, 1])[4:].round())
    cohort = run_stages()
    assert cohort.repeats == [["s01", "s06"]] and partition(cohort) == [0, 1, 2, 3, 4, 5, 1, 6]


def test_links_chain():
    assert list(linked(6, [[4, 2], [5, 0], [2, 1]])) == [0, 1, 1, 3, 1, 0]
    assert list(linked(2, [])) == [0, 1]


def test_a_cohort_that_is_all_one_scan_is_one_group(home):
    write_cohort(home, people(4))
    for path in home.glob("*.npy"):
        np.save(path, signals(0))
    assert run_stages().repeats == [["s00", "s01", "s02", "s03"]]
