"""A table with a row per subject, in our own column names and words."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asdcli.cohort.ids import id_key, occasion_in
from asdcli.cohort.table import CATEGORIES, NUMBERS
from asdcli.errors import InputError
from asdcli.inputs import abide, cells
from asdcli.inputs.columns import IS_CASE, covariate_column, read_columns
from asdcli.inputs.folders import read_sidecar
from asdcli.inputs.formats.sheets import column_key
from asdcli.inputs.formats.text import naming
from asdcli.params import Data, unknown

NAMES = ("subject", "session", "person", "family", "group", "site", "institution")
# `other_group` is the diagnosis of someone who is in neither class.
COLUMNS = (*NAMES, *CATEGORIES, *NUMBERS, "other_group")


def read_phenotypes(path: Path, data: Data, atlases: Sequence[str] = ()) -> pd.DataFrame:
    """Text cells, NaN where unknown. One that can't be cleaned is left as it is.

    Besides COLUMNS there are `row`, as a spreadsheet numbers it; `key`, which the spellings of an
    id share; and the covariates and columns of files that it has. `attrs` are `read_columns`'.
    """
    about = read_sidecar(path.with_suffix(".json"))
    with naming(path):
        raw = read_columns(path, data, atlases, "subject")
        if raw.empty:
            raise InputError("it has a header, but no rows")
        table = cleaned(raw, data, about)
    # Rows that share an id are that person's sessions.
    shared = table["subject"].map(id_key, na_action="ignore").duplicated(keep=False)
    names = zip(table["subject"], table["session"].where(shared), strict=True)
    table["subject"] = pd.Series([of_session(*pair) for pair in names], table.index, object)
    table["key"] = table["subject"].map(id_key, na_action="ignore")
    return table


def of_session(subject: Any, session: Any) -> Any:
    if pd.isna(subject) or pd.isna(session) or "ses" in occasion_in(subject):
        return subject
    return f"{subject}_ses-{session_label(session)}"


def session_label(session: str) -> str:
    return re.sub(r"[\W_]", "", occasion_in(session).get("ses", session))


def cleaned(raw: pd.DataFrame, data: Data, about: dict[str, Any]) -> pd.DataFrame:
    """`raw` is from `read_columns`, and `about` is the table's JSON sidecar."""
    described = {column_key(name): d for name, d in about.items() if isinstance(d, dict)}
    descriptions = {o: described.get(column_key(n), {}) for o, n in raw.attrs["names"].items()}
    unit = "month" if "age_months" in raw else _age_unit(descriptions.get("age", {}))
    table = pd.DataFrame(np.nan, raw.index, list(COLUMNS), dtype=object)
    for name, values in raw.items():
        column = {IS_CASE: "diagnosis", "age_months": "age"}.get(name, name)
        kind = column.partition(":")[0]
        if kind in (*NAMES, "file"):
            clean = {
                c: cells.clean_name(c, kind == "subject" or (kind, c) == ("site", "NA"))
                for c in set(values)
            }
        else:
            meanings = _meanings(name, raw, data, descriptions.get(name, {}))
            clean = {cell: cells.clean_value(kind, cell, meanings, unit) for cell in set(values)}
        table[column] = pd.Series([clean[cell] for cell in values], raw.index, dtype=object)
    for column in ("site", "institution"):  # 'NYU' and 'nyu' are one site
        spellings = {_folded(name): name for name in reversed(table[column].dropna().tolist())}
        table[column] = [spellings.get(_folded(str(name))) for name in table[column]]
    if data.classes.model_fields_set:
        diagnosis = table["diagnosis"]
        is_word = diagnosis.map(lambda cell: isinstance(cell, str) and re.search(r"[^\W\d]", cell))
        is_other = is_word.astype(bool) & ~diagnosis.isin(CATEGORIES["diagnosis"])
        table["other_group"], table["diagnosis"] = (
            diagnosis.where(is_other),
            diagnosis.mask(is_other),
        )
        table["other_group"] = table["other_group"].map(str.strip, na_action="ignore")
    table = table.astype(object).where(table.notna(), np.nan).assign(row=raw.index)
    table = table.reset_index(drop=True)
    table.attrs = raw.attrs
    return table


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def require_columns(table: pd.DataFrame, data: Data) -> None:
    """Those that the settings name. A misspelt one would otherwise go unread."""
    header = [*table.attrs["names"].values(), *table.attrs["ignored"]]
    keys = set(map(column_key, header))
    for name in data.covariates:
        if covariate_column(name) not in table:
            raise InputError(f"data.covariates: {unknown('column', name, header)}")
    for own, name in data.columns.items():
        if column_key(own) not in keys and column_key(name) not in keys:
            raise InputError(f"data.columns: {unknown('column', own, header)}")


