"""Each region's mean in each volume, for every atlas in one pass over the image."""

from collections.abc import Sequence
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
from scipy import sparse

from asdcli.arrays import Array
from asdcli.inputs.extract.images import volumes


def region_means(
    path: Path, image: nibabel.Nifti1Image, atlases: Sequence[tuple[Array, list[int]]]
) -> list[Array]:
    """Volumes by regions for each atlas, given as its labels on the image's grid and their order.

    As nilearn's `NiftiLabelsMasker` gives over the voxels that vary, less the first volume's mean.
    A voxel that never varies adds nothing to a sum of changes, so it is enough to count at the end
    those that did. A region with none is NaN.
    """
    flat = [on_grid.ravel(order="F") for on_grid, _ in atlases]
    voxels = np.flatnonzero(np.any(flat, axis=0))
    members = sparse.vstack(
        [_members(own[voxels], order) for own, (_, order) in zip(flat, atlases, strict=True)], "csr"
    )
    sums, varies, first = [], np.zeros(len(voxels), bool), None
    for values in volumes(path, image, voxels):
        first = values.copy() if first is None else first
        values -= first
        varies |= values != 0
        sums.append(members @ values)
    counts = members @ varies.astype(float)
    means = np.array(sums) / np.where(counts > 0, counts, np.nan)
    return np.split(means, np.cumsum([len(order) for _, order in atlases])[:-1], axis=1)


def _members(labels: Array, order: list[int]) -> sparse.csr_array:
    """Regions by voxels: 1 where the voxel is in the region."""
    voxels = np.flatnonzero(labels)
    regions = pd.Index(order).get_indexer(labels[voxels])
    return sparse.csr_array((np.ones(len(voxels)), (regions, voxels)), (len(order), len(labels)))
