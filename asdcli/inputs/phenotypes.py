"""A table with a row per subject, in our own column names and words.

Only the columns in COLUMNS are read, so no clinical score can reach a model.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli.cohort.table import CATEGORIES, NUMBERS
from asdcli.errors import InputError
from asdcli.inputs import abide
from asdcli.inputs.formats import text
from asdcli.inputs.formats.sheets import column_key, read_sheet
from asdcli.inputs.formats.text import naming

Coding = Mapping[str, Mapping[str, str | None]]  # as `data.coding`: column, word, the user's code

COLUMNS = {  # ours, then other names for it as `column_key` spells them; the first present is used
    "subject": "subject participantid subid subjectid participant subj subjid sub id",
    "site": "site siteid sitename centre center",
    "institution": "institution",
    "group": "group familyid family",
    "diagnosis": "diagnosis dxgroup dx diagnosticgroup",
    "sex": "sex gender",
    "handedness": "handedness handednesscategory hand",
    "eyes": "eyes eyestatusatscan eyestatus",
    "age": "age ageatscan ageyears",
    "fiq": "fiq fsiq fullscaleiq iq",
    "viq": "viq verbaliq",
    "piq": "piq performanceiq",
    "motion": "motion funcmeanfd meanfd fdmean meanframewisedisplacement",
    "tr": "tr repetitiontime",
}
WORDS = {
    "diagnosis": {
        "case": "autism autistic asd asc aut autismspectrum autismspectrumdisorder asperger "
        "aspergers pddnos",
        "control": "control controls ctrl ctl con td tdc tc hc nc nt typical typicalcontrol "
        "typicallydeveloping typicaldevelopment neurotypical healthy healthycontrol",
    },
    "sex": {"male": "male m man boy", "female": "female f woman girl"},
    "handedness": {
        "left": "left l lefthanded",
        "right": "right r righthanded",
        "mixed": "mixed ambi ambidextrous a both lr",
    },
    "eyes": {"open": "open eyesopen eo o", "closed": "closed eyesclosed ec c"},
}
UNKNOWN = text.MISSING | {"-9999", "-999", "unknown", "missing", "n.a.", "--", "–", "—"}
UNIT = re.compile(r"(?<=\d) ?(?:y|yrs?|years?|mm|s|sec)$", re.IGNORECASE)
ANY_ATLAS = ""  # the key of a file whose atlas is left to be detected
FILE_COLUMNS = ("file", "filename", "path", "timeseries")


def file_column(atlas: str) -> str:
    return f"file:{atlas}"


def read_phenotypes(path: Path, atlases: Sequence[str], coding: Coding) -> pd.DataFrame:
    """Text cells by row number, NaN where unknown. One that can't be cleaned is left as it is.

    Besides COLUMNS there is a `file_column` for each atlas, or ANY_ATLAS, that has one.
    """
    names = {column: others.split() for column, others in COLUMNS.items()}
    files = {file_column(atlas): [column_key(atlas)] for atlas in atlases}
    files[file_column(ANY_ATLAS)] = list(FILE_COLUMNS)
    wanted = [key for keys in (names | files).values() for key in keys]
    with naming(path):
        cells = read_sheet(path, names["subject"], wanted)
        found = {
            column: cells[present[0]]
            for column, keys in (names | files).items()
            if (present := [key for key in keys if key in cells])
        }
        raw = pd.DataFrame(found)
        filled = raw.map(lambda cell: cell.lower() not in UNKNOWN).sum(axis=1)
        is_remark = raw["subject"].isin(["", "-"]) & (filled < 2)
        raw = _group_as_diagnosis(raw[~is_remark])
        if raw.empty:
            raise InputError("it has a header, but no rows")
        codes = _codes(raw, {"subid", "dxgroup"} <= set(cells), coding)
    table = pd.DataFrame(np.nan, raw.index, list(COLUMNS), dtype=object)
    for column, values in raw.items():
        cleaned = {cell: clean_cell(column, cell, codes.get(column, {})) for cell in set(values)}
        table[column] = pd.Series([cleaned[cell] for cell in values], raw.index, dtype=object)
    for column in ("site", "institution"):  # 'NYU' and 'nyu' are one site
        spellings = {name.casefold(): name for name in reversed(table[column].dropna().tolist())}
        table[column] = [spellings.get(str(name).casefold()) for name in table[column]]
    return table.where(table.notna(), np.nan)


def clean_cell(column: str, cell: str, codes: Mapping[str, str | None]) -> str | None:
    """A cell in our own words, or None where it says that the value is unknown."""
    if column not in (*CATEGORIES, *NUMBERS):
        may_be_name = column == "subject" or (column == "site" and cell == "NA")
        is_blank = not cell or (cell.lower() in UNKNOWN and not may_be_name)
        return None if is_blank else re.sub(r"^'|(?<=\d)\.0$", "", cell)
    code = _code(cell)
    if code in codes:
        return codes[code]
    if code in UNKNOWN and (column, code) != ("diagnosis", "none"):  # which may mean a control
        return None
    if column in NUMBERS:
        return text.plain_number(UNIT.sub("", cell))
    key = column_key(cell)
    return next((word for word, keys in WORDS[column].items() if key in keys.split()), cell)


def _code(cell: str) -> str:
    return re.sub(r"^'|(?<=\d)[.,]0+$", "", cell.casefold())


def _group_as_diagnosis(raw: pd.DataFrame) -> pd.DataFrame:
    """BIDS tables call the diagnosis `group`; to us a group is a family or one person's scans."""
    if "group" not in raw:
        return raw
    words = {clean_cell("diagnosis", cell, {}) for cell in set(raw["group"])} - {None}
    names_arms = bool(words & set(CATEGORIES["diagnosis"])) or (
        len(words) <= 2 and (raw["group"] != "").all()
    )
    if not names_arms:
        return raw
    return (
        raw.drop(columns="group")
        if "diagnosis" in raw
        else raw.rename(columns={"group": "diagnosis"})
    )


def _codes(
    raw: pd.DataFrame, has_abide_columns: bool, coding: Coding
) -> dict[str, Mapping[str, str | None]]:
    """What each column's numbers mean: the user's coding, or ABIDE's in one of ABIDE's tables."""
    codes: dict[str, Mapping[str, str | None]] = {}
    if has_abide_columns and not (raw["diagnosis"].map(_code) == "0").any():
        codes = {
            column: meanings
            for column, meanings in abide.CODES.items()
            if column in raw and ("0" in meanings or not (raw[column].map(_code) == "0").any())
        }
    at_abide_sites = "site" in raw and all(map(abide.institution_of, set(raw["site"])))
    for column, words in coding.items():
        own = {
            _code(code): {"autism": "case"}.get(word, word)
            for word, code in words.items()
            if code is not None
        }
        if len(own) < sum(code is not None for code in words.values()):
            raise InputError(f"data.coding.{column} gives one code two meanings")
        if own and column in codes and at_abide_sites:
            if any(codes[column].get(code, word) != word for code, word in own.items()):
                raise InputError(
                    f"it is an ABIDE table, whose {column} codes contradict data.coding.{column}; "
                    "write words in place of the numbers in your own table, and clear that setting"
                )
        elif own:
            codes[column] = own
    return codes
