import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from asdcli._util import layout
from asdcli.cohort.scans import ScanStore
from asdcli.errors import InputError
from asdcli.inputs import intake
from tests.inputs.cohorts import people, reasons, run_stages, signals, write_cohort


def assert_scans_are_their_owners(cohort, atlas="ho", regions=111):
    store = ScanStore(layout.SCANS, atlas)
    assert len(cohort.table)
    for row in cohort.table.itertuples():
        expected = signals([0, int(row.age) - 10], regions)
        np.testing.assert_allclose(store[row.scan].values, expected, atol=1e-4)


def outputs():
    folders = (layout.INGEST, layout.VALIDATE)
    return {p: p.read_bytes() for folder in folders for p in folder.rglob("*") if p.is_file()}


def test_everyone_is_in_the_cohort_or_listed_with_a_reason(home):
    table = people(12)
    table.loc[4, "diagnosis"] = None
    write_cohort(home, table, ("cc200", "ho"))
    for atlas in ("cc200", "ho"):
        (home / f"s01_{atlas}.npy").rename(home / f"s77_{atlas}.npy")
    (home / "s02_cc200.npy").unlink()
    np.save(home / "s03_ho.npy", np.zeros((60, 111)))
    cohort = run_stages()
    assert reasons(cohort) == {
        "s01": "no scan",
        "s77": "no row in the table",
        "s02": "missing atlas",
        "s03": "no signal",
        "s04": "no diagnosis",
    }
    assert len(cohort.table) == 8 and list(cohort.atlases) == ["cc200", "ho"]
    assert_scans_are_their_owners(cohort)
    assert_scans_are_their_owners(cohort, "cc200", 200)


def test_outputs_are_the_same_from_any_folder_and_number_of_workers(tmp_path, monkeypatch):
    folder = write_cohort(tmp_path / "mes données", people())
    first = run_stages(data__path=str(folder))
    before = outputs()
    assert not any(str(tmp_path).encode() in content for content in before.values())
    monkeypatch.setattr(intake, "WORTH_PROCESSES", 0)
    run_stages(data__path=folder.name, compute__workers=2)
    assert outputs() == before
    np.save(folder / "s00_ho.npy", signals(99))
    assert run_stages(data__path=folder.name).fingerprint != first.fingerprint


@pytest.mark.parametrize(
    "pattern",
    [
        "UM_1_{:07}_rois_ho.npy",
        "sub-{0:03}/func/sub-{0:03}_ses-1_task-rest_seg-HarvardOxford_stat-mean_timeseries.npy",
        "ho/{}.npy",
        "{}/ho.npy",
        "ROISignals_Sub{:03}.mat",
    ],
)
def test_files_are_found_by_id_in_any_layout(home, pattern):
    write_cohort(home, people(4, subject=[1, 10, 11, 100]), atlases=())
    for number, subject in enumerate([1, 10, 11, 100]):
        path = home / pattern.format(subject)
        path.parent.mkdir(parents=True, exist_ok=True)
        values = signals([0, number])
        savemat(path, {"ROISignals": values}) if path.suffix == ".mat" else np.save(path, values)
    cohort = run_stages()
    assert cohort.excluded.empty
    assert_scans_are_their_owners(cohort)


def test_subject_and_diagnosis_are_enough(home):
    write_cohort(home, people()[["subject", "diagnosis"]])
    table = run_stages().table
    assert table["site"].nunique() == table["institution"].nunique() == 1
    assert table[["age", "sex", "fiq"]].isna().all(axis=None) and table["group"].is_unique


def test_every_bad_cell_is_reported_at_once(home):
    table = people().astype(object)
    table.loc[0, "age"], table.loc[1, "age"], table.loc[1, "sex"] = "ten", 300, "x"
    table.loc[2, "diagnosis"], table.loc[3, "site"], table.loc[7, "subject"] = 1.7, None, "S06"
    write_cohort(home, table.iloc[:7])
    table.to_csv(home / "participants.csv", index=False)
    with pytest.raises(InputError) as caught:
        run_stages()
    places = [line.split(", ", 1)[1].split(":")[0] for line in str(caught.value).splitlines()[1:]]
    assert places == [
        *("row 2, age", "row 3, age", "row 3, sex", "row 4, diagnosis", "row 5, site"),
        *("row 8, subject", "row 9, subject"),
    ]


def test_every_bad_file_is_reported_at_once(home):
    write_cohort(home, people())
    (home / "s00_ho.npy").write_text("<html>")
    np.save(home / "s01_ho.npy", signals(0, 200))
    np.savetxt(home / "s02_ho.txt", signals(0))
    with pytest.raises(InputError, match=r"(?s)2 files.*s02_ho.*s00_ho.*s01_ho.npy: wrong atlas"):
        run_stages()
    assert not layout.VALIDATE.exists()


def test_mixed_atlases_are_refused_until_one_is_chosen(home):
    write_cohort(home, people(4), ("cc200",))
    write_cohort(home, people(8), ("ho",))
    with pytest.raises(InputError, match=r"mixed atlases.*4 have cc200, 8 have ho"):
        run_stages()
    assert len(run_stages(data__atlases={"ho": None}).table) == 8


def test_a_named_file_must_lie_inside_the_folder(home):
    write_cohort(home, people(2, ho=["s01_ho.npy", "../s00_ho.npy"]))
    with pytest.raises(InputError, match=r"row 3.*outside"):
        run_stages()


