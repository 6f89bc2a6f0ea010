"""How much of each region of one atlas lies in each region of another."""

from functools import cache
from typing import Any

import numpy as np

from asdcli.arrays import Array
from asdcli.atlases.catalogue import DATA, built_in, split_order

TARGETS = ("cc200", "cc400", "ho", "aal")
OVERLAPS = DATA / "overlaps.npz"


@cache
def overlap(source: str, target: str) -> Array:
    """Cubic millimetres, source regions by target regions, with no download.

    Both are names in the catalogue, and at least one of them is among TARGETS.
    """
    source, target = split_order(source)[0], split_order(target)[0]
    if target not in TARGETS and source in TARGETS:
        return overlap(target, source).T
    with np.load(OVERLAPS) as volumes:
        return volumes[f"{source}.{target}"].astype(float)


def image_overlap(image: Any, target: str) -> Array:
    """The same for a nibabel label image in MNI space, with a row per label in rising order.

    The target's image is downloaded the first time.
    """
    from asdcli.atlases.images import catalogue_image
    from asdcli.atlases.masks import labels_in, masks_of, shared_volume

    theirs = masks_of(catalogue_image(target), [int(label) for label in built_in(target).labels])
    return shared_volume(masks_of(image, labels_in(image)), theirs).astype(float)
