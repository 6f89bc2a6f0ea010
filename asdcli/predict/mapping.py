"""A scan in an atlas that a bundle has no model for, on its way to the model that takes any."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.edges import to_edges, to_matrices
from asdcli.atlases.overlap import TARGETS, image_overlap, overlap
from asdcli.atlases.spellings import listing_of
from asdcli.bundle.contents import Bundle
from asdcli.bundle.reference import Reference
from asdcli.connectivity.mapping import LEAST_COVERED, Mapping
from asdcli.errors import InputError
from asdcli.inputs.formats.text import MAX_REGIONS, naming
from asdcli.inputs.region_tables import IMAGE

FEWEST_REGIONS = 80  # with 40, nearly everyone was called a case; with 90 the threshold holds
LEAST_BRAIN = 0.7  # of the model's regions; the atlases of the cortex alone reach about 0.85
# A mean connectome that is itself mapped is a rougher guide, so scans need match it less well.
ROUGHER = 0.8


@dataclass(frozen=True, eq=False)
class Bridge:
    target: str  # the bundle's name for the atlas that scans are mapped to
    mapping: Mapping
    reference: Reference  # to check a scan in its own atlas, where the order of regions shows

    @classmethod
    def of(cls, bundle: Bundle, target: str, atlas: Atlas, image: str | None) -> Self:
        listed, onto = listing_of(atlas), str(listing_of(bundle.atlases[target]))
        volumes = overlap(listed, onto) if listed else _from_image(atlas, image, onto)
        mapping = Mapping.of(volumes, onto)
        covered = np.mean(mapping.shares.sum(axis=0) >= LEAST_COVERED)
        if atlas.size < FEWEST_REGIONS or covered < LEAST_BRAIN:
            raise InputError(
                f"{atlas.name} has {atlas.size} regions that reach {covered:.0%} of the model's; "
                f"it needs {FEWEST_REGIONS} regions in MNI space, and {LEAST_BRAIN:.0%}"
            )
        guides = [name for name, own in bundle.atlases.items() if listing_of(own) in TARGETS]
        guide = max(guides, key=lambda name: bundle.atlases[name].size) if listed else target
        back = overlap(str(listing_of(bundle.atlases[guide])), listed) if listed else volumes.T
        return cls(target, mapping, _mapped(bundle.references[guide], back, atlas.name))


def _from_image(atlas: Atlas, image: str | None, target: str) -> Array:
    if not (image and IMAGE.search(image)):
        raise InputError(
            f"the model doesn't know where {atlas.name}'s regions lie. Give their label image in "
            f"MNI space: --atlas {atlas.name}=IMAGE"
        )
    from asdcli.atlases.images import label_image

    with naming(path := Path(image).expanduser()):
        labels = label_image(path, MAX_REGIONS)
    return image_overlap(labels, target)


def _mapped(reference: Reference, volumes: Array, name: str) -> Reference:
    mean = to_matrices(np.nan_to_num(reference.mean), 1)
    mean = Mapping.of(volumes, "").correlations(mean)
    is_known = mean.any(axis=0)
    return replace(
        reference,
        view=replace(reference.view, atlas=name),
        mean=to_edges(np.where(np.outer(is_known, is_known), mean, np.nan)),
        low_similarity=ROUGHER * reference.low_similarity,
        traits={},
    )
