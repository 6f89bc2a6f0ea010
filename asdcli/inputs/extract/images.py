"""Loading images: a run's, and the atlases', by path or by download."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import nibabel
import numpy as np

from asdcli._util import download
from asdcli.atlases.catalogue import BUILT_IN, built_in
from asdcli.errors import InputError
from asdcli.inputs.formats.text import MAX_REGIONS, naming

MAX_IMAGE_BYTES = 16 * 2**30  # as float32


@dataclass(frozen=True, eq=False)
class AtlasImage:
    name: str
    image: nibabel.Nifti1Image
    labels: list[int]  # in the order of the series' columns


def _opened(path: Path) -> nibabel.Nifti1Image:
    try:
        return nibabel.load(path)  # type: ignore[return-value]
    except FileNotFoundError:
        raise InputError("no such file") from None
    except Exception as error:  # nibabel, gzip and zlib each have their own
        raise InputError(f"it is not a NIfTI image ({error})") from None


def bytes_needed(path: Path) -> int:
    """The size of an image in memory, from its header alone; 0 if that can't be read."""
    try:
        return 4 * math.prod(_opened(path).shape)
    except InputError:
        return 0


def load_image(path: Path, dimensions: int) -> nibabel.Nifti1Image:
    image = _opened(path)
    shape = image.shape[:3] if image.shape[3:] == (1,) else image.shape
    if len(shape) != dimensions:
        raise InputError(f"expected a {dimensions}D image, but its shape is {image.shape}")
    if (size := bytes_needed(path)) > MAX_IMAGE_BYTES:
        raise InputError(f"it holds {size >> 30} GB, and the limit is {MAX_IMAGE_BYTES >> 30} GB")
    try:
        values = image.get_fdata(dtype=np.float32, caching="unchanged").reshape(shape)
    except Exception as error:
        raise InputError(f"it is cut short or damaged ({error})") from None
    values[~np.isfinite(values)] = 0  # SPM writes NaN outside the brain
    return nibabel.Nifti1Image(values, image.affine, image.header)


def load_atlas(choice: str) -> AtlasImage:
    """`choice` is NAME=PATH, or the name of a built-in atlas, whose image is downloaded once."""
    name, _, given = choice.partition("=")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name) or not (given or name in BUILT_IN):
        raise InputError(f"--atlas takes {', '.join(BUILT_IN)} or NAME=PATH, not {choice!r}")
    if given:
        return _read_atlas(name, Path(given).expanduser())
    path = download.abide_folder() / "Resources" / f"{name}_roi_atlas.nii.gz"
    if not path.exists():
        try:
            download.fetch(f"Resources/{path.name}", path, lambda new: _read_atlas(name, new))
        except InputError as error:
            raise InputError(f"{error}. --atlas {name}=PATH takes an image of your own") from None
    return _read_atlas(name, path)


def _read_atlas(name: str, path: Path) -> AtlasImage:
    with naming(path):
        image = load_image(path, 3)
        found = np.setdiff1d(np.asanyarray(image.dataobj), [0])
        if not 2 <= len(found) <= MAX_REGIONS or (found != found.round()).any() or found.min() < 0:
            raise InputError(f"expected whole-number labels of 2 to {MAX_REGIONS:,} regions")
        labels = [int(label) for label in found]
        if name in BUILT_IN:
            expected = [int(label) for label in built_in(name).labels]
            if set(labels) - set(expected) or len(labels) < len(expected) - 1:
                raise InputError(
                    f"its {len(labels)} labels are not those of {name}; give it another name"
                )
            labels = expected
    return AtlasImage(name, image, labels)
