"""Folders as pipelines leave them give what the same numbers give as plain arrays."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from asdcli._util import layout
from asdcli.atlases.catalogue import built_in
from asdcli.atlases.edges import to_edges
from asdcli.cohort.scans import ScanStore
from asdcli.connectivity.views import View, edges
from asdcli.errors import InputError
from asdcli.inputs.sources.folder import used_files
from asdcli.inputs.subjects import find_subjects
from asdcli.params import Data
from asdcli.report.check import check_folder
from tests.inputs.cohorts import people, reasons, run_stages, signals

PEOPLE = [f"sub-{number:02}" for number in range(4)]
LENGTHS = {1: 40, 2: 70}
REGIONS = [f"area_{letter}{number}x" for letter in "ab" for number in range(15)]


def save(path, values, header=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(values, columns=header).to_csv(path, sep="\t", index=False, header=bool(header))


def run_of(person, session, run):
    return run * signals([int(person[4:]), session, run], len(REGIONS), LENGTHS[run]) + 100 * run


def table(home, **columns):
    home.mkdir(parents=True, exist_ok=True)
    rows = people(4, subject=PEOPLE, **columns).rename(columns={"subject": "participant_id"})
    rows.to_csv(home / "participants.tsv", sep="\t", index=False)


def xcpd(home, sessions=(1,), atlases=("Mine",), censored=(), interpolated=False):
    table(home)
    for person in PEOPLE:
        save(home / person / f"anat/{person}_seg-Mine_stat-mean_desc-curv_morph.tsv", [[1, 2]])
        for session in sessions:
            start = f"{home}/{person}/ses-{session}/func/{person}_ses-{session}_task-rest"
            for run in LENGTHS:
                stem, series = f"{start}_run-{run}", run_of(person, session, run)
                flags = np.isin(np.arange(len(series)), censored)
                motion = np.full((len(series), 1), 0.1 * run)
                save(Path(f"{stem}_motion.tsv"), motion, ["framewise_displacement"])
                save(Path(f"{stem}_outliers.tsv"), flags[:, None] * 1, ["framewise_displacement"])
                save(Path(f"{stem}_design.tsv"), motion, ["csf"])
                save(Path(f"{stem}_space-fsLR_desc-linc_qc.tsv"), [[9]], ["mean_fd"])
                Path(f"{stem}_space-fsLR_desc-denoised_bold.json").write_text(
                    '{"RepetitionTime":2}'
                )
                Path(f"{stem}_space-fsLR_desc-denoised_bold.dtseries.nii").write_text("large")
                for atlas in atlases:
                    own = f"{stem}_space-fsLR_atlas-{atlas}"
                    kept = series if interpolated else series[~flags]
                    save(Path(f"{own}_stat-mean_timeseries.tsv"), kept, REGIONS)
                    Path(f"{own}_stat-mean_timeseries.json").write_text(
                        '{"SamplingFrequency":"TR"}'
                    )
                    Path(f"{own}_den-91k_stat-mean_timeseries.ptseries.nii").write_text("a copy")
                    for other in ("pearsoncorrelation_relmat", "alff_bold", "coverage_bold"):
                        save(Path(f"{own}_stat-{other}.tsv"), [[1, 2]])
            whole = f"{start}_space-fsLR_atlas-{atlases[0]}_stat-mean_timeseries.tsv"
            save(Path(whole), signals(0, len(REGIONS), 110), REGIONS)
    return home


def assert_connectome(cohort, row, runs, censored=()):
    (atlas,) = cohort.atlases
    scan = ScanStore(layout.SCANS, atlas)[cohort.table.at[row, "scan"]]
    kept = [np.delete(series, list(censored), axis=0) for series in runs]
    matrices = [np.corrcoef(series.T) for series in kept]
    expected = to_edges(np.average(matrices, axis=0, weights=list(map(len, kept))))
    np.testing.assert_allclose(edges(scan, View(atlas, "pearson")), expected, atol=1e-5)
    return scan


@pytest.mark.parametrize("interpolated", [False, True])
def test_a_persons_sessions_and_runs_are_one_subject(home, interpolated):
    xcpd(home, (1, 2), censored=(3, 4, 20), interpolated=interpolated)
    dseg = {"index": range(1, 31), "label": REGIONS, "network_label": ["one", "two"] * 15}
    save(home / "atlases/atlas-Mine/atlas-Mine_dseg.tsv", dseg, list(dseg))
    cohort = run_stages()
    assert list(cohort.table["subject"]) == PEOPLE and cohort.excluded.empty
    assert set(cohort.atlases["Mine"].networks) == {"one", "two"}
    row = cohort.table.iloc[1]
    assert (row["runs"], row["tr"]) == (4, 2)
    assert row["minutes"] == pytest.approx(2 * (37 + 67) * 2 / 60, abs=1e-3)
    assert row["motion"] == pytest.approx((37 * 0.1 + 67 * 0.2) / 104)
    runs = [run_of("sub-01", session, run) for session in (1, 2) for run in LENGTHS]
    scan = assert_connectome(cohort, 1, runs, (3, 4, 20))
    assert list(scan.runs()[1].volumes[:5]) == [0, 1, 2, 5, 6]

    subject = find_subjects([home], ["Mine"], Data())[1]
    scans, known = subject.read([cohort.atlases["Mine"]])
    np.testing.assert_array_equal(scans["Mine"].values, scan.values)
    assert (known["tr"], known["motion"]) == pytest.approx((2, row["motion"]))


@pytest.mark.parametrize(("ages", "subjects"), [((10, 10), 4), ((10, 12), 5)])
@pytest.mark.parametrize("shared", [False, True])
def test_sessions_at_different_ages_are_subjects_of_one_group(home, ages, subjects, shared):
    xcpd(home, (1, 2))
    rows = {"participant_id": "sub-00", "session_id": ["ses-1", "ses-2"], "age": ages}
    path = home / ("sessions.tsv" if shared else "sub-00/sub-00_sessions.tsv")
    save(path, rows, list(rows)[not shared :])
    cohort = run_stages()
    assert len(cohort.table) == subjects
    assert cohort.table["group"].nunique() == cohort.table["person"].nunique() == 4
    if subjects == 5:
        assert list(cohort.table.loc[1, ["subject", "age"]]) == ["sub-00_ses-2", 12]
        assert_connectome(cohort, 1, [run_of("sub-00", 2, run) for run in LENGTHS])


def test_a_wildcard_over_a_persons_files_is_that_person(home):
    (subject,) = find_subjects(sorted(xcpd(home).glob("sub-01/*/func/*")), ["Mine"], Data())
    assert (subject.id, len(subject.runs["Mine"]), subject.faults) == ("sub-01", 2, [])


def test_settings_pick_a_session_and_a_run(home):
    xcpd(home, (1, 2))
    assert_connectome(
        run_stages(data__session="ses-2", data__run="02"), 3, [run_of("sub-03", 2, 2)]
    )
    with pytest.raises(InputError, match="no session 3"):
        run_stages(data__session="3")


def test_several_atlases_need_the_line_that_the_message_shows(home):
    xcpd(home, atlases=("Mine", "Yours"))
    with pytest.raises(InputError, match=r"Mine, Yours(?s:.*)\n  atlases: \{Mine: null\}"):
        run_stages()
    assert list(run_stages(data__atlases={"Yours": None}).atlases) == ["Yours"]
    names = [path.name for path in used_files(home, Data(atlases={"Yours": None})) if path.exists()]
    assert len(names) == 1 + 4 * 2 * 5  # series, its sidecar, the image's, motion and outliers
    assert not any("Mine" in name or name.endswith(".nii") for name in names)


def test_check_says_what_it_understood_in_a_few_lines(home):
    text = str(check_folder(xcpd(home, (1, 2))))
    lines = {" ".join(line.split()) for line in text.splitlines()}
    assert {"Pipeline: XCP-D", "People: 4", "Sessions: 8", "Runs: 16", "TR: 2 s"} <= lines
    for path in home.rglob("*run-2*timeseries.tsv"):
        path.write_text("")
    (error,) = check_folder(home).errors
    assert "the file is empty. Likewise for sub-01, sub-02, sub-03" in error


def test_derivatives_use_the_table_of_the_dataset_that_they_lie_in(home):
    xcpd(home / "derivatives/xcp_d")
    (home / "derivatives/xcp_d/participants.tsv").rename(home / "participants.tsv")
    assert len(run_stages(data__path=str(home / "derivatives/xcp_d")).table) == 4


LAYOUTS = {
    "giga_connectome": "{0}/func/{0}_task-rest_run-0{1}_seg-Mine_desc-denoise{2}_timeseries.tsv",
    "HALFpipe": "{0}/func/task-rest/{0}_task-rest_run-{1}_feature-{2}_atlas-Mine_timeseries.tsv",
    "C-PAC": "{0}/func/{0}_task-rest_run-{1}_atlas-Mine_reg-{2}_desc-Mean_timeseries.1D",
    "folders": "{2}/Mine/{0}_run{1}.txt",
}


@pytest.mark.parametrize("pipeline", LAYOUTS)
def test_one_setting_picks_among_denoisings(home, pipeline):
    table(home)
    for person, run, variant in ((p, r, v) for p in PEOPLE for r in LENGTHS for v in ("A", "B")):
        series = run_of(person, 1 + (variant == "B"), run)
        save(home / LAYOUTS[pipeline].format(person, run, variant), series)
    with pytest.raises(InputError, match="several variants") as caught:
        run_stages(data__atlases={"Mine": None})
    first = json.loads(str(caught.value).rpartition("\n  variant: ")[2])
    for session, variant in ((1, first), (2, first[:-1].rpartition("-")[2] + "b")):
        cohort = run_stages(data__atlases={"Mine": None}, data__variant=variant)
        assert_connectome(cohort, 2, [run_of("sub-02", session, run) for run in LENGTHS])


def test_people_who_were_denoised_differently_are_no_cohort(home):
    table(home)
    for person, variant in zip(PEOPLE, "AABB", strict=True):
        save(home / LAYOUTS["HALFpipe"].format(person, 1, variant), run_of(person, 1, 1))
    with pytest.raises(InputError, match="feature-A, feature-B"):
        run_stages()


def test_dparsf_sessions_combine_with_their_motion(home):
    table(home)
    for person, (run, prefix) in ((p, s) for p in PEOPLE for s in ((1, ""), (2, "S2_"))):
        name, series = f"Sub{person[4:]}", run_of(person, 1, run)
        folder = home / f"{prefix}Results/ROISignals_FunImgARCWF"
        save(folder / f"ROISignals_{name}.txt", series)
        save(folder / f"ROICorrelation_FisherZ_{name}.txt", [[1, 2]])
        savemat(folder / f"ROISignals_{name}.mat", {"ROISignals": series})
        motion = home / f"RealignParameter/{name}/{prefix}FD_Power_{name}.txt"
        save(motion, [["  3.0e-01", ""]] * len(series))  # MATLAB may end each line in a tab
    cohort = run_stages(data__atlases={"mine": None})
    assert_connectome(cohort, 0, [run_of("sub-00", 1, run) for run in LENGTHS])
    assert cohort.excluded.empty and np.allclose(cohort.table["motion"], 0.3)


def leave_only_a_matrix(home, pattern):
    for path in list(home.rglob(f"{pattern}*timeseries.*")):
        if path.suffix == ".tsv":
            name = path.name.replace("mean_timeseries", "pearsoncorrelation_relmat")
            matrix = pd.read_csv(path, sep="\t").corr()
            matrix.to_csv(path.with_name(name), sep="\t", index_label="Node")
        path.unlink()


def test_matrices_of_runs_are_averaged_by_length(home):
    leave_only_a_matrix(xcpd(home), "*run-")
    for concatenated in list(home.rglob("*timeseries.*")):
        concatenated.unlink()
    assert_connectome(run_stages(), 0, [run_of("sub-00", 1, run) for run in LENGTHS])


def test_a_run_with_only_a_matrix_is_passed_over_with_a_note(home):
    leave_only_a_matrix(xcpd(home), "sub-00*run-2")
    cohort = run_stages()
    assert cohort.notes == ["Runs with a matrix and no series were passed over: 1."]
    assert_connectome(cohort, 0, [run_of("sub-00", 1, 1)])
    notes = [subject.notes for subject in find_subjects([home], ["Mine"], Data())]
    assert notes == [["its runs with a matrix and no series were passed over"], [], [], []]
    assert not run_stages(data__run="1").notes


def test_a_passed_over_run_counts_once_where_sessions_are_separate_subjects(home):
    leave_only_a_matrix(xcpd(home, sessions=(1, 2)), "sub-00_ses-2*run-2")
    rows = {"session_id": ["ses-1", "ses-2"], "age": [10, 12]}
    save(home / "sub-00/sub-00_sessions.tsv", rows, list(rows))
    cohort = run_stages()
    assert len(cohort.table) == 5
    assert cohort.notes == ["Runs with a matrix and no series were passed over: 1."]


def test_a_chosen_session_is_read_though_only_another_has_series(home):
    leave_only_a_matrix(xcpd(home, sessions=(1, 2)), "*ses-2")
    cohort = run_stages(data__session="2")
    assert cohort.excluded.empty
    assert_connectome(cohort, 0, [run_of("sub-00", 2, run) for run in LENGTHS])


@pytest.mark.parametrize("task", ["task-nback", "task-Forrest", "TASK-motor", "nback"])
def test_another_task_is_left_out_and_listed(home, task):
    table(home)
    for person, own in zip(PEOPLE, ["task-rest", "task-restEO", "", task], strict=True):
        save(home / f"{person}_{own}_atlas-Mine_timeseries.tsv", run_of(person, 1, 1))
    save(home / f"sub-00_{task}_atlas-Mine_timeseries.tsv", run_of("sub-00", 1, 2))
    cohort = run_stages()
    assert reasons(cohort) == {"sub-03": "other task"}
    assert cohort.notes == ["Runs of other tasks were passed over: 1."]
    assert_connectome(cohort, 0, [run_of("sub-00", 1, 1)])
    assert_connectome(run_stages(data__task=task[5:] or task), 0, [run_of("sub-00", 1, 2)])


@pytest.mark.parametrize(
    ("name", "about", "tr"),
    [
        ("sub-00/sub-00_task-rest_desc-x_timeseries.json", {"SamplingFrequency": 0.5}, 2),
        ("sub-00/sub-00_task-rest_bold.json", {"SamplingFrequency": 3, "RepetitionTime": "3"}, 3),
        ("task-rest_bold.json", {"RepetitionTime": 0.8}, 0.8),
        ("sub-00/sub-00_task-rest_run-2_bold.json", {"RepetitionTime": 0.8}, None),
        ("sub-00/sub-00_task-rest_desc-y_timeseries.json", {"RepetitionTime": 0.8}, None),
    ],
)
def test_a_tr_comes_from_the_sidecars_of_that_run_alone(home, name, about, tr):
    table(home, site=["a", "b", "c", "d"])
    for person in PEOPLE:
        path = home / f"{person}/{person}_task-rest_seg-Mine_desc-x_timeseries.tsv"
        save(path, run_of(person, 1, 1))
    (home / name).write_text(json.dumps(about))
    assert run_stages().table["tr"].fillna(0)[0] == (tr or 0)


def test_the_tables_tr_puts_a_sidecars_milliseconds_right(home):
    xcpd(home)
    for path in home.rglob("*denoised_bold.json"):
        path.write_text('{"RepetitionTime": 800}')
    with pytest.raises(InputError, match="not '800'"):
        run_stages()
    table(home, tr=0.8)
    assert set(run_stages().table["tr"]) == {0.8}


def test_real_giga_connectome_output(shared, home):
    home.mkdir(parents=True)
    (home / "giga").symlink_to(shared / "samples/giga_connectome")
    (subject,) = find_subjects([home], ["schaefer100"], Data())
    assert subject.left_out == "other task"
    (subject,) = find_subjects([home], ["schaefer100"], Data(task="probabilisticclassification"))
    _, known = subject.read([built_in("schaefer100")])
    assert (known["runs"], known["tr"]) == (2, 2)
