"""ABIDE's conventions, which hold in its own tables and in those made from them."""

import re

import pandas as pd

ABIDE1_IDS = range(50002, 51608)
CODES: dict[str, dict[str, str | None]] = {
    "diagnosis": {"1": "autism", "2": "control"},
    "sex": {"1": "male", "2": "female"},
    "handedness": {"1": "right", "2": "left", "3": "mixed"},
    "eyes": {"0": None, "1": "open", "2": "closed"},  # ABIDE II has a 0 that its legend lacks
}
FIRST_RELEASE = re.compile(
    r"(CALTECH|CMU|KKI|MAX_MUN|NYU|OHSU|OLIN|PITT|SBL|SDSU|STANFORD|TRINITY|USM|YALE)"
    r"|(LEUVEN|UCLA|UM)(?:_[12])?"
)
SECOND_RELEASE = re.compile(r"ABIDEII-(\w+?)(?:_\d+|_LONG)?")
# Any of these beside DX_GROUP shows that a table is ABIDE's, or was made from it.
OWN_COLUMNS = ("subid", "siteid", "ageatscan", "dsmivtr", "fileid", "eyestatusatscan")
RENAMED = {
    "OILH": "OLIN",
    "ONRC": "OLIN",
    "TCD": "TRINITY",
    "SU": "STANFORD",
    "KUL": "LEUVEN",
    "UPSM": "PITT",
}


def institution_of(site: str) -> str | None:
    """The institution behind one of ABIDE I's or II's sites, and None for any other site."""
    if first := FIRST_RELEASE.fullmatch(site.upper()):
        return first[1] or first[2]
    if second := SECOND_RELEASE.fullmatch(site.upper()):
        return RENAMED.get(second[1], second[1])
    return None


def with_abide1_ids(table: pd.DataFrame) -> pd.Series:
    """Which subjects are ABIDE I's, by id. At another site, a few may be in its range by chance."""
    numbers = table["subject"].str.findall(r"\d+")
    alike = numbers.map(lambda own: any(int(number) in ABIDE1_IDS for number in own))
    is_usual = alike.groupby(table["site"]).transform("mean") > 0.5
    return alike & (is_usual | table["site"].map(institution_of).notna())
