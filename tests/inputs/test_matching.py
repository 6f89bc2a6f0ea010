"""Each row gets its own files, all of them, and nobody else's. No scan is opened."""

import json

import pytest

from asdcli.errors import InputError
from asdcli.inputs.facts import read_facts
from asdcli.inputs.groups import people_and_groups
from asdcli.inputs.sources.folder import roster
from asdcli.inputs.subjects import find_subjects
from asdcli.params import Data


def listed(home, table, files, **data):
    """`table` has spaces for line ends, and `files` are names, or names with their content."""
    files = files if isinstance(files, dict) else dict.fromkeys(files, "")
    for name, content in (files | {"participants.csv": table.replace(" ", "\n")}).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content)
    return roster(home, Data(atlases={"ho": None}, **data), "")


def files_of(found, home):
    return {
        found.table.at[place, "subject"]: [run.path.relative_to(home).as_posix() for run in runs]
        for place, runs in found.runs["ho"].items()
    }


def left_out(found):
    return dict(zip(found.excluded["subject"], found.excluded["reason"], strict=True))


CPAC = "{}_ses-1/roi_timeseries/_scan_rest_run-1/_selector_M-SDB/_mask_ho/roi_stats.csv"


@pytest.mark.parametrize(
    ("folder", "table", "files"),
    [
        ("sub-study/all", "id a1 a2", ["a1_ho.csv", "a2_ho.csv"]),
        ("c", "id a1 a2", ["a1/rest.csv", "a2/rest.csv"]),
        ("c", "id a1 a2", ["a1/rest_run1_ho.csv", "a2/rest_run2_ho.csv"]),
        ("c", "id a1 a2", ["a1/ses-1/clean_ho.csv", "a2/ses-1/clean_ho.csv"]),
        ("c", "id a1 a2", ["a1.results/netcorr_000.netts", "a2.results/netcorr_000.netts"]),
        (
            "c",
            "id,file x,a1/clean_run1.csv y,a2/clean_run1.csv",
            ["a1/clean_run1.csv", "a2/clean_run1.csv"],
        ),
        ("c", "id sub-1 sub-2", [CPAC.format("sub-1"), CPAC.format("sub-2")]),
        ("c", "id NYU_01 UCLA_01", ["NYU/sub-01/sub-01_ho.csv", "UCLA/sub-01/sub-01_ho.csv"]),
        ("c", "id ASD-REC-01 ASD-REC-02", ["ASD-REC-01_ho.csv", "ASD-REC-02_ho.csv"]),
        ("c", "id 51 52", ["51/session_1/rest_1/ho.csv", "52/session_1/rest_1/ho.csv"]),
        ("c", "subjectkey NDARA1 NDARB2", ["NDARA1_ho.csv", "NDARB2_ho.csv"]),
        ("c", "id,family 1,Singleton 2,Singleton", ["1.csv", "2.csv"]),
        ("c", "id 1_1 1_2", ["1_1.csv", "1_2.csv"]),
        ("c", "id 1 2", ["sub-1_desc-preproc_ho.csv", "sub-2_ho.csv"]),
        ("c", "id RP_01 RP_02", ["RP_01_ho.csv", "RP_02_ho.csv"]),
        ("c", "id subject01 subject02", ["data_subject01.csv", "data_subject02.csv"]),
        ("c", "id 12-001 NYU_A01", ["sub-12001_ho.csv", "sub-NYUA01_ho.csv"]),
        (
            "c",
            "subjectkey,src_subject_id NDAR_INVA1,x NDARB2,y",
            ["sub-NDARINVA1.csv", "sub-NDARB2.csv"],
        ),
    ],
)
def test_two_people_are_two_with_a_file_each(tmp_path, folder, table, files):
    found = listed(tmp_path / folder, table, files)
    assert list(files_of(found, tmp_path / folder).values()) == [[name] for name in files]
    assert len(set(people_and_groups(found.table)[1])) == 2


@pytest.mark.parametrize(
    "table",
    [
        "id s1a s1b",
        "id s1 s1b",
        "id s1 s1_2",
        "id s1_Year1 s1_6mo",
        "id,family_user_def_id s1,F s2,F",
    ],
)
def test_likely_rescans_and_relatives_stay_together(home, table):
    ids = [row.partition(",")[0] for row in table.split()[1:]]
    found = listed(home, table, [f"{name}.csv" for name in ids])
    assert files_of(found, home) == {name: [f"{name}.csv"] for name in ids}
    assert len(set(people_and_groups(found.table)[1])) == 1


def test_a_bad_cell_of_a_sessions_table_is_blamed_on_that_table(home):
    files = {"sub-1/sub-1_ses-1_ho.csv": "", "sub-1/sub-1_sessions.tsv": "session_id\tage\n1\t144"}
    assert listed(home, "id 1", files).faults[0].startswith("in the sessions.tsv (session 1), age")


