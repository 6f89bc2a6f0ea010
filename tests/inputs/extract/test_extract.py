import json
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest
from nilearn.datasets import load_mni152_brain_mask
from nilearn.maskers import NiftiLabelsMasker
from typer.testing import CliRunner

from asdcli.atlases.catalogue import built_in, region_table
from asdcli.cli import app
from asdcli.errors import InputError
from asdcli.inputs.extract.atlases import load_atlas
from asdcli.inputs.extract.confounds import MOTION
from asdcli.inputs.extract.images import opened
from asdcli.inputs.extract.means import region_means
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
    assert list(scan.volumes) == list(np.flatnonzero(kept))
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


@pytest.mark.parametrize("dtype", ["<f4", ">i2"])
def test_streamed_means_equal_nilearns_masker(dtype):
    rng = np.random.default_rng(0)
    voxels = rng.normal(900, 30, size=(9, 8, 7, 15))
    voxels[:3] = voxels[:3, ..., :1]  # constant, so left out
    header = nibabel.Nifti1Header(endianness=dtype[0])
    nibabel.Nifti1Image(voxels, FINER, header, dtype=dtype).to_filename("a.nii.gz")
    image = opened(Path("a.nii.gz"), 4)
    atlases = [(rng.integers(0, n + 1, (9, 8, 7), "i4"), list(range(1, n + 1))) for n in (4, 11)]
    for (labels, _), found in zip(
        atlases, region_means(Path("a.nii.gz"), image, atlases), strict=True
    ):
        labels[:3] = 0
        masker = NiftiLabelsMasker(nibabel.Nifti1Image(labels, FINER), standardize=None)
        expected = masker.fit_transform(image)
        np.testing.assert_allclose(found, expected - expected[0], atol=1e-3)


def save_brain(path, move=(0, 0, 0), scale=1.0, code="aligned", lowest=0):
    """The template's brain in a dim background, and an atlas of slabs through it."""
    template = load_mni152_brain_mask().slicer[::6, ::6, ::6]
    brain = template.get_fdata() > 0
    slabs = (brain * (1 + np.arange(brain.shape[1])[:, None] // 3)).astype("i2")
    nibabel.Nifti1Image(slabs, template.affine).to_filename("slabs.nii.gz")
    voxels = 950 * brain[..., None] + np.random.default_rng(0).normal(50, 9, (*brain.shape, 16))
    voxels[:, :, :lowest] = 0
    affine = np.diag([scale] * 3 + [1]) @ template.affine + np.outer([*move, 0], [0, 0, 0, 1])
    image = nibabel.Nifti1Image(voxels.astype("f4"), affine)
    image.set_sform(affine, code)
    image.to_filename(path)


@pytest.mark.parametrize("changes", [{}, {"code": "scanner"}, {"lowest": 12}, {"move": (3, 3, 3)}])
def test_a_plain_name_in_mni_space_is_extracted(changes):
    save_brain("s01.nii", **changes)
    assert "1 of 1" in extract("s01.nii", atlas="slabs=slabs.nii.gz").output


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("s_space-MNIInfant_cohort-2_bold.nii", {}, "MNIInfant space"),
        ("s_space-MNIPediatricAsym_bold.nii", {}, "MNIPediatricAsym space"),
        ("s01_native.nii", {}, "native space"),
        ("s01.nii", {"move": (0, 20, 20)}, "outside the template"),
        ("s_space-MNI152NLin6Asym.nii", {"move": (30, 0, 0)}, "outside the template"),
        ("s01.nii", {"scale": 0.75}, "as wide"),
        ("s01.nii", {"scale": 0.9, "code": "scanner"}, "scanner coordinates"),
        ("s01.nii", {"code": "unknown"}, "no orientation"),
    ],
)
def test_another_space_is_refused(name, changes, cause):
    save_brain(name, **changes)
    with pytest.raises(InputError, match=cause):
        extract(name, atlas="slabs=slabs.nii.gz")


