import nibabel
import numpy as np
import pandas as pd
import pytest

from asdcli.atlases import images
from asdcli.atlases.catalogue import NAMES, built_in
from asdcli.atlases.overlap import TARGETS, image_overlap, overlap
from asdcli.errors import InputError
from asdcli.inputs.region_tables import named_atlas

SIZES = {"cc400": 392, "aal": 116, "4s256": 256, "glasser": 360, "gordon": 333, "conn": 132}


def test_sizes():
    assert {name: built_in(name).size for name in SIZES} == SIZES


@pytest.mark.parametrize("name", NAMES)
def test_regions_lie_on_their_side_and_near_what_they_overlap(name):
    regions = built_in(name).regions
    centres = regions[["x", "y", "z"]].to_numpy()
    assert np.isfinite(centres).all() and len(set(built_in(name).names)) == len(regions)
    assert (regions["x"] * regions["hemisphere"].map({"left": 1, "right": -1}) > 0).sum() == 0
    for target in TARGETS:
        volumes = overlap(name, target)
        theirs = built_in(target).regions[["x", "y", "z"]].to_numpy()[volumes.argmax(axis=1)]
        assert np.median(np.linalg.norm(centres - theirs, axis=1)) < 20
        np.testing.assert_array_equal(overlap(target, name), volumes.T)


def test_an_atlas_overlaps_itself_by_its_volume():
    volumes = 27 * built_in("cc200").regions["voxels"]
    np.testing.assert_allclose(overlap("cc200", "cc200"), np.diag(volumes))


def test_an_image_overlaps_as_the_catalogue_says(shared, monkeypatch):
    monkeypatch.setattr(images, "image_path", lambda name: shared / f"atlases/{name}.nii.gz")
    aal = nibabel.load(shared / "atlases/aal.nii.gz")
    np.testing.assert_array_equal(image_overlap(aal, "ho"), overlap("aal", "ho"))
    assert named_atlas("aal", shared / "atlases/aal.nii.gz") is built_in("aal")


def test_an_image_that_has_no_address_says_where_to_look():
    with pytest.raises(InputError, match=r"brainnetome\.org.*--atlas brainnetome=PATH"):
        images.image_path("brainnetome")


def test_a_label_image_gives_centres_and_networks_and_its_table_names(tmp_path):
    values = np.zeros((40, 50, 40), np.int16)
    values[17:19, 8:10, 20:22], values[22:24, 25:27, 21:23] = 3, 7
    affine = np.array([[4, 0, 0, -80], [0, 4, 0, -120], [0, 0, 4, -80], [0, 0, 0, 1.0]])
    nibabel.save(nibabel.Nifti1Image(values, affine), tmp_path / "x_dseg.nii.gz")
    table = pd.DataFrame({"index": [0, 7, 3], "name": ["Background", "T_1", "V_1"]})
    table.to_csv(tmp_path / "x_dseg.tsv", sep="\t", index=False)
    regions = named_atlas("mine", tmp_path / "x_dseg.nii.gz").regions
    assert regions.drop(columns="mesulam").to_numpy().tolist() == [
        ["3", "V_1", "left", -10, -86, 2, 8, "visual"],
        ["7", "T_1", "right", 10, -18, 6, 8, "subcortical"],
    ]
    assert named_atlas("mine", tmp_path / "x_dseg.tsv").labels == ["7", "3"]
