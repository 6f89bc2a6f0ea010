"""The shipped model in atlases that it has no model for."""

import json
import runpy
import shutil

import nibabel
import numpy as np
import pandas as pd
import pytest

from asdcli import InputError
from asdcli._util.ranking import auc
from asdcli.atlases.catalogue import NAMES, built_in
from asdcli.cohort.scans import Scan
from asdcli.connectivity.mapping import between
from asdcli.predict.checks import mirror_order


def in_atlas(example, name):
    """The example scan, with noise of each region's own."""
    mapped = between("cc200", name)(Scan(example - example.mean(axis=0))).values
    noise = np.random.default_rng(0).normal(size=mapped.shape)
    return mapped / np.maximum(mapped.std(axis=0), 1e-9) + 0.4 * noise


def stated(name):
    return f"{name}_7" if name.startswith("schaefer") else name


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ("cc200", "ho")])
def test_every_atlas_is_scored_and_checked(shipped, example, name):
    series, key = in_atlas(example, name), stated(name)
    found = shipped.predict_series({key: series}, age=12)
    assert found.inputs == [key, "age"] and "mapped to cc200" in " ".join(found.warnings)
    assert "real scans that were mapped" in found.validation.note
    if name != "aal":  # whose matrices have a model of their own
        as_matrix = shipped.predict_series({key: np.corrcoef(series.T)}, age=12)
        assert as_matrix.probability == pytest.approx(found.probability, abs=1e-3)
    rng = np.random.default_rng(1)
    for spoilt in (rng.normal(size=series.shape), rng.permutation(series, axis=1)):
        with pytest.raises(InputError, match="no brain"):
            shipped.predict_series({key: spoilt})
    if name != "aal":  # so symmetric that one swapped scan often passes; the card has the rate
        with pytest.raises(InputError, match="left for right"):
            shipped.predict_series({key: series[:, mirror_order(built_in(name))]})


def test_a_file_says_its_atlas_by_name_or_labels_or_is_refused(cli, example):
    series, labels = in_atlas(example, "4s256"), list(built_in("4s256").regions["name"])
    np.savetxt("sub-01_seg-4S256Parcels_timeseries.tsv", series, delimiter="\t")
    pd.DataFrame(series, columns=labels).to_csv("labelled.csv", index=False)
    np.savetxt("bare.txt", series)
    calls = (
        ["sub-01_seg-4S256Parcels_timeseries.tsv"],
        ["labelled.csv"],
        ["bare.txt", "--atlas", "4s256"],
    )
    found = [json.loads(cli("predict", *call, "--json").out)[0]["probability"] for call in calls]
    assert found == pytest.approx([found[0]] * 3, abs=1e-5)
    assert "--atlas" in cli("predict", "bare.txt").err
    np.savetxt("s1_atlas-Mine.txt", series)
    assert "--atlas Mine=IMAGE" in cli("predict", "s1_atlas-Mine.txt").err


def test_a_label_image_gives_what_the_catalogue_gives(cli, example, shared, tmp_path, monkeypatch):
    monkeypatch.setenv("NILEARN_DATA", str(tmp_path))
    (resources := tmp_path / "ABIDE_pcp/Resources").mkdir(parents=True)
    shutil.copy(shared / "atlases/cc200.nii.gz", resources / "cc200_roi_atlas.nii.gz")
    nibabel.save(nibabel.load(shared / "atlases/brainnetome/BN_Atlas_246_2mm.nii.gz"), "mine.nii")
    np.savetxt("s1.txt", in_atlas(example, "brainnetome"))
    own, listed = (
        json.loads(cli("predict", "s1.txt", "--atlas", atlas, "--json").out)[0]
        for atlas in ("mine=mine.nii", "brainnetome")
    )
    assert own["inputs"] == ["mine"]
    assert own["probability"] == pytest.approx(listed["probability"], abs=0.02)


def test_real_scans_keep_their_ranking_and_threshold_in_a_coarser_atlas(shipped, shared):
    decode = runpy.run_path(str(shared / "abide1/unpack"))["decode"]
    table = pd.read_csv(shared / "abide1/Phenotypic_V1_0b_preprocessed1.csv", index_col="FILE_ID")
    with np.load(shared / "abide1/packed/cc200_nyu.npz") as pack:
        ids = [key.removesuffix("/bytes") for key in pack.files if key.endswith("/bytes")][::2]
        scans = [Scan(decode(pack[f"{name}/bytes"], pack[f"{name}/step"])) for name in ids]
    mapped = (between("cc200", "schaefer100")(scan).values for scan in scans)
    found = np.array([shipped.predict_series({"schaefer100": each}).probability for each in mapped])
    cases = (table["DX_GROUP"][ids] == 1).to_numpy()
    assert auc(cases, found) > 0.75  # it trained on these people's CC200 series
    assert (found > 0.5).mean() == pytest.approx(cases.mean(), abs=0.15)


def test_real_schaefer_files_are_scored(shipped, shared):
    (found,) = shipped.predict(shared / "samples/halfpipe")
    assert found.error is None and found.inputs == ["schaefer400"]
