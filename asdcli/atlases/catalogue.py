"""The atlases that are known by name."""

from functools import cache

import pandas as pd

from asdcli._util.layout import RESOURCES
from asdcli.atlases.atlas import Atlas

BUILT_IN = ("cc200", "ho")


@cache
def built_in(name: str) -> Atlas:
    return Atlas.of(name, pd.read_csv(RESOURCES / f"{name}_regions.csv"))
