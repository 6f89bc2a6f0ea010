"""Label images: the catalogue's, which are downloaded once, and the regions of a user's own."""

from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from asdcli._util import download
from asdcli.atlases.atlas import UNKNOWN
from asdcli.atlases.catalogue import SCHAEFER_SIZES, built_in, split_order
from asdcli.atlases.masks import geometry, labels_in, points_in
from asdcli.errors import InputError

FROM_ABIDE = ("cc200", "cc400", "ho", "aal")
FROM_NILEARN = {f"schaefer{size}": size for size in SCHAEFER_SIZES}
HOMES = {  # of the images that have no single address, by how their names start
    "schaefer": "github.com/yetianmed/subcortex",
    "4s": "github.com/PennLINC/AtlasPack",
    "glasser": "github.com/PennLINC/xcp_d",
    "gordon": "github.com/PennLINC/xcp_d",
    "brainnetome": "atlas.brainnetome.org",
    "conn": "CONN's own folder, as rois/atlas.nii",
}
FURTHEST = 25  # millimetres from any known centre, past which a voxel is in no network
MOST_VOXELS = 2**27  # a 0.5 mm image has under half as many


def image_path(name: str) -> Path:
    """Where a catalogue atlas's image lies, after downloading it if need be.

    Its labels are the catalogue's. The downloads are untested against the real hosts.
    """
    name = split_order(name)[0]
    try:
        if name in FROM_ABIDE:
            path = download.abide_folder() / "Resources" / f"{name}_roi_atlas.nii.gz"
            if not path.exists():
                download.fetch(f"Resources/{path.name}", path, lambda new: _verify(name, new))
            return path
        if name in FROM_NILEARN:
            return _schaefer(FROM_NILEARN[name])
    except InputError as error:
        raise InputError(f"{error}. --atlas {name}=PATH takes an image of your own") from None
    home = next(home for start, home in HOMES.items() if name.startswith(start))
    raise InputError(
        f"the image of {name} can't be downloaded for you. Get it from {home}, and pass "
        f"--atlas {name}=PATH"
    )


def catalogue_image(name: str) -> Any:
    path = image_path(name)
    try:
        return _verify(name, path)
    except InputError as error:
        raise InputError(f"{path}: {error}; delete it to download it again") from None


def _schaefer(size: int) -> Path:
    from nilearn.datasets import fetch_atlas_schaefer_2018

    try:
        return Path(fetch_atlas_schaefer_2018(size, 7, resolution_mm=2, verbose=0).maps)
    except OSError as error:  # as all of requests' errors are
        raise InputError(f"nilearn can't download it ({type(error).__name__})") from None


def _verify(name: str, path: Path) -> Any:
    atlas = built_in(name)
    image = label_image(path, atlas.size)
    found = set(map(str, labels_in(image)))
    if found - set(atlas.labels) or len(found) < atlas.size - 1:
        raise InputError(f"its {len(found)} labels are not those of {name}")
    return image


def label_image(path: Path, most_regions: int) -> Any:
    try:
        image: Any = nibabel.load(path)
        is_volume = len(image.shape) >= 3 and set(image.shape[3:]) <= {1}
        if not is_volume or np.prod(image.shape) > MOST_VOXELS:
            raise InputError(f"expected a 3D image of labels, but its shape is {image.shape}")
        values = np.nan_to_num(image.get_fdata(dtype=np.float32), posinf=0, neginf=0)
    except FileNotFoundError:
        raise InputError("no such file") from None
    except InputError:
        raise
    except Exception as error:  # nibabel, gzip and zlib each have their own
        raise InputError(f"it is not a whole NIfTI image ({error})") from None
    found = np.setdiff1d(values, [0])
    if not 2 <= len(found) <= most_regions or (found != found.round()).any() or found.min() < 0:
        raise InputError(f"expected whole-number labels of 2 to {most_regions:,} regions")
    return nibabel.Nifti1Image(values.reshape(image.shape[:3]).astype(np.int32), image.affine)


def regions_of(image: Any) -> pd.DataFrame:
    """A region table. Each voxel votes for the network of the catalogue's nearest parcel."""
    cerebellum = built_in("cc400").regions.query("yeo7 == 'cerebellum'")
    guide = pd.concat([built_in("schaefer400_tian2").regions, cerebellum])
    tree, networks = KDTree(guide[["x", "y", "z"]]), np.append(guide["yeo7"], UNKNOWN)
    labels = labels_in(image)
    points = points_in(image, labels)
    votes = (networks[tree.query(each, distance_upper_bound=FURTHEST)[1]] for each in points)
    return geometry(points).assign(
        label=labels,
        voxels=[len(each) for each in points],
        yeo7=[pd.Series(each).mode()[0] for each in votes],
    )
