"""Regions as voxels of one 1 mm grid in MNI space, where atlases of any resolution can meet."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from asdcli.arrays import Array

SHAPE, ORIGIN = (182, 218, 182), (-91, -126, -72)

type Masks = sparse.csr_array  # regions by voxels: 1 where a region has that voxel


def labels_in(image: Any) -> Array:
    return np.setdiff1d(np.asanyarray(image.dataobj), [0]).astype(int)


def masks_of(image: Any, labels: Array | list[int]) -> Masks:
    """A row for each of `labels` in a nibabel image."""
    from scipy.ndimage import affine_transform

    grid = np.eye(4)
    grid[:3, 3] = ORIGIN
    values = np.asanyarray(image.dataobj).reshape(image.shape[:3]).astype(np.int32)
    to_image = np.linalg.inv(image.affine) @ grid
    flat = affine_transform(values, to_image, 0, SHAPE, order=0, mode="grid-constant").ravel()
    voxels = np.flatnonzero(np.isin(flat, labels))
    rows = pd.Index(labels).get_indexer(flat[voxels])
    return sparse.csr_array(
        (np.ones(len(rows), np.int32), (rows, voxels)), (len(labels), flat.size)
    )


def shared_volume(first: Masks, second: Masks) -> Array:
    """Cubic millimetres, the first's regions by the second's."""
    return (first @ second.T).toarray()


def geometry(points: list[Array]) -> pd.DataFrame:
    """Each region's centre and hemisphere, from its voxels' coordinates."""
    centres = np.array([each.mean(axis=0) if len(each) else [np.nan] * 3 for each in points])
    side = np.select([centres[:, 0] < 0, centres[:, 0] >= 0], ["left", "right"], "none")
    return pd.DataFrame(centres.round(1), columns=["x", "y", "z"]).assign(hemisphere=side)


def points_in(image: Any, labels: Array | list[int]) -> list[Array]:
    """The coordinates of each label's voxels, in millimetres."""
    values = np.asanyarray(image.dataobj).reshape(image.shape[:3])
    where = np.argwhere(values)
    found, points = values[tuple(where.T)], where @ image.affine[:3, :3].T + image.affine[:3, 3]
    return [points[found == label] for label in labels]