def test_without_a_table_a_name_that_everyone_has_leaves_the_id_to_the_folder(home):
    names = ["a1/rest_run1_ho.csv", "a1/rest_run2_ho.csv", "a2/rest_run3_ho.csv"]
    listed(home, "id a1 a2", names)
    subjects = find_subjects([home / name for name in names], ["ho"], Data())
    assert [(s.id, len(s.runs["ho"])) for s in subjects] == [("a1", 2), ("a2", 1)]


@pytest.mark.parametrize("form", ["{}_{}_ho.csv", "{}/sub-{}_ho.csv"])
def test_a_file_of_another_site_goes_to_no_row(home, form):
    files = [form.format("UCLA", number) for number in (101, 102)]
    found = listed(home, "id,site NYU_101,NYU UCLA_102,UCLA", files)
    assert files_of(found, home) == {"UCLA_102": files[1:]}
    found = listed(home / "other", "id,site 1001,NYU 102,UCLA", ["UCLA_1001.csv", "UCLA_102.csv"])
    assert left_out(found) == {"1001": "no scan", "UCLA_1001": "no row in the table"}


def test_files_of_two_ids_are_not_one_persons_runs(home):
    found = listed(home, "id 101 102", ["ASD_101_run1.csv", "TD_101_run2.csv", "TD_102.csv"])
    assert "(ASD_101, TD_101)" in found.faults[0]


@pytest.mark.parametrize("other", ["run-2", "acq-mb", "dir-PA"])
def test_an_unnumbered_run_is_not_taken_for_a_concatenation(home, other):
    files = sorted(f"sub-1_task-rest_{part}atlas-ho_timeseries.tsv" for part in ("", f"{other}_"))
    assert files_of(listed(home, "id 1", files), home) == {"1": files}


@pytest.mark.parametrize(
    ("cell", "name"),
    [("{}", "ses-0{}"), ("wave{}", "ses-wave{}"), ("{}", "V{}"), ("ses-{}", "visit{}")],
)
def test_a_row_has_the_session_that_it_states_and_no_other(home, cell, name):
    rows = [f"{person},{cell.format(n)}" for person, n in (("s1", 1), ("s1", 2), ("s2", 2))]
    files = [f"{person}_{name.format(n)}_ho.csv" for person in ("s1", "s2") for n in (1, 2)]
    found = listed(home, " ".join(["id,visit", *rows]), files)
    assert list(files_of(found, home).values()) == [[files[0]], [files[1]], [files[3]]]
    ((stray, reason),) = left_out(found).items()
    assert (stray[:7], stray[-1], reason) == ("s2_ses-", "1", "no row in the table")


@pytest.mark.parametrize(
    ("column", "cells", "read", "expected"),
    [
        ("mean_fd", (0.25, 0.75), "motion", ["0.5"]),
        ("tr", (2, 0.8), "tr", ["2", "0.8"]),
        ("tr", (2, 2.0), "tr", ["2"]),
        ("age", (9, 11), "age", ["9.0", "11.0"]),
        ("group", ("placebo", "oxytocin"), "diagnosis", ["case"]),
    ],
)
def test_what_a_sessions_table_says(home, column, cells, read, expected):
    files = {f"sub-1/sub-1_ses-wave{n}_ho.csv": "" for n in (1, 2)}
    files["sub-1/sub-1_sessions.tsv"] = "session_id\t{}\nwave1\t{}\nwave2\t{}".format(
        column, *cells
    )
    assert list(listed(home, "id,dx 1,ASD", files).table[read]) == expected


def test_tasks_are_told_by_whole_words_and_by_folders(home):
    files = [
        f"sub-{n}_task-{task}_ho.csv"
        for n, task in enumerate(["rs", "eyesopen", "RSVP", "restraint"])
    ]
    found = listed(home, "id 0 1 2 3 4", [*files, "nback/sub-4_ho.csv"])
    assert left_out(found) == dict.fromkeys("234", "other task")


@pytest.mark.parametrize(
    ("table", "about"),
    [
        ("id,ADHD,group 1,Y,ADHD 2,N,TD 3,N,ASD", {}),
        ("id,dx 1,1 2,2 3,3", {"dx": {"Levels": {"1": "ADHD", "2": "TD", "3": "ASD"}}}),
    ],
)
def test_a_third_group_is_never_the_controls(home, table, about):
    files = dict.fromkeys(["1.csv", "2.csv", "3.csv"], "") | {
        "participants.json": json.dumps(about)
    }
    found = listed(home, table, files, classes={"case": "ADHD", "control": "TD"}).table
    assert list(found["diagnosis"].fillna(found["other_group"])) == ["case", "control", "ASD"]


