"""The atlases that `data.atlases` names, with the user's own region tables."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from asdcli.atlases.atlas import REGION_DEFAULTS, Atlas
from asdcli.atlases.catalogue import BUILT_IN, built_in
from asdcli.errors import InputError
from asdcli.inputs.formats import text
from asdcli.inputs.formats.sheets import read_sheet
from asdcli.inputs.formats.text import naming
from asdcli.inputs.regions import plain_label

NUMERIC = ("x", "y", "z", "voxels")
SIDES = {"l": "left", "lh": "left", "r": "right", "rh": "right"}


def named_atlases(tables: Mapping[str, str | None]) -> dict[str, Atlas | None]:
    """None stands for an atlas whose regions are yet to be read off its series."""
    return {
        name: read_regions(name, Path(path))
        if path
        else built_in(name)
        if name in BUILT_IN
        else None
        for name, path in tables.items()
    }


def read_regions(name: str, path: Path) -> Atlas:
    with naming(path):
        wanted = ["label", "index", "name", "network", *REGION_DEFAULTS]
        cells = read_sheet(path, ["label", "index"], wanted)
        if "index" in cells and "label" in cells and not cells["label"].str.isdigit().all():
            cells = cells.drop(columns="name", errors="ignore").rename(columns={"label": "name"})
        for ours, theirs in (("label", "index"), ("yeo7", "network")):  # as BIDS's dseg.tsv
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
        if "hemisphere" in cells:
            sides = cells["hemisphere"].map(str.lower, na_action="ignore")
            cells["hemisphere"] = sides.map(lambda side: SIDES.get(side, side))
    return Atlas.of(name, cells)
