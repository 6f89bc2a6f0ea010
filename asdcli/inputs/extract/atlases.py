"""The atlases to extract with: the catalogue's by name, or any label image."""

import re
from dataclasses import dataclass
from pathlib import Path

import nibabel
import numpy as np

from asdcli.atlases.catalogue import NAMES, region_table, split_order
from asdcli.atlases.images import catalogue_image, label_image
from asdcli.atlases.masks import geometry, labels_in, points_in
from asdcli.errors import InputError
from asdcli.inputs.extract.space import cubic_mm
from asdcli.inputs.formats.text import MAX_REGIONS, naming

FURTHEST = 15  # millimetres between a typical region and the catalogue's of its label
WHOLE_BRAIN = 300_000  # cubic millimetres; a smaller image has no geometry to compare


@dataclass(frozen=True, eq=False)
class AtlasImage:
    name: str
    image: nibabel.Nifti1Image
    labels: list[int]  # the image's, in the order of the series' columns
    header: list[int]


def load_atlas(choice: str) -> AtlasImage:
    """`choice` is NAME=IMAGE, or a catalogue atlas, whose image is downloaded once."""
    name, _, given = choice.partition("=")
    known = split_order(name.lower())[0]
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name) or not (given or known in NAMES):
        raise InputError(f"--atlas takes NAME=IMAGE or one of {', '.join(NAMES)}, not {choice!r}")
    if not given:
        return _in_catalogue_order(known, catalogue_image(known))
    with naming(path := Path(given).expanduser()):
        image = label_image(path, MAX_REGIONS)
        if known in NAMES:
            return _in_catalogue_order(known, image)
    labels = labels_in(image).tolist()
    return AtlasImage(name, image, labels, labels)


def _in_catalogue_order(name: str, image: nibabel.Nifti1Image) -> AtlasImage:
    """Schaefer's images number the same parcels in two ways, which their places tell apart."""
    table, found = region_table(name), labels_in(image)
    header = table["label"].tolist()
    if set(found) - set(header) or len(found) < len(header) - 1:
        raise InputError(f"its {len(found)} labels are not those of {name}; give it another name")
    if cubic_mm(np.asanyarray(image.dataobj), image) < WHOLE_BRAIN:
        return AtlasImage(name, image, header, header)
    centres = geometry(points_in(image, header)).set_axis(header)[["x", "y", "z"]]
    distances = {
        order: np.nanmedian(
            np.linalg.norm(centres.loc[table[order]].to_numpy() - table[["x", "y", "z"]], axis=1)
        )
        for order in ("label", "label_17")
        if order in table
    }
    order = min(distances, key=lambda order: distances[order])
    if distances[order] > FURTHEST:
        raise InputError(f"its regions don't lie where {name}'s do; give it another name")
    return AtlasImage(name, image, table[order].astype(int).tolist(), header)
