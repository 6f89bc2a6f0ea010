import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from asdcli._util import download
from asdcli.atlases.catalogue import built_in
from asdcli.cohort import schema
from asdcli.errors import InputError
from asdcli.inputs.abide import institution_of
from asdcli.inputs.sources import abide1
from asdcli.params import Abide1, Classes, Data
from tests.inputs.cohorts import aseg_stats, reasons, run_stages, signals

SETTINGS = Abide1(pipeline="cpac", strategy="nofilt_noglobal", quality_checked=False)
FILE_IDS = ["Pitt_0000001", "CMU_a_0000002", "CMU_b_0000003", "UM_1_0000004"]
RATINGS = "qc_rater_1 qc_anat_rater_2 qc_func_rater_2 qc_anat_rater_3 qc_func_rater_3"
ADDRESSES = [f"Outputs/cpac/nofilt_noglobal/rois_ho/{name}_rois_ho.1D" for name in FILE_IDS]


@pytest.fixture
def published(server):
    """Made-up subjects, laid out as the Preprocessed Connectomes Project's are."""
    table = pd.DataFrame(
        {
            "SUB_ID": range(1, 6),
            "SITE_ID": ["PITT", "CMU", "CMU", "UM_1", "UM_2"],
            "FILE_ID": [*FILE_IDS, "no_filename"],
            "DX_GROUP": [1, 2, 1, 2, 1],
            "ADOS_TOTAL": 9,
            **dict.fromkeys(RATINGS.split(), ("OK", "OK", "OK", "fail", "OK")),
        }
    )
    server.files[abide1.TABLE] = table.to_csv().encode()
    for seed, address in enumerate(ADDRESSES):
        header = "\t".join(f"#{label}" for label in built_in("ho").labels)
        np.savetxt(file := io.BytesIO(), signals(seed), "%.6f", "\t", header=header, comments="")
        server.files[address] = file.getvalue()
    return server


def ingest(**changes):
    return run_stages(data__source="abide1", data__atlases={"ho": None}, **changes)


def test_files_are_downloaded_once_and_a_cut_is_resumed(published):
    published.cuts[ADDRESSES[0]] = 1
    cohort = ingest()
    assert list(cohort.table["diagnosis"]) == ["case", "control"] * 2
    assert list(cohort.table["tr"]) == [1.5, 2, 1.5, 2] and reasons(cohort) == {"5": "no scan"}
    assert not any("ados" in column.lower() for column in cohort.table)
    assert [start > 0 for name, start in published.requests if name == ADDRESSES[0]] == [
        False,
        True,
    ]
    saved = abide1.folder(SETTINGS) / Path(ADDRESSES[0]).name
    assert saved.read_bytes() == published.files[ADDRESSES[0]]
    published.requests.clear()
    assert reasons(ingest(data__abide1__quality_checked=True))["4"] == "failed quality check"
    assert not published.requests


def test_bad_replies_are_all_named_and_none_is_kept(published):
    whole = dict(published.files)
    published.files[ADDRESSES[0]] = b"<html>Please log in</html>"
    del published.files[ADDRESSES[1]]
    published.cuts[ADDRESSES[2]] = 99
    with pytest.raises(InputError, match=r"(?s)3 of.*web page.*404.*cut short"):
        ingest()
    published.files.update(whole)
    published.cuts.clear()
    published.requests.clear()
    assert len(ingest().table) == 4
    assert {name for name, _ in published.requests} == set(ADDRESSES[:3])


def test_a_junk_table_is_not_kept(published):
    published.files[abide1.TABLE] = b"Service unavailable"
    with pytest.raises(InputError, match="discarded"):
        ingest()
    assert not (download.abide_folder() / abide1.TABLE).exists()


def test_no_network(published):
    published.stop()
    with pytest.raises(InputError, match="can't reach"):
        ingest()


def test_the_folder_is_the_one_that_nilearn_uses(published):
    from nilearn.datasets import fetch_abide_pcp

    ingest()
    published.requests.clear()
    fetched = fetch_abide_pcp(derivatives=["rois_ho"], url=download.URL, verbose=0)
    assert len(fetched["rois_ho"]) == 3 and not published.requests