@pytest.mark.parametrize("has_table", [False, True])
def test_another_atlas(home, has_table):
    names = ["front", "back", "left", "right", "middle"]
    write_cohort(home, people(4), atlases=())
    for number in range(4):
        series = pd.DataFrame(signals([0, number], 5), columns=names)
        series.iloc[:, :: -1 if number else 1].to_csv(home / f"s0{number}_mine.csv", index=False)
    pd.DataFrame({"index": range(1, 6), "label": names, "network": "a"}).to_csv("r.tsv", sep="\t")
    cohort = run_stages(data__atlases={"cc200": None, "mine": "r.tsv" if has_table else None})
    assert list(cohort.atlases["mine"].regions["name"]) == names
    assert set(cohort.atlases["mine"].networks) == {"a" if has_table else "none"}
    assert_scans_are_their_owners(cohort, "mine", 5)


def test_copies_of_a_scan_and_families_share_a_group(home):
    write_cohort(home, people(group=[None, "f", "f", "g", "h", None, None, "g"]))
    np.save(home / "s01_ho.npy", 3 * signals([0, 0]).round(5) + 500)
    assert list(run_stages().table["group"]) == ["s00"] * 3 + ["s03", "s04", "s05", "s06", "s03"]


def test_numbered_sites_are_not_merged_unless_they_are_abides(home):
    write_cohort(home, people(4, site=["site_1", "site_2", "NYU", "ABIDEII-NYU_1"]))
    assert list(run_stages().table["institution"]) == ["site_1", "site_2", "NYU", "NYU"]


@pytest.mark.parametrize("role", ["pool", "test"])
def test_a_second_cohort_is_kept_apart(home, role):
    table = people(4, group=["a", "b", "c", "d"])
    write_cohort(home, table, ("cc200", "ho"))
    write_cohort(Path("other"), table, seed=1)
    shutil.copy(home / "s00_ho.npy", "other/s02_ho.npy")
    cohort = run_stages(
        data__second={"source": "folder", "path": "other", "role": role},
        split__scheme="external" if role == "test" else "kfold",
    )
    table = cohort.table.set_index("subject")
    assert list(cohort.atlases) == ["ho"] and table["institution"].nunique() == 4
    assert table["group"].nunique() == 7
    if role == "test":
        assert reasons(cohort) == {"second:s02": "also in the first cohort"}
    else:
        assert table.at["second:s02", "group"] == table.at["s00", "group"]


@pytest.mark.parametrize(
    ("setting", "value", "expected"),
    [
        ("sex", "Male", {"s03": "sex filter", "s07": "sex filter"}),
        ("min_age", 11, {"s00": "age filter"}),
        ("max_age", 16, {"s07": "age filter"}),
        ("max_motion", 0.2, {"s00": "unknown motion", "s01": "motion filter"}),
        ("max_empty_share", 0.1, {"s05": "empty regions filter"}),
        ("sites", ["North"], dict.fromkeys(["s02", "s03", "s06", "s07"], "site filter")),
    ],
)
def test_filters(home, setting, value, expected):
    write_cohort(home, people(motion=[None, 0.3, *[0.2] * 6]))
    np.save(home / "s05_ho.npy", signals(0) * (np.arange(111) > 11))
    cohort = run_stages(**{f"validate__{setting}": value})
    assert reasons(cohort) == expected and len(cohort.table) == 8 - len(expected)


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("validate__sites", ["nort"], "did you mean 'north'"),
        ("validate__eyes", "open", "no subject is left.*8 unknown eyes"),
        ("validate__sex", "female", "both autism and control"),
        ("data__path", ".", "no participants.csv"),
        ("data__path", "nowhere", "not a folder"),
        ("data__atlases", {"cc200": None}, "has series for ho"),
    ],
)
def test_a_cohort_that_cannot_be_used_says_why(home, setting, value, cause):
    write_cohort(home, people())
    with pytest.raises(InputError, match=cause):
        run_stages(**{setting: value})


def test_two_simulated_cohorts_differ():
    cohort = run_stages(
        data__source="simulated", data__simulated__subjects=20, data__second__source="simulated"
    )
    assert cohort.simulated and cohort.table["group"].nunique() == 40


def test_too_many_subjects_are_refused_before_any_scan_is_read(home, monkeypatch):
    write_cohort(home, people(4))
    (home / "s00_ho.npy").write_text("junk")
    monkeypatch.setattr(intake, "MAX_SUBJECTS", 7)
    with pytest.raises(InputError, match="8 subjects, and the limit is 7"):
        run_stages(data__second={"source": "folder", "path": str(home), "role": "pool"})


def test_a_subject_stays_without_an_atlas_that_no_recipe_needs(home):
    write_cohort(home, people(12), ("cc200", "ho"))
    for number in range(6):
        (home / f"s{number:02}_ho.npy").unlink()
    (home / "s11_cc200.npy").unlink()
    cohort = run_stages()  # the default recipes need the first atlas
    assert reasons(cohort) == {"s11": "missing atlas"} and list(cohort.lacking) == ["ho"]
    assert cohort.excluded["detail"].item() == "no file for cc200, which rfe_gnn needs"
    cohort = run_stages(models=["multimodal", "multiview"])
    assert len(cohort.table) == 12 and cohort.lacking["cc200"] == ["s11"]
    assert list(cohort.has("ho")) == [False] * 6 + [True] * 6
