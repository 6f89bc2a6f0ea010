from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asdcli._util import layout
from asdcli.cohort.measures import read_measures
from asdcli.errors import InputError
from asdcli.inputs.measures.finding import measure_files
from asdcli.inputs.measures.joining import joined
from asdcli.inputs.subjects import find_subjects
from asdcli.params import Data
from asdcli.predict.measures import MEASURES, with_measures
from asdcli.project.watching import cohort_files
from tests.inputs.cohorts import aseg_stats, people, run_stages, write_cohort

SUBJECTS = pd.DataFrame({"subject": ["sub-01", "sub-02", "sub-03"], "site": None, "person": None})
EXPECTED = pd.DataFrame({"a": [1.5, np.nan, 3.0], "b": [2.0, np.nan, np.nan]})


def read(subjects=SUBJECTS, **contents):
    paths = [Path(f"{name}.csv") for name in contents]
    for path, content in zip(paths, contents.values(), strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return joined(paths, subjects)


@pytest.mark.parametrize(
    "content",
    [
        "subject,a,b\nsub-01,1.5,2\nsub-03,3,\n",
        "a;b;Participant ID\r\n3,0;n/a;3\r\n\r\n1,5;2;1\r\n",
        "Volumes, 2024\n\nID,a,b\n01,1.5,2\n02,NA,NA\n03,3,-9999\n",
        ",a,b\nsub-01,1.5,2\nsub-03,3,\n",
        ",subject,a,b,age,Site,rater\n0,sub-01,1.5,2,9,1,Kim\n1,sub-03,3,,8,2,Lee\n",
        "Measure:volume a b\nsub-01 1.5 2\nsub-03 3 nan\n",
        "subject\ta\tb\nSUB-01\t1.5\t2\nSUB-03\t3\t\nSUB-03\t3\t\n".encode("utf-16"),
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_one(content):
    pd.testing.assert_frame_equal(read(table=content).values, EXPECTED)


@given(st.permutations(range(4)), st.integers(0, 4))
def test_cells_may_be_spread_over_files_in_any_way(tmp_path_factory, order, cut):
    cells = np.array([("01", "a", 1.5), ("01", "b", 2), ("03", "a", 3), ("01", "a", 1.5)])[order]
    folder, paths = tmp_path_factory.mktemp("parts"), []
    for number, part in enumerate(filter(len, np.split(cells, [cut]))):
        long = pd.DataFrame(part, columns=["id", "name", "value"]).drop_duplicates()
        paths.append(folder / f"{number}.csv")
        long.pivot(index="id", columns="name", values="value").to_csv(paths[-1])
    pd.testing.assert_frame_equal(joined(paths, SUBJECTS).values[["a", "b"]], EXPECTED)


def test_one_name_with_other_values_in_two_files_is_two_measures():
    found = read(area="id,a\n1,10\n2,20\n", thickness="id,a\n1,2.5\n2,2.6\n").values
    assert found.iloc[0].to_dict() == {"a (area)": 10, "a (thickness)": 2.5}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,a\n1,1\n01,2\n", "the rows 1 and 01 are both sub-01's"),
        ("id,a\n1,1\n2,2\n3,failed\n", r"'a' holds numbers, but also 'failed' \(row 4\)"),
        ("id,a,a\n1,1,2\n", "two columns named 'a'"),
        ("id,a\n1,1\n,2\n", "row 3 has values and no id"),
        ("a,b\n1,2\n", "no `subject` column"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(table=content)


def test_a_persons_row_serves_every_session_and_a_sessions_only_that_one():
    sessions = SUBJECTS.assign(subject=["sub-01_ses-1", "sub-01_ses-2", "sub-02_ses-1"])
    found = read(sessions, x="id,a\nsub-01,1\n", y="id,session,b\n01,2,5\n02,2,6\n")
    np.testing.assert_equal(found.values.to_numpy(), [[1, np.nan], [1, 5], [np.nan, np.nan]])
    assert found.strays == ["02_ses-2"]


def test_a_subjects_folder_is_no_source_of_scans_and_gives_a_tables_names(home):
    write_cohort(home, people(4))
    for number in (0, 1, 3):
        for part in ("stats", "mri"):
            (home / f"freesurfer/s{number:02}" / part).mkdir(parents=True)
        (home / f"freesurfer/s{number:02}/stats/aseg.stats").write_text(aseg_stats(4000 + number))
        (home / f"freesurfer/s{number:02}/mri/intensities.txt").write_text("1 2\n3 4\n")
    (home / "volumes.tsv").write_text(
        "Measure:volume\tLeft-Hippocampus\tLeft-Thalamus\tEstimatedTotalIntraCranialVol\n"
        + "".join(f"s{n:02}\t{4000 + n}\t8178.8\t1500000.5\n" for n in (0, 1, 3))
    )
    cohort = run_stages(data__measures={"stats": "freesurfer", "table": "*.tsv"})
    assert cohort.excluded.empty and cohort.lacking == {"stats": ["s02"], "table": ["s02"]}
    assert cohort.measures["stats"] == cohort.measures["table"]
    stats, table = (read_measures(layout.SCANS, name, range(4)) for name in cohort.measures)
    np.testing.assert_array_equal(stats, table)
    assert stats[3, 0] == 4003


def test_a_pattern_or_ids_that_match_nothing_stop_the_run(home):
    write_cohort(home, people(4))
    (home / "anatomy.csv").write_text("id,a\nx1,1\n")
    with pytest.raises(InputError, match=r"data\.measures\.anatomy: no file matches"):
        run_stages(data__measures={"anatomy": "anatmy/*.tsv"})
    with pytest.raises(InputError, match="its ids are x1, and the cohort's s00"):
        run_stages(data__measures={"anatomy": "anatomy.csv"})


def test_real_stats_files_have_the_names_of_real_tables(shared, tmp_path):
    (tmp_path / "sub-01").mkdir()
    (tmp_path / "sub-01/stats").symlink_to(shared / "samples/freesurfer")
    stats = joined(measure_files(".", [tmp_path]), SUBJECTS).values
    abide = SUBJECTS.assign(subject=["51456", "51457", "50003"])
    tables = joined(measure_files("anatomy", [shared / "abide1"]), abide).values
    assert stats.at[0, "lh_bankssts_thickness"] == 2.144
    assert tables.at[0, "lh_bankssts_thickness"] == 2.296
    assert set(tables) <= set(stats)


@pytest.mark.parametrize(
    "cells",
    [
        ("1,234", "987", "2.512", "0.5"),
        ("1,234.0", "987", "2.512", "0.5"),
        ("1.234,0", "987", "2,512", "0,5"),
        ("1 234", "987", "2,512", "0,5"),
        ("1'234", "987", "2.512", ".5"),
    ],
)
def test_the_tables_other_cells_say_what_a_comma_or_a_point_means(cells):
    found = read(table="id;a;b\n1;{0};{2}\n2;{1};{3}\n".format(*cells)).values
    assert found[:2].to_dict("list") == {"a": [1234, 987], "b": [2.512, 0.5]}


def test_points_are_for_thousands_where_another_cell_shows_it():
    assert read(table="id;a\n1;1.234\n2;1.500.000\n3;7,5\n").values["a"].tolist() == [
        1234,
        15e5,
        7.5,
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id;a\n1;1,234\n2;987\n", r"has 1,234 \(row 2\), which may be 1234 or 1\.234"),
        ("id;a\n1;2.512\n2;2,5\n", r"may be 2512 or 2\.512"),
        (",Patient,a\n0,sub-02,1\n1,sub-03,2\n2,sub-01,3\n", "only counts the rows"),
        (",x,y\nx,1,0.2\ny,0.2,1\n", "a matrix of regions"),
    ],
)
def test_what_could_be_misread_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read(table=content)


@pytest.mark.parametrize(
    "content",
    [
        "a,b,Measure:volume\n1.5,2,sub-01\n3,,sub-03\n",
        ",Measure:volume,a,b\n,sub-01,1.5,2\n,sub-03,3,\n",
        "id,a,b\nsub-01,1.5,2\npilot_02,9,9\nsub-03_T1w,3,\n",
        "id,a,b\nstudy_01,1.5,2\nstudy_03,3,\n",
        "id,a,b,AgeAtMRI,scan_date,FILE_ID,Sex (1=M)\n1,1.5,2,9,240101,7,1\n3,3,,8,240102,8,2\n",
    ],
)
def test_only_a_subjects_own_measures_are_read(content):
    pd.testing.assert_frame_equal(read(table=content).values, EXPECTED)


def test_a_subject_gets_the_mean_of_the_sessions_that_it_was_scanned_in():
    subjects = SUBJECTS.assign(scanned=[{"2"}, {"1", "2"}, {"1"}])
    rows = "".join(f"sub-0{n}_ses-1_acq-mprage,1\nsub-0{n}_ses-2,2\n" for n in (1, 2))
    found = read(subjects, table=f"id,a\n{rows}sub-03_ses-2,3\n")
    assert found.values["a"].tolist() == [2, 1.5, 3]


def test_a_subject_in_two_sites_files_does_not_make_each_site_a_measure():
    subjects = pd.DataFrame({"subject": list("12345"), "site": None, "person": None})
    with pytest.raises(InputError, match="give a subject different values"):
        read(subjects, north="id,a\n1,1\n2,2\n3,3\n", south="id,a\n3,9\n4,4\n5,5\n")


@pytest.mark.parametrize("pattern", ["fs", "fs/**/stats/*.stats"])
def test_a_sessions_folder_is_its_persons(home, pattern):
    for number in (2, 3):
        (stats := home / f"fs/sub-0{number}/ses-1/stats").mkdir(parents=True)
        (stats / "aseg.stats").write_text(aseg_stats(number))
        (stats / "lh.curv.stats").write_text("Raw Total Surface Area: 1 mm^2\n")
    found = joined(measure_files(pattern, [home]), SUBJECTS).values
    np.testing.assert_equal(found["Left-Hippocampus"].to_numpy(), [np.nan, 2, 3])


def test_no_clinical_score_comes_in_by_a_wide_pattern_or_a_table(home):
    write_cohort(home, people(4, anxiety=[1, 2, 3, 4]))
    (home / "anatomy.csv").write_text("id,a\ns00,1\n")
    assert run_stages(data__measures={"t": "*.csv"}).measures == {"t": ["a"]}
    (home / "anatomy.csv").write_text("id,a,SRS_RAW_TOTAL\ns00,1,2\n")
    with pytest.raises(InputError, match="t may not have the column SRS_RAW_TOTAL"):
        run_stages(data__measures={"t": "*.csv"})


def test_one_file_cannot_serve_namesakes_in_two_cohorts(home):
    write_cohort(home, people(4))
    second = {"source": "folder", "path": str(write_cohort(home.parent / "two", people(4), seed=1))}
    (home / "anatomy.csv").write_text("id,a\ns00,1\n")
    with pytest.raises(InputError, match="each has a subject s00"):
        run_stages(
            data__measures={"t": str(home.absolute() / "anatomy.csv")},
            data__second=second | {"role": "pool"},
        )


def test_a_runs_row_is_that_runs():
    runs = SUBJECTS.assign(subject=["sub-01_run-1", "sub-01_run-2", "sub-02"])
    found = read(runs, table="id,a\nsub-01_run-1,1\nsub-01_run-2,2\nsub-02,3\n")
    assert found.values["a"].tolist() == [1, 2, 3]


def test_namesakes_to_be_scored_take_rows_only_from_their_own_folders(home):
    folders = [write_cohort(home / name, people(2)) for name in ("north", "south")]
    (table := folders[0] / "anatomy.csv").write_text("id,a\ns00,1\ns01,2\n")
    subjects = find_subjects(folders, ["ho"], Data(), [table])
    found = with_measures(subjects, {"t": [table]}, {"t": ["a"]})
    assert [s.phenotypes.get(MEASURES, {"t": [None]})["t"][0] for s in found] == [1, 2, None, None]


def test_two_tables_in_one_folder_beside_abide_are_both_watched(home):
    home.mkdir(parents=True)
    for name in "ab":
        (home / f"{name}.csv").write_text("id,a\n50003,1\n")
    data = Data(source="abide1", abide1={"download": False}, measures={"a": "a.csv", "b": "b.csv"})
    assert cohort_files(data, []) == {home: [home / "a.csv", home / "b.csv"]}


def test_two_cohorts_are_compared_on_the_measures_that_both_have(home):
    other = write_cohort(home.parent / "two", people(4), seed=1)
    (write_cohort(home, people(4)) / "anatomy.csv").write_text("id,a\ns00,1\n")
    (other / "anatomy.csv").write_text("id,b,a\ns00,1,2\n")
    second = {"source": "folder", "path": str(other)}
    cohort = run_stages(data__measures={"t": "anatomy.csv"}, data__second=second)
    assert (
        cohort.measures == {"t": ["a"]} and "one cohort lacks were not used: b" in cohort.notes[0]
    )
