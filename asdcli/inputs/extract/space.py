"""Whether an image is in adult MNI space, by its name, its header and where its brain lies."""

import re
from functools import cache
from pathlib import Path

import nibabel
import numpy as np
from nibabel.affines import apply_affine, obliquity
from scipy.ndimage import binary_dilation

from asdcli.arrays import Array
from asdcli.errors import InputError
from asdcli.inputs.extract.images import on_grid

CLOSEST_SPACE = "MNI152NLin6Asym"  # FSL's template, on which the catalogue's atlases are drawn
SPACE = re.compile(r"(?<![^_])space-([^_.]+)")
ADULT_MNI = re.compile(r"MNI(?!.?(Infant|P(a?e)?diatric))|ICBM|IXI549", re.IGNORECASE)
UNSTATED = ("template", "standard")  # as C-PAC and FSL name whichever was used
OTHER_SPACE = re.compile(r"MNI.?(?:Infant|Pediatric)|(?<![a-z])native|\+orig", re.IGNORECASE)
NOT_A_TEMPLATE = ("scanner", "talairach")  # NIfTI's codes; ANTs writes the first in any space
MOST_OBLIQUE = np.radians(1)
BRIGHT = 0.3  # of the 85th percentile in the atlas: a voxel that is darker is no brain
FILLED = 0.8  # of the field of view; a brain that fills more has no outline to judge by
MOST_MISSED = 0.12  # of the atlas, in a brain that also spills over the template
MOST_SPILT = 0.06  # of the brain, beyond MARGIN
MARGIN = 2  # voxels of 3 mm around the template's brain
LEAST_WIDTH = 0.85  # of the atlas's, from left to right and from front to back


def named_space(path: Path) -> str | None:
    """The space that a name states, if any. fMRIPrep states none for the scanner's own."""
    if stated := SPACE.search(path.name):
        return None if stated[1].lower() in UNSTATED else stated[1]
    if other := OTHER_SPACE.search(path.name):
        return other[0]
    return "native" if "_desc-preproc_bold" in path.name else None


def is_named_mni(path: Path) -> bool:
    return bool(ADULT_MNI.match(named_space(path) or ""))


def check_name(path: Path) -> None:
    if (space := named_space(path)) and not is_named_mni(path):
        raise _not_mni(f"it is in {space} space")


def check_place(
    path: Path, image: nibabel.Nifti1Image, volume: Array, atlas: nibabel.Nifti1Image, labels: Array
) -> None:
    """`volume` is one of the run's, and `labels` are the atlas's on the run's grid."""
    codes = [image.header.get_value_label(f"{form}_code") for form in ("sform", "qform")]
    code = next((code for code in codes if code != "unknown"), None)
    if code is None:
        raise _not_mni("its header gives no orientation")
    brain = _brain(volume, labels > 0)
    has_outline = 0 < brain.mean() < FILLED
    in_atlas = np.asanyarray(atlas.dataobj) > 0
    missed = 1 - cubic_mm(brain & (labels > 0), image) / cubic_mm(in_atlas, atlas)
    if has_outline and missed > MOST_MISSED:
        spilt = 1 - on_grid(_template(), image)[brain].mean()
        if spilt > MOST_SPILT:
            raise _not_mni(
                f"its brain misses {missed:.0%} of the atlas, and {spilt:.0%} of it lies outside "
                "the template's"
            )
        width = (_extent(brain, image) / _extent(in_atlas, atlas))[:2].max()
        if width < LEAST_WIDTH:
            raise _not_mni(f"its brain is only {width:.0%} as wide as the template's")
    is_oblique = obliquity(image.affine).max() > MOST_OBLIQUE
    fits = has_outline and missed <= MOST_MISSED
    if not is_named_mni(path) and (is_oblique or (code in NOT_A_TEMPLATE and not fits)):
        said = "that its slices are oblique" if is_oblique else f"{code} coordinates"
        raise InputError(
            f"{_not_mni(f'its header says {said}')}. If it is in MNI space all the same, put "
            f"_space-{CLOSEST_SPACE} in its name"
        )


def cubic_mm(mask: Array, image: nibabel.Nifti1Image) -> float:
    return np.count_nonzero(mask) * abs(np.linalg.det(image.affine))


def _not_mni(evidence: str) -> InputError:
    return InputError(
        f"{evidence}, and the atlases are in adult MNI space; normalize it, as fMRIPrep does with "
        f"--output-spaces {CLOSEST_SPACE}"
    )


def _brain(volume: Array, in_atlas: Array) -> Array:
    """The bright voxels or, where denoising has removed the baseline, all that are not masked."""
    inside = volume[in_atlas & (volume != 0)]
    if not inside.size or (inside < 0).mean() > 0.1:
        return volume != 0
    return volume > BRIGHT * np.percentile(inside, 85)


def _extent(mask: Array, image: nibabel.Nifti1Image) -> Array:
    low, high = np.percentile(apply_affine(image.affine, np.argwhere(mask)), [0.5, 99.5], axis=0)
    return high - low + 1


@cache
def _template() -> nibabel.Nifti1Image:
    from nilearn.datasets import load_mni152_brain_mask

    mask = load_mni152_brain_mask().slicer[::3, ::3, ::3]
    wider = binary_dilation(np.asanyarray(mask.dataobj), iterations=MARGIN)
    return nibabel.Nifti1Image(wider.astype(np.uint8), mask.affine)