def _age_unit(description: dict[str, Any]) -> str:
    words = f"{description.get('LongName', '')} {description.get('Description', '')}"
    said = re.findall(r"(?i)(?:\bin |\()(year|month|week|day)s\b", words)
    unit = str(description.get("Units") or (said[0] if said else "year"))
    found = re.search(r"(?i)year|month|week|day", unit)
    if not (found or cells.units_a_year(unit)):
        raise InputError(
            f"its sidecar gives ages in {unit!r}; expected years, months, weeks or days"
        )
    return found[0] if found else unit


def _meanings(
    column: str, raw: pd.DataFrame, data: Data, description: dict[str, Any]
) -> cells.Meanings:
    """Words, then numbers: by the user's coding, else the sidecar's levels, else ABIDE's codes."""
    if column == IS_CASE:
        return cells.YES_OR_NO
    if column not in CATEGORIES:
        return {}
    words = cells.words_of(column)
    if column == "diagnosis":
        # A table's own word `case` or `control` may be neither of the classes.
        ours = {word: f"{word} " for word in CATEGORIES[column] if data.classes.model_fields_set}
        words = ours | cells.diagnosis_words(data.classes)

    def meant(codes: dict[str, Any]) -> dict[str, str | None]:
        return {key: word and words.get(column_key(word), word) for key, word in codes.items()}

    stated = {w: c for w, c in getattr(data.coding, column, {}).items() if c is not None}
    own = meant({cells.code(key): word for word, key in stated.items()})
    if len(own) < len(stated):
        raise InputError(f"data.coding.{column} gives one code two meanings")
    abides = meant(_abide_codes(column, raw))
    if own and "site" in raw and all(map(abide.institution_of, set(raw["site"]))):
        if any(abides.get(key, word) != word for key, word in own.items()):
            raise InputError(
                f"it is an ABIDE table, whose {column} codes contradict data.coding.{column}; "
                "write words in place of the numbers in your own table, and clear that setting"
            )
        own |= abides
    levels = description.get("Levels")
    named = {
        cells.code(key): str(level.get("Description") if isinstance(level, dict) else level)
        for key, level in (levels.items() if isinstance(levels, dict) else ())
    }
    has_others = column == "diagnosis" and data.classes.model_fields_set
    said = {k: word for k, word in meant(named).items() if has_others or word in CATEGORIES[column]}
    return {**(own or abides | said), **words} | own


def _abide_codes(column: str, raw: pd.DataFrame) -> dict[str, str | None]:
    """In one of ABIDE's tables, unless it holds a 0 where ABIDE has none."""
    keys = set(map(column_key, [*raw.attrs["names"].values(), *raw.attrs["ignored"]]))
    if "dxgroup" not in keys or not keys & set(abide.OWN_COLUMNS) or "diagnosis" not in raw:
        return {}
    zeros = [name for name in ("diagnosis", column) if (raw[name].map(cells.code) == "0").any()]
    return {} if any("0" not in abide.CODES[name] for name in zeros) else abide.CODES[column]