def test_other_tasks_are_extracted_only_when_asked_for(home):
    for name in ("a_task-rest_bold", "a_task-forrest_bold", "b"):
        save_bold(f"in/{name}.nii", signals(0, 111, VOLUMES))
    Path("in/b.json").write_text('{"TaskName": "n-back"}')
    assert "1 of task forrest" in extract("in").output
    assert [path.name[:11] for path in home.glob("*.tsv")] == ["a_task-rest"]
    with pytest.raises(InputError, match="its task is nback"):
        extract("in/b.nii")
    assert "1 of 1" in extract("in/b.nii", "--task", "nback").output


@pytest.mark.parametrize("where", ["in/sub-1/sub-1_task-rest_bold.json", "in/task-rest_bold.json"])
def test_tr_may_not_contradict_a_sidecar(where):
    save_bold("in/sub-1/sub-1_task-rest_bold.nii", signals(0, 111, VOLUMES))
    Path(where).write_text('{"RepetitionTime": 2}')
    assert "1 of 1" in extract("in", "--tr", "2").output
    with pytest.raises(InputError, match=r"2 s, and --tr gives 1\.5"):
        extract("in", "--tr", "1.5")


@pytest.mark.parametrize("name", ["picked.tsv", "a_desc-confounds_timeseries.tsv"])
def test_every_column_of_a_hand_picked_table_is_removed(home, name):
    table = pd.DataFrame(
        signals(1, 8, VOLUMES), columns=[*MOTION, "global_signal", "a_comp_cor_00"]
    )
    table.to_csv(name, sep="\t", index=False)
    save_bold("a.nii", signals(0, 111, VOLUMES) + table[["a_comp_cor_00"]].to_numpy())
    extract("a.nii", "--confounds", name)
    expected = residual(signals(0, 111, VOLUMES), np.hstack([TRENDS, table]))
    scan = read_scan(home / "a_atlas-ho_timeseries.tsv", HO)
    np.testing.assert_allclose(scan.values, expected, atol=2e-3)


@pytest.mark.parametrize("confounds_echo", ["", "_echo-1"])
@pytest.mark.parametrize(
    ("images", "source"),
    [
        (["_echo-1", "_echo-2", "_space-MNI152NLin2009cAsym"], 2),
        ([f"_echo-{echo}_space-MNI152NLin6Asym" for echo in (1, 2, 3)], 1),
    ],
)
def test_a_multi_echo_run_is_one_run_with_its_confounds(home, images, source, confounds_echo):
    names = [f"sub-1_task-rest{entities}_desc-preproc_bold.nii" for entities in images]
    for name in names:
        save_bold(f"prep/{name}", signals(0, 111, VOLUMES))
    table = pd.DataFrame(signals(1, 6, VOLUMES), columns=MOTION)
    path = f"prep/sub-1_task-rest{confounds_echo}_desc-confounds_timeseries.tsv"
    table.to_csv(path, sep="\t", index=False)
    assert "1 of 1" in extract("prep").output
    about = json.loads((home / "sub-1_task-rest_atlas-ho_timeseries.json").read_text())
    assert about["Source"] == names[source] and "24 motion" in about["ConfoundsRemoved"]
    save_bold("prep/sub-2_task-rest_space-MNI152_desc-preproc_bold.nii", signals(0, 111, VOLUMES))
    with pytest.raises(InputError, match=r"sub-2.*confounds table is missing"):
        extract("prep")


@pytest.mark.parametrize("ending", ["tsv", "json"])
def test_only_its_own_files_are_replaced(home, ending):
    save_bold("a.nii", signals(0, 111, VOLUMES))
    assert all("1 of 1" in extract("a.nii").output for _ in range(2))
    (mine := home / f"a_atlas-ho_timeseries.{ending}").write_text("{}")
    with pytest.raises(InputError, match="left alone"):
        extract("a.nii")
    assert mine.read_text() == "{}"


def test_schaefers_order_is_told_by_where_its_parcels_lie(shared):
    (path,) = (shared / "atlases/schaefer").glob("*desc-100Parcels17Networks_dseg.nii.gz")
    assert load_atlas(f"schaefer100={path}").labels == list(region_table("schaefer100")["label_17"])
    (path,) = (shared / "atlases/schaefer").glob("*desc-200Parcels17Networks_dseg.nii.gz")
    with pytest.raises(InputError, match="don't lie where cc200's do"):
        load_atlas(f"cc200={path}")
