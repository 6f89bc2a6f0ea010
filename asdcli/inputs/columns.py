"""Which of a table's columns are ours. No other is read, so no clinical score reaches a model."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from asdcli.errors import InputError
from asdcli.inputs import cells
from asdcli.inputs.formats.sheets import column_key, read_sheet
from asdcli.inputs.names import ANY_ATLAS
from asdcli.params import Data, unknown

COLUMNS = {  # ours, then other names for it as `column_key` spells them; the first present is used
    "subject": "subject participantid srcsubjectid subid subjectid participant subj subjid sub id "
    "subjectkey",
    "session": "session sessionid ses visit",
    "person": "person personid subjectkey guid",
    "family": "family familyid famid fid familyno familynumber familyuserdefid relfamilyid "
    "pedigree kindred sibship twinpair twinpairid pairid motherid",
    "group": "group",  # a family, or the diagnosis: see `_settled`
    "site": "site siteid sitename centre center",
    "institution": "institution",
    "diagnosis": "diagnosis dxgroup dx diagnosticgroup phenotype",
    "sex": "sex gender",
    "handedness": "handedness handednesscategory hand",
    "eyes": "eyes eyestatusatscan eyestatus",
    "age": "age ageatscan ageyears ageinyears",
    "age_months": "agemonths ageinmonths agemo agemos agemonth agem interviewage",
    "fiq": "fiq fsiq fullscaleiq iq",
    "viq": "viq verbaliq",
    "piq": "piq performanceiq",
    "motion": "motion funcmeanfd meanfd fdmean meanframewisedisplacement",
    "tr": "tr repetitiontime",
}
FILE_COLUMNS = ("file", "filename", "path", "timeseries")
IS_CASE = "diagnosis_yes_no"  # a column of yes and no that is named for the diagnosis


def file_column(atlas: str) -> str:
    return f"file:{atlas}"


def covariate_column(name: str) -> str:
    return f"covariate:{name}"


def read_columns(path: Path, data: Data, atlases: Sequence[str], anchor: str) -> pd.DataFrame:
    """Raw cells under our names, by row number. `anchor` is a column that the table must have.

    `attrs` has `ignored`, the other columns' names, and `names`, the table's own for each of ours.
    """
    names = {column: others.split() for column, others in COLUMNS.items()}
    words = cells.diagnosis_words(data.classes)
    cases = [word for word, side in words.items() if side == "case"]
    names[IS_CASE] = [form.format(w) for w in cases for form in ("{}", "is{}", "has{}", "{}dx")]
    names |= {file_column(atlas): [column_key(atlas)] for atlas in atlases}
    names[file_column(ANY_ATLAS)] = list(FILE_COLUMNS)
    mapped = _mapped(data, list(names))
    taken = set(mapped.values())
    names = {ours: [key for key in keys if key not in taken] for ours, keys in names.items()}
    names |= {ours: [key, *names[ours]] for ours, key in mapped.items()}
    names |= {covariate_column(name): [column_key(name)] for name in data.covariates}

    sheet = read_sheet(path, names[anchor], [key for keys in names.values() for key in keys])
    header = {column_key(name): name for name in sheet.attrs["header"] if name}
    used = {ours: next((k for k in keys if k in sheet), "") for ours, keys in names.items()}
    used = {ours: key for ours, key in used.items() if key}
    raw = pd.DataFrame({ours: sheet[key] for ours, key in used.items()})
    raw = raw[~_is_remark(raw, anchor)]
    raw, renamed = _settled(raw, words, anchor)
    used = {renamed.get(ours, ours): key for ours, key in used.items()}
    own = {ours: header[key] for ours, key in used.items() if ours in raw}
    raw.attrs = {"names": own, "ignored": [n for n in header.values() if n not in own.values()]}
    return raw


def _mapped(data: Data, ours: list[str]) -> dict[str, str]:
    """`data.columns`, by our name. Either side of an entry may be ours."""
    known = {column_key(name.removeprefix("file:")) or "file": name for name in ours}
    mapped = {}
    for own, name in data.columns.items():
        if column_key(name) not in known and column_key(own) in known:
            own, name = name, own
        if column_key(name) not in known:
            raise InputError(f"data.columns.{own}: {unknown('column', name, list(COLUMNS))}")
        mapped[known[column_key(name)]] = column_key(own)
    return mapped


def _is_remark(raw: pd.DataFrame, anchor: str) -> pd.Series:
    """A note under the table, or the line of descriptions that NDA puts under the header."""
    filled = (~raw.apply(lambda column: column.str.lower()).isin(cells.UNKNOWN)).sum(axis=1)
    is_remark = raw[anchor].isin(["", "-"]) & (filled < 2)
    if len(raw) and re.search(r"(?i)\b(id|identifier)\b.* \w+ \w+", raw[anchor].iloc[0]):
        is_remark.iloc[0] = True
    return is_remark


def _settled(
    raw: pd.DataFrame, words: dict[str, str], anchor: str
) -> tuple[pd.DataFrame, dict[str, str]]:
    """With one column at most for the diagnosis and for age, and what was renamed for that."""
    renamed, dropped = {}, []
    has_diagnosis = "diagnosis" in raw
    sides = {words.get(column_key(cell)) for cell in raw.get("group", ())} - {None}
    if anchor == "session" and "group" in raw and not sides:
        raw = raw.drop(columns="group")  # a session's arm, such as placebo
    if IS_CASE in raw:
        # A "no" may be a third group, so a column that names both classes says more.
        is_outdone = has_diagnosis or (len(sides) == 2 and _names_arms(raw["group"], False))
        answers = set(raw[IS_CASE].map(cells.code)) - cells.UNKNOWN
        if is_outdone or not answers or answers - set(cells.YES_OR_NO):
            dropped.append(IS_CASE)
        else:
            has_diagnosis = True
    if "group" in raw and _names_arms(raw["group"], has_diagnosis):
        if has_diagnosis:
            dropped.append("group")
        else:
            renamed["group"] = "diagnosis"
    dropped += ["age_months"] * ("age" in raw and "age_months" in raw)
    return raw.drop(columns=dropped).rename(columns=renamed), renamed


def _names_arms(group: pd.Series, has_diagnosis: bool) -> bool:
    """BIDS tables call the diagnosis `group`, and others use that name for families.

    A study has a few arms, each of many people, and many families, each of a few.
    """
    known = group[~group.map(cells.code).isin(cells.UNKNOWN)].map(column_key)
    is_diagnosis = known.isin(cells.words_of("diagnosis"))
    if is_diagnosis.mean() >= 0.5 or (known.nunique() <= 2 and len(known) == len(group)):
        return True
    is_few = 0 < known.nunique() <= len(known) ** 0.5
    return bool(is_few and (not has_diagnosis or is_diagnosis.any()))
