"""The atlases that are known by name. `scripts/derive_atlases.py` writes their tables."""

import re
from functools import cache
from pathlib import Path

import pandas as pd

from asdcli.atlases.atlas import Atlas

DATA = Path(__file__).parent / "data"
DEFAULT_PAIR = ("cc200", "ho")  # the default pair
SCHAEFER_SIZES = (100, 200, 400)
REFERENCES = {
    "cc200": "Craddock et al., 2012",
    "cc400": "Craddock et al., 2012",
    "ho": "Desikan et al., 2006",
    "aal": "Tzourio-Mazoyer et al., 2002",
    **{f"schaefer{size}": "Schaefer et al., 2018" for size in SCHAEFER_SIZES},
    **{
        f"schaefer{size}_tian{scale}": "Schaefer et al., 2018; Tian et al., 2020"
        for size in SCHAEFER_SIZES
        for scale in (1, 2)
    },
    **{f"4s{size + 56}": "Schaefer et al., 2018; Mehta et al., 2024" for size in SCHAEFER_SIZES},
    "glasser": "Glasser et al., 2016",
    "gordon": "Gordon et al., 2016",
    "brainnetome": "Fan et al., 2016",
    "conn": "Whitfield-Gabrieli and Nieto-Castanon, 2012",
}
NAMES = tuple(REFERENCES)
WITH_ORDER = re.compile(r"(schaefer\d+(?:_tian\d)?)_(7|17)")


def split_order(name: str) -> tuple[str, int | None]:
    """`schaefer400_17` is `schaefer400`, whose unlabelled files are in the 17-network order."""
    stated = WITH_ORDER.fullmatch(name)
    return (stated[1], int(stated[2])) if stated else (name, None)


@cache
def region_table(name: str) -> pd.DataFrame:
    """With `aliases`, other names of each region, and Schaefer's `label_17`."""
    return pd.read_csv(DATA / f"{split_order(name)[0]}.csv")


@cache
def built_in(name: str) -> Atlas:
    """One of NAMES. Schaefer's regions are in the 7-network order, whatever order is stated."""
    return Atlas.of(name, region_table(name))
