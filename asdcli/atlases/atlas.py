"""Atlases: the regions behind a series' columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from asdcli.arrays import Array

UNKNOWN = "none"
REGION_DEFAULTS = {
    "hemisphere": UNKNOWN,
    "x": np.nan,
    "y": np.nan,
    "z": np.nan,
    "voxels": np.nan,
    "yeo7": UNKNOWN,
    "mesulam": UNKNOWN,
}


@dataclass(frozen=True, eq=False)
class Atlas:
    name: str
    regions: pd.DataFrame  # a row per column of the series: label, name and REGION_DEFAULTS' keys

    @classmethod
    def of(cls, name: str, regions: pd.DataFrame) -> Atlas:
        """Complete a region table, which needs no more than a `label` column."""
        labels = regions["label"].astype(str)
        defaults = {"name": "region " + labels, **REGION_DEFAULTS}
        table = regions.reindex(columns=["label", *defaults]).assign(label=labels)
        for column, default in defaults.items():
            known = table[column].notna()
            values = table[column].astype(object).where(known, default)
            table[column] = values.astype(float if default is np.nan else str)
        return cls(name, table.reset_index(drop=True))

    @property
    def size(self) -> int:
        return len(self.regions)

    @property
    def edges(self) -> int:
        return self.size * (self.size - 1) // 2

    @cached_property
    def labels(self) -> list[str]:
        return list(self.regions["label"])

    @cached_property
    def names(self) -> Array:
        """A distinct name per region, such as 'L Angular Gyrus (2)'."""
        side = self.regions["hemisphere"].map({"left": "L ", "right": "R "}).fillna("")
        side = side.mask(self.regions["name"].str.match("[LR]H?[_ ]"), "")  # as Schaefer's say it
        return (side + self.regions["name"] + " (" + self.regions["label"] + ")").to_numpy()

    @cached_property
    def networks(self) -> Array:
        return self.regions["yeo7"].to_numpy()

    def to_dict(self) -> dict[str, list[object]]:
        return self.regions.astype(object).where(self.regions.notna(), None).to_dict("list")
