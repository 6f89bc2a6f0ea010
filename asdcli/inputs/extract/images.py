"""Reading a run's image: its header first, and then one volume at a time."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from isal import igzip
from nilearn.image import resample_to_img

from asdcli.arrays import Array
from asdcli.errors import InputError

MAX_IMAGE_BYTES = 16 * 2**30  # as float32
MAX_VOXELS = 2**27  # in a volume


def opened(path: Path, dimensions: int) -> nibabel.Nifti1Image:
    """An image whose values are not yet read."""
    try:
        image = nibabel.load(path)
    except FileNotFoundError:
        raise InputError("no such file") from None
    except Exception as error:  # nibabel, gzip and zlib each have their own
        raise InputError(f"it is not a NIfTI image ({error})") from None
    if not isinstance(image, nibabel.Nifti1Image):
        raise InputError("it is a CIFTI file, and not a volume")
    shape = image.shape[:3] if image.shape[3:] == (1,) else image.shape
    if len(shape) != dimensions or math.prod(shape[:3]) > MAX_VOXELS:
        raise InputError(f"expected a {dimensions}D image, but its shape is {image.shape}")
    if (size := 4 * math.prod(shape)) > MAX_IMAGE_BYTES:
        raise InputError(f"it holds {size >> 30} GB, and the limit is {MAX_IMAGE_BYTES >> 30} GB")
    if image.get_data_dtype().kind not in "fiu":
        raise InputError(f"expected real numbers, but it holds {image.get_data_dtype()}")
    return image


def volumes(path: Path, image: nibabel.Nifti1Image, voxels: Array | slice) -> Iterator[Array]:
    """The values of `voxels` in each volume. Voxels are numbered as the file stores them."""
    stored: Any = image.dataobj
    volume = np.empty(math.prod(image.shape[:3]), stored.dtype)
    try:
        with (igzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            file.seek(stored.offset)
            for _ in range(math.prod(image.shape[3:])):
                if file.readinto(volume.view(np.uint8).data) < volume.nbytes:
                    raise EOFError("it ends before its last volume")
                values = volume[voxels].astype(np.float64)
                if (stored.slope, stored.inter) != (1, 0):
                    values = values * stored.slope + stored.inter
                values[~np.isfinite(values)] = 0  # SPM writes NaN outside the brain
                yield values
            file.read(1)  # reaching the end checks gzip's checksum
    except Exception as error:
        raise InputError(f"it is cut short or damaged ({error})") from None


def one_volume(path: Path, image: nibabel.Nifti1Image) -> Array:
    """An image's first volume, in three dimensions."""
    return next(volumes(path, image, slice(None))).reshape(image.shape[:3], order="F")


def on_grid(labels: nibabel.Nifti1Image, image: nibabel.Nifti1Image) -> Array:
    """Labels at each of an image's voxels, by nearest neighbour."""
    grid = nibabel.Nifti1Image(np.zeros(image.shape[:3], np.uint8), image.affine)
    try:
        resampled = resample_to_img(
            labels, grid, interpolation="nearest", force_resample=True, copy_header=True
        )
    except ValueError:  # nilearn's BoundingBoxError, where the two don't overlap
        return np.zeros(image.shape[:3], np.int32)
    return np.asanyarray(resampled.dataobj).astype(np.int32)
