"""Tables as labs have them, and the lab's own contrast, covariates and exclusions."""

import json

import numpy as np
import pandas as pd
import pytest

from asdcli._util import layout
from asdcli.errors import InputError
from asdcli.report.check import check_folder
from tests.inputs.cohorts import people, reasons, run_stages, signals, write_cohort

BARE = people(4)[["subject", "diagnosis"]]
ALTERNATE = ["case", "control"] * 2


@pytest.mark.parametrize(
    ("columns", "about"),
    [
        ({"age": [84, 90, 96, 120]}, {"age": {"Units": "months"}}),
        ({"Age": [84, 90, 96, 120]}, {"AGE": {"Description": "Age in months"}}),
        ({"age": [365.25, 391.34, 417.43, 521.79]}, {"age": {"Units": "Weeks"}}),
        ({"Age (months)": [84, 90, 96, 120]}, {}),
        ({"age": ["84 mo", "7,5 y", "8", "10+"]}, {"age": {"Units": "years"}}),
    ],
)
def test_ages_are_read_in_their_own_unit(home, columns, about):
    write_cohort(home, BARE.assign(**columns))
    (home / "participants.json").write_text(json.dumps(about))
    assert list(run_stages().table["age"]) == pytest.approx([7, 7.5, 8, 10], abs=1e-3)


@pytest.mark.parametrize(
    ("columns", "settings"),
    [
        ({"ASD": ["Y", "n", "yes", "No"]}, {}),
        ({"autism": [1, 0, 1, 0]}, {}),
        ({"ADHD": [True, False] * 2}, {"data__classes": {"case": "ADHD", "control": "TD"}}),
        ({"DX_GROUP": [1, 2, 1, 2], "AGE_AT_SCAN": 9}, {}),
        ({"Status": ["ASD", "TD"] * 2}, {"data__columns": {"status": "diagnosis"}}),
        ({"Status": ["ASD", "TD"] * 2}, {"data__columns": {"diagnosis": "Status"}}),
        ({"dx": ["Patient", "HC"] * 2}, {"data__classes": {"case": "patient"}}),
        ({"dx": ["ADHD", "ASD"] * 2}, {"data__classes": {"case": "adhd", "control": "autism"}}),
        (
            {"dx": [3, 0, 3, 0]},
            {
                "data__classes": {"case": "ADHD"},
                "data__coding": {"diagnosis": {"ADHD": 3, "TD": 0}},
            },
        ),
    ],
)
def test_columns_that_hold_the_diagnosis(home, columns, settings):
    write_cohort(home, BARE[["subject"]].assign(**columns))
    assert list(run_stages(**settings).table["diagnosis"]) == ALTERNATE


def test_a_sidecars_levels_say_what_numbers_mean(home):
    write_cohort(home, BARE.assign(diagnosis=[2, 1, 2, 1], sex=["O", "other", 1, "F"]))
    levels = {"diagnosis": {"2": "ASD", "1": "Healthy control"}, "sex": {"1": "male"}}
    (home / "participants.json").write_text(
        json.dumps({k: {"Levels": v} for k, v in levels.items()})
    )
    table = run_stages().table
    assert list(table["diagnosis"]) == ALTERNATE
    assert list(table["sex"]) == ["other", "other", "male", "female"]


def test_an_nda_export(home):
    write_cohort(home, BARE)
    (home / "participants.csv").unlink()
    rows = [
        ["subjectkey", "src_subject_id", "interview_age", "sex", "phenotype"],
        ["The GUID", "Subject ID how it's defined in lab/project", "Age in months", "Sex", "Group"],
        *([f"G{n}", f"s0{n}", 126, "NR", ["ASD", "Neurotypical Control"][n % 2]] for n in range(4)),
    ]
    pd.DataFrame(rows).to_csv(
        home / "ndar_subject01.txt", sep="\t", header=False, index=False, quoting=1
    )
    table = run_stages().table
    assert list(table["diagnosis"]) == ALTERNATE and set(table["age"]) == {10.5}


@pytest.mark.parametrize(
    ("row", "file"),
    [("NYU_005{}", "sub-005{}"), ("5{}", "sub-NYU005{}"), ("north-{}", "{}"), ("{}", "north{}")],
)
def test_ids_with_a_site_in_front(home, row, file):
    numbers = range(952, 956)
    write_cohort(home, people(4, subject=list(map(file.format, numbers))))
    table = people(4, subject=list(map(row.format, numbers)), site="north")
    table.to_csv(home / "participants.csv", index=False)
    assert run_stages().excluded.empty


