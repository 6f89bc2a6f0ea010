import json
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from asdcli.atlases.catalogue import built_in
from asdcli.cli import app
from asdcli.errors import InputError
from asdcli.inputs.extract.confounds import MOTION
from asdcli.inputs.series import read_scan
from tests.inputs.cohorts import people, run_stages, signals

HO = built_in("ho")
VOLUMES = 80
PLACES = np.arange(125).reshape(5, 5, 5)  # the first 111 voxels are a region each
FINER = np.array([[2, 0, 0, -1], [0, 2, 0, -1], [0, 0, 2, -1], [0, 0, 0, 1.0]])
TRENDS = np.vander(np.linspace(-1, 1, VOLUMES), 3)


@pytest.fixture(autouse=True)
def atlas_image(home):
    labels = np.array([*map(int, HO.labels), *[0] * 14], np.int16)[PLACES]
    nibabel.Nifti1Image(labels, np.diag([4, 4, 4, 1.0])).to_filename("atlas.nii.gz")


def save_bold(path, series, affine=FINER):
    """An image on a grid twice as fine as the atlas's, with each region's series in its voxels."""
    voxels = np.vstack([series.T + 1000, np.full((14, VOLUMES), np.nan)])[PLACES]
    image = nibabel.Nifti1Image(voxels.repeat(2, 0).repeat(2, 1).repeat(2, 2), affine)
    image.header.set_xyzt_units("mm", "msec")
    image.header["pixdim"][4] = 800
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.to_filename(path)


def extract(*arguments, atlas="ho=atlas.nii.gz"):
    command = ["extract", *arguments, "--atlas", atlas, "--workers", "1"]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def residual(series, design):
    return series - design @ np.linalg.lstsq(design, series, rcond=None)[0]


def test_planted_signals_come_back(home):
    planted = signals(0, 111, VOLUMES)
    planted[:, 9] = 0
    save_bold("anna.nii.gz", planted + 50 * TRENDS[:, :1])
    extract("anna.nii.gz")
    scan = read_scan(home / "anna_atlas-ho_timeseries.tsv", HO)
    np.testing.assert_allclose(scan.values, residual(planted, TRENDS), atol=2e-3)


def test_an_fmriprep_folder_becomes_a_cohort(home):
    rng = np.random.default_rng(0)
    names = [*MOTION, "white_matter", "csf", "global_signal"]
    confounds = pd.DataFrame(rng.normal(size=(VOLUMES, 9)), columns=names)
    displacement = np.where(np.arange(VOLUMES) % 10 == 5, 0.9, 0.1)
    confounds["framewise_displacement"] = [np.nan, *displacement[1:]]
    confounds["non_steady_state_outlier00"] = np.arange(VOLUMES) == 0
    confounds = confounds.astype(float)
    for number in range(2):
        run = f"prep/sub-s0{number}/func/sub-s0{number}_task-rest"
        noisy = signals(number, 111, VOLUMES) + 40 * confounds[["csf"]].to_numpy()
        save_bold(f"{run}_space-MNI152NLin6Asym_desc-preproc_bold.nii.gz", noisy)
        save_bold(f"{run}_space-T1w_desc-preproc_bold.nii.gz", noisy[::-1])
        mask = (PLACES != 3).repeat(2, 0).repeat(2, 1).repeat(2, 2).astype("u1")
        nibabel.save(
            nibabel.Nifti1Image(mask, FINER), f"{run}_space-MNI152NLin6Asym_desc-brain_mask.nii.gz"
        )
        confounds.to_csv(
            f"{run}_desc-confounds_timeseries.tsv", sep="\t", index=False, na_rep="n/a"
        )
    Path(f"{run}_space-MNI152NLin6Asym_desc-preproc_bold.json").write_text('{"RepetitionTime": 2}')
    extract("prep", "--censor", "0.5")

    kept = (displacement < 0.5) & (np.arange(VOLUMES) > 0)
    motion, change = confounds[list(MOTION)], confounds[list(MOTION)].diff().fillna(0)
    design = np.hstack([TRENDS, motion, motion**2, change, change**2, confounds[names[6:8]]])
    expected = residual(signals(1, 111, VOLUMES)[kept], design[kept]) * (np.arange(111) != 3)
    scan = read_scan(home / "sub-s01_task-rest_atlas-ho_timeseries.tsv", HO)
    np.testing.assert_allclose(scan.values, expected, atol=2e-3)
    people(2).to_csv(home / "participants.csv", index=False)
    table = run_stages().table
    assert list(table["tr"]) == [0.8, 2]
    assert list(table["motion"]) == pytest.approx([displacement[1:].mean()] * 2)