def test_counts_equal_the_published_table(shared, monkeypatch):
    monkeypatch.setattr(download, "abide_folder", lambda: shared / "abide1")
    monkeypatch.setattr(abide1, "_download", lambda *_: [])
    roster = abide1.roster(Data(atlases={"cc200": None}))
    table = roster.table
    assert (len(table), len(roster.excluded), table["site"].nunique()) == (1035, 77, 20)
    assert not schema.checked(table, Classes())[1]
    counts = table.groupby([table["site"].map(institution_of), "diagnosis", "sex"]).size()
    paper = (shared / "papers/rfe-gnn.txt").read_text().split("\nTable 2.")[0]
    lines = re.findall(r"^([A-Z_]+)\t(\d+)/(\d+)\t.*?\t\d+/\d+/\d+\t(\d+)/(\d+)\t", paper, re.M)
    assert len(lines) == 17
    for site, *printed in lines:
        cells = [(site, d, sex) for d in ("case", "control") for sex in ("male", "female")]
        assert [counts.get(cell, 0) for cell in cells] == list(map(int, printed))
    checked = SETTINGS.model_copy(update={"quality_checked": True})
    assert len(abide1.roster(Data(atlases={"cc200": None}, abide1=checked)).table) == 871


def extra_views(**changes):
    return run_stages(
        models=["multimodal"],
        data__source="abide1",
        data__atlases=["ho", "aal"],
        data__abide1__per_atlas={"aal": {"pipeline": "ccs", "strategy": "filt_global"}},
        data__measures={"anatomy": "freesurfer/5.1"},
        **changes,
    )


def test_extra_views_come_from_their_own_addresses_and_a_subject_may_lack_one(published):
    header = "\t".join(f"#{label}" for label in built_in("aal").labels)
    for seed, name in enumerate(FILE_IDS[:3]):
        values = signals(seed + 9, 116, atlas=built_in("aal"))
        np.savetxt(file := io.BytesIO(), values, "%.6f", "\t", header=header, comments="")
        published.files[f"Outputs/ccs/filt_global/rois_aal/{name}_rois_aal.1D"] = file.getvalue()
    for number, name in enumerate(FILE_IDS[1:]):
        address = f"Outputs/freesurfer/5.1/{name}/stats/aseg.stats"
        published.files[address] = aseg_stats(4000 + number).encode()
    cohort = extra_views()
    assert cohort.lacking == {"aal": ["4"], "anatomy": ["1"]} and len(cohort.table) == 4
    assert cohort.measures == {"anatomy": ["Left-Hippocampus", "Left-Thalamus", "eTIV"]}
    assert "aal from ccs, filt_global" in cohort.description

    published.stop()
    (download.abide_folder() / f"ccs/filt_global/{FILE_IDS[0]}_rois_aal.1D").unlink()
    cohort = extra_views()
    assert cohort.lacking["aal"] == ["1", "4"]
    assert "Only the files of aal that were on disk were read." in cohort.notes


def test_without_downloads_the_server_is_never_asked(published):
    ingest()
    published.requests.clear()
    cohort = extra_views(data__abide1__download=False)
    assert list(cohort.atlases) == ["ho"] and not cohort.measures and not published.requests
    (abide1.folder(SETTINGS) / Path(ADDRESSES[0]).name).unlink()
    with pytest.raises(InputError, match="is not on disk"):
        ingest(data__abide1__download=False)


def test_an_atlas_may_come_from_a_folder_of_matrices(published):
    (folder := Path("mine")).mkdir()
    for number in (2, 3, 4):
        matrix = np.corrcoef(signals(number, 116, 300, built_in("aal")).T)
        np.savetxt(folder / f"sub-{number}_atlas-aal_correlation.tsv", matrix, delimiter="\t")
    cohort = run_stages(
        data__source="abide1",
        data__atlases=["ho", "aal"],
        data__abide1__per_atlas={"aal": {"folder": "mine"}},
    )
    assert (cohort.lacking, cohort.matrix_atlases) == ({"aal": ["1"]}, ["aal"])