def test_three_groups_need_a_contrast_and_then_use_its_words(home):
    write_cohort(home, people(6, diagnosis=["ASD", "TD", "ADHD"] * 2))
    with pytest.raises(InputError, match=r"rows 4, 7, diagnosis.*classes: \{case: autism"):
        run_stages()
    cohort = run_stages(data__classes={"case": "autism", "control": "control"})
    assert reasons(cohort) == {"s02": "other group", "s05": "other group"}
    cohort = run_stages(data__classes={"case": "ADHD", "control": "ASD"})
    assert list(cohort.table["diagnosis"]) == ["control", "case"] * 2
    assert list(pd.read_csv(layout.VALIDATE / "cohort.csv")["diagnosis"]) == ["ASD", "ADHD"] * 2


def test_the_word_control_is_another_group_where_it_is_no_class(home):
    write_cohort(home, people(6, diagnosis=["ASD", "control", "ADHD"] * 2))
    cohort = run_stages(data__classes={"case": "ADHD", "control": "ASD"})
    assert list(cohort.excluded["detail"]) == ["control"] * 2


def test_covariates_are_numbers_or_categories(home):
    columns = {"Dose": ["1,5", 2, 3, "n/a"], "drug": ["None", "SSRI", "ssri", ""], "on": [0, 1] * 2}
    write_cohort(home, BARE.assign(**columns))
    cohort = run_stages(data__covariates=["dose", "drug", "on"])
    assert cohort.covariates == {"dose": "number", "drug": "category", "on": "category"}
    expected = [[1.5, "none", "0"], [2, "ssri", "1"], [3, "ssri", "0"], [-1, -1, "1"]]
    assert (
        cohort.table[["dose", "drug", "on"]].astype(object).fillna(-1).to_numpy().tolist()
        == expected
    )
    with pytest.raises(InputError, match="did you mean 'drug'"):
        run_stages(data__covariates=["drugs"])


def test_listed_ids_are_left_out_whatever_is_wrong_with_them(home):
    write_cohort(home, people(age=["ten", *range(7)]))
    (home / "s01_ho.npy").write_text("junk")
    cohort = run_stages(validate__exclude=["S0", "s01"])
    assert reasons(cohort) == dict.fromkeys(["s00", "s01"], "in validate.exclude")
    with pytest.raises(InputError, match=r"validate\.exclude: unknown subject 's91'"):
        run_stages(validate__exclude=["s91"])


def test_a_missing_tr_is_the_sites_only_where_the_site_agrees(home):
    write_cohort(home, people(tr=[None, 2, None, 1, 2, 2, 3, 1]))
    cohort = run_stages()
    assert list(cohort.table["tr"].fillna(0)) == [2, 2, 0, 1, 2, 2, 3, 1]
    assert "missing for 1 at north, and was taken to be the 2 s" in cohort.notes[0]
    assert "no TR for s02" in check_folder(home).errors[0]


@pytest.mark.parametrize("blank", [0, np.nan])
def test_censored_volumes_do_not_count_as_minutes(home, blank):
    write_cohort(home, people(tr=2))
    np.save(home / "s03_ho.npy", np.where(np.arange(60)[:, None] % 3 == 1, blank, signals(7) + 100))
    assert run_stages().table["minutes"][3] == pytest.approx(40 * 2 / 60, abs=1e-3)
    assert reasons(run_stages(validate__min_minutes=2)) == {"s03": "minutes filter"}


def test_other_groups_are_one_fault_whose_remedy_fits_the_table(home):
    write_cohort(home, people(5, diagnosis=["ADHD", "TD", "ADHD", "TD", "OCD"]))
    (error,) = check_folder(home).errors
    assert "not 'ADHD', 'OCD'" in error and error.endswith("{case: ADHD, control: control}")


def test_a_word_among_a_covariates_numbers_does_not_make_it_a_category(home):
    write_cohort(home, people(12, dose=[*range(11), "ask"]))
    with pytest.raises(InputError, match=r"dose holds numbers, but also 'ask' \(row 13\)"):
        run_stages(data__covariates=["dose"])


def test_two_encodings_of_a_sites_name_are_one_site(home):
    write_cohort(home, people(4, site=["Z\u00fcrich", "Zu\u0308rich"] * 2))
    assert run_stages().table["site"].nunique() == 1