def test_bad_images_are_named_and_the_rest_are_extracted(home):
    series = signals(0, 111, VOLUMES)
    save_bold("in/good.nii", series)
    save_bold("in/far.nii", series, FINER + np.outer([500, 0, 0, 0], [0, 0, 0, 1]))
    save_bold("in/x_space-T1w_bold.nii", series)
    Path("in/cut.nii").write_bytes(Path("in/good.nii").read_bytes()[:5000])
    Path("in/flat.nii.gz").write_bytes(Path("atlas.nii.gz").read_bytes())
    Path("in/junk.nii.gz").write_text("<html>")
    with pytest.raises(InputError, match=r"(?s)cut short.*MNI space\?.*4D.*not a NIfTI.*T1w space"):
        extract(*map(str, sorted(Path("in").iterdir())))
    assert {path.stem for path in home.iterdir()} == {"good_atlas-ho_timeseries"}


def test_a_confounds_file_of_ones_own(home):
    noise = np.random.default_rng(0).normal(size=(VOLUMES, 2))
    save_bold("a.nii", signals(0, 111, VOLUMES) + 30 * noise[:, :1])
    np.savetxt("rp.txt", noise)
    extract("a.nii", "--confounds", "rp.txt", "--tr", "1.5")
    expected = residual(signals(0, 111, VOLUMES), np.hstack([TRENDS, noise]))
    output = home / "a_atlas-ho_timeseries.tsv"
    np.testing.assert_allclose(read_scan(output, HO).values, expected, atol=2e-3)
    assert json.loads(output.with_suffix(".json").read_text())["RepetitionTime"] == 1.5
    with pytest.raises(InputError, match="--censor needs"):
        extract("a.nii", "--confounds", "rp.txt", "--censor", "0.2")
    np.savetxt("rp.txt", noise[1:])
    with pytest.raises(InputError, match=r"79 rows.*80 volumes"):
        extract("a.nii", "--confounds", "rp.txt")


def test_an_atlas_image_is_downloaded_and_checked(server):
    save_bold("a.nii", signals(0, 111, VOLUMES))
    for name in ("cc200", "ho"):
        server.files[f"Resources/{name}_roi_atlas.nii.gz"] = Path("atlas.nii.gz").read_bytes()
    assert "Extracted 1 of 1" in extract("a.nii", atlas="ho").output
    with pytest.raises(InputError, match="not those of cc200"):
        extract("a.nii", atlas="cc200")


@pytest.mark.parametrize("name", ["cc200", "ho"])
def test_the_published_atlas_images(shared, home, name):
    atlas, image = built_in(name), nibabel.load(shared / "atlases" / f"{name}.nii.gz")
    planted = signals(0, atlas.size, 20)
    by_label = np.zeros((int(atlas.labels[-1]) + 1, 20), np.float32)
    by_label[list(map(int, atlas.labels))] = planted.T
    voxels = by_label[np.squeeze(image.get_fdata()).astype(int)]
    nibabel.Nifti1Image(voxels, image.affine).to_filename("a.nii")
    extract("a.nii", atlas=f"{name}={image.get_filename()}")
    scan = read_scan(home / f"a_atlas-{name}_timeseries.tsv", atlas)
    np.testing.assert_allclose(scan.values, residual(planted, np.vander(range(20), 3)), atol=2e-3)


def test_an_image_past_the_limit_is_refused_by_its_header():
    header = nibabel.Nifti1Header()
    header.set_data_shape((256, 256, 256, 300))
    Path("huge.nii").write_bytes(header.binaryblock + bytes(4))
    with pytest.raises(InputError, match=r"huge\.nii: it holds 18 GB, and the limit is 16 GB"):
        extract("huge.nii")
