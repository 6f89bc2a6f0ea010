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
