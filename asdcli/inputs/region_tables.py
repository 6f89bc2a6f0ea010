"""The atlases that `data.atlases` names, with the user's own label images and region tables."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from asdcli.atlases.atlas import REGION_DEFAULTS, Atlas
from asdcli.atlases.catalogue import built_in
from asdcli.atlases.spellings import catalogue_name
from asdcli.errors import InputError
from asdcli.inputs.formats import text
from asdcli.inputs.formats.sheets import read_sheet
from asdcli.inputs.formats.text import naming
from asdcli.inputs.labels import plain_label, plain_labels

IMAGE = re.compile(r"\.(?:nii|nii\.gz|mgz|img)$", re.IGNORECASE)
SAME_PLACE = 6  # millimetres between centres, which templates and resolutions can account for
BIDS_COLUMNS = (("label", "index"), ("yeo7", "network"), ("yeo7", "networklabel"))
NUMERIC = ("x", "y", "z", "voxels")
SIDES = {"l": "left", "lh": "left", "r": "right", "rh": "right"}


def named_atlases(tables: Mapping[str, str | None]) -> dict[str, Atlas | None]:
    """None stands for an atlas whose regions are yet to be read off its series."""
    return {name: named_atlas(name, path) for name, path in tables.items()}


def named_atlas(name: str, path: str | Path | None = None) -> Atlas | None:
    """From a label image or a region table, or else from the catalogue, under the name given."""
    if path:
        path = Path(path).expanduser()
        return (read_image if IMAGE.search(path.name) else read_regions)(name, path)
    if (listed := catalogue_name(name)) is None:
        return None
    return built_in(name) if name == listed else replace(built_in(listed), name=name)


def read_image(name: str, path: Path) -> Atlas:
    """A table of the same name beside the image, as BIDS's `dseg.tsv`, gives names and networks."""
    from asdcli.atlases.images import label_image, regions_of

    with naming(path):
        regions = regions_of(label_image(path, text.MAX_REGIONS))
    found = Atlas.of(name, regions)
    if (listed := named_atlas(name)) and _coincide(found, listed):
        return listed
    if (table := path.with_name(IMAGE.sub(".tsv", path.name))).is_file():
        given = _region_cells(table).set_index("label")
        given = given.set_axis(list(plain_labels(tuple(given.index)))).reindex(found.labels)
        regions = given.reset_index(drop=True).combine_first(regions)
    return Atlas.of(name, regions)


def _coincide(first: Atlas, second: Atlas) -> bool:
    if first.labels != second.labels:
        return False
    apart = (first.regions[["x", "y", "z"]] - second.regions[["x", "y", "z"]]).abs().max(axis=1)
    return bool(apart.quantile(0.95) < SAME_PLACE)


def read_regions(name: str, path: Path) -> Atlas:
    """A pipeline's table for one of the catalogue's atlases gains the catalogue's centres."""
    found = Atlas.of(name, _region_cells(path))
    listed = named_atlas(name)
    is_placed = found.regions["x"].notna().any()
    if listed and not is_placed and found.regions["name"].equals(listed.regions["name"]):
        return listed if found.labels == listed.labels else found
    return found


def _region_cells(path: Path) -> pd.DataFrame:
    with naming(path):
        wanted = ["label", "index", "name", "network", "networklabel", *REGION_DEFAULTS]
        cells = read_sheet(path, ["label", "index"], wanted)
        if "index" in cells and "label" in cells and not cells["label"].str.isdigit().all():
            cells = cells.drop(columns="name", errors="ignore").rename(columns={"label": "name"})
        for ours, theirs in BIDS_COLUMNS:
            if ours not in cells:
                cells = cells.rename(columns={theirs: ours})
        cells = cells.mask(cells.map(lambda cell: cell.lower() in text.MISSING))
        labels = cells["label"].map(plain_label, na_action="ignore")
        if (faulty := labels.isna() | labels.duplicated()).any():
            raise InputError(f"row {faulty.idxmax()}: each region needs a label of its own")
        if not 2 <= len(cells) <= text.MAX_REGIONS:
            raise InputError(f"it has {len(cells):,} regions; expected 2 to {text.MAX_REGIONS:,}")
        for column in cells.columns.intersection(NUMERIC):
            spelled = cells[column].map(text.plain_number, na_action="ignore")
            numbers = pd.to_numeric(spelled, errors="coerce")
            if (faulty := spelled.notna() & ~(numbers.abs() < float("inf"))).any():
                raise InputError(f"row {faulty.idxmax()}, {column}: expected a number")
            cells[column] = numbers
        names = cells.get("name", labels).astype(str).str.lower()
        is_background = (labels == "0") & names.isin(["background", "unknown", "???"])
        if "hemisphere" in cells:
            sides = cells["hemisphere"].map(str.lower, na_action="ignore")
            cells["hemisphere"] = sides.map(lambda side: SIDES.get(side, side))
    return cells[~is_background].reset_index(drop=True)