def test_afni_procs_other_files_are_no_scans(home):
    others = ["motion_sub-1_enorm.1D", "censor_sub-1_combined_2.1D", "dfile_rall.1D", "X.xmat.1D"]
    files = [f"sub-1.results/{n}" for n in ["rest_000.netts", "out.ss_review.sub-1.txt", *others]]
    assert files_of(listed(home, "id sub-1", files), home) == {"sub-1": files[:1]}


def conn_project(count):
    own = [
        "results/preprocessing/ROI_Subject{:03}_Condition000.mat",
        "results/preprocessing/ROI_Subject{:03}_Condition001.mat",
        "results/preprocessing/DATA_Subject{:03}_Condition000.mat",
        "results/firstlevel/SBC/resultsROI_Subject{:03}_Condition001.mat",
        "results/firstlevel/SBC/resultsDATA_Subject{:03}_Condition001_Source001.mat",
        "data/ROI_Subject{:03}_Session001.mat",
        "data/COV_Subject{:03}_Session001.mat",
    ]
    shared = ["study.mat", "results/firstlevel/SBC/resultsROI_Condition001.mat"]
    return [*shared, *(name.format(n + 1) for n in range(count) for name in own)]


def test_a_conn_project_gives_its_best_denoised_files(home):
    files = [name for name in conn_project(4) if "ROI_Subject004_Cond" not in name]
    gone = ("/ROI_Subject002_Condition000", "/ROI_Subject003_Condition")
    found = listed(home, "id 1 2 3 4", [f for f in files if not any(part in f for part in gone)])
    assert [own[0].rpartition("/")[2] for own in files_of(found, home).values()] == [
        "ROI_Subject001_Condition000.mat",
        "ROI_Subject002_Condition001.mat",
        "resultsROI_Subject003_Condition001.mat",
    ]
    assert left_out(found) == {"4": "no scan"}


def test_conns_numbers_are_not_taken_for_ids_that_have_a_gap(home):
    with pytest.raises(InputError, match="Subject002 has no row, and sub-04 no file"):
        listed(home, "id sub-01 sub-03 sub-04", conn_project(3))


@pytest.mark.parametrize(
    "folders",
    [
        ("Results/ROISignals_FunImgARCWF", "Results/ROISignals_FunImgARglobalCWF"),
        ("filt_noglobal", "filt_global"),
    ],
)
def test_folders_of_different_denoisings_are_no_cohort(home, folders):
    with pytest.raises(InputError, match="several variants"):
        listed(home, "id s0 s1", [f"{f}/ROISignals_s{n}.mat" for n, f in enumerate(folders)])


def trs_of(found):
    return [read_facts(run).tr for runs in found.runs["ho"].values() for run in runs]


@pytest.mark.parametrize(
    "folders",
    [
        ("Results/ROISignals_FunImgAR", "S2_Results/ROISignals_FunImgAR"),
        ("Results/FunImgAR_ROISignals", "Results/S2_FunImgAR_ROISignals"),
    ],
)
def test_dparsf_gives_each_sessions_tr(home, folders):
    files = {f"{f}/ROISignals_{s}.mat": "" for f in folders for s in ("s1", "s10")}
    files["TRInfo.tsv"] = "Subject ID\tTR\tS2_TR\tSlice Number\ns10\t3\t2.5\t33\ns1\t2\t0.8\t33\n"
    assert trs_of(listed(home, "id s1 s10", files)) == [2, 0.8, 3, 2.5]


@pytest.mark.parametrize("within", ["", "sub-1/func/"])
def test_the_most_specific_inherited_sidecar_gives_the_tr(home, within):
    files = {f"{within}sub-1_task-rest_run-{n}_atlas-ho_timeseries.tsv": "" for n in (1, 2)}
    files["task-rest_bold.json"] = '{"RepetitionTime": 2}'
    files["task-rest_run-2_bold.json"] = '{"RepetitionTime": 0.8}'
    assert trs_of(listed(home, "id 1", files)) == [2, 0.8]


@pytest.mark.parametrize("entity", ["atlas", "seg"])
def test_xcpds_own_list_of_files_gives_two_runs_with_their_tr(shared, home, entity):
    names = (shared / "samples/xcpd/cifti_outputs.txt").read_text().split()
    names = [n.replace("atlas-4S156Parcels", f"{entity}-ho") for n in names if "/func/" in n]
    files = {name: "{}" if name.endswith(".json") else "0" for name in names}
    files |= {name: '{"RepetitionTime": 3}' for name in names if "denoised_bold.json" in name}
    found = listed(home, "id 1", files, task="imagery")
    assert trs_of(found) == [3, 3] and found.excluded.empty
