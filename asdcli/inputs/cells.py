"""One cell of a table of subjects, in our own words."""

import re
from collections.abc import Mapping

from asdcli.cohort.table import CASE, CONTROL, NUMBERS
from asdcli.inputs.formats import text
from asdcli.inputs.formats.sheets import column_key
from asdcli.params import Classes

Meanings = Mapping[str, str | None]  # by a cell's `code` or `column_key`; None is unknown

AUTISM_WORDS = (
    "autism autistic asd asc aut autismspectrum autismspectrumdisorder autismspectrumaffected "
    "autisticdisorder asperger aspergers pddnos"
)
CONTROL_WORDS = (
    "control controls ctrl ctl con td tdc tc hc nc nt typical typicalcontrol typicallydeveloping "
    "typicaldevelopment neurotypical neurotypicalcontrol nonspectrumtypicalcontrol healthy "
    "healthycontrol"
)
WORDS = {
    "diagnosis": {CASE: AUTISM_WORDS, CONTROL: CONTROL_WORDS},
    "sex": {
        "male": "male m man boy",
        "female": "female f woman girl",
        "other": "other o intersex nonbinary",
    },
    "handedness": {
        "left": "left l lefthanded",
        "right": "right r righthanded",
        "mixed": "mixed ambi ambidextrous a both lr",
    },
    "eyes": {"open": "open eyesopen eo o", "closed": "closed eyesclosed ec c"},
}
YES_OR_NO = dict.fromkeys(["y", "yes", "true", "t", "1"], CASE)
YES_OR_NO |= dict.fromkeys(["n", "no", "false", "f", "0"], CONTROL)
UNKNOWN = text.MISSING | {"-9999", "-999", "unknown", "missing", "nr", "n.a.", "--", "–", "—"}
UNIT = re.compile(r"(?<=\d) ?(?:mm|s|sec)$", re.IGNORECASE)
# BIDS caps ages, to keep the oldest anonymous: 89+.
AGE = re.compile(r"[>≥]?=? ?([\d.,]+) ?\+? ?([a-z]*)\.?", re.IGNORECASE)
UNITS_A_YEAR = {
    **dict.fromkeys(["y", "yr", "year", "a"], 1.0),
    **dict.fromkeys(["m", "mo", "mth", "month"], 12.0),
    **dict.fromkeys(["w", "wk", "week"], 365.25 / 7),
    **dict.fromkeys(["d", "day"], 365.25),
}


def words_of(column: str) -> dict[str, str]:
    return {key: word for word, keys in WORDS.get(column, {}).items() for key in keys.split()}


def diagnosis_words(classes: Classes) -> dict[str, str]:
    """A class also goes by its synonyms, as TD does for control, unless the other is one too."""
    keys = {CASE: column_key(classes.case), CONTROL: column_key(classes.control)}
    words: dict[str, str] = {}
    for synonyms in map(str.split, WORDS["diagnosis"].values()):
        sides = [side for side, key in keys.items() if key in synonyms]
        if len(sides) == 1 and keys[sides[0]] not in ("asperger", "aspergers", "pddnos"):
            words |= dict.fromkeys(synonyms, sides[0])
    return words | {key: side for side, key in keys.items()}


def code(cell: str) -> str:
    return re.sub(r"^'|(?<=\d)[.,]0+$", "", cell.casefold())


def clean_name(cell: str, may_be_na: bool = False) -> str | None:
    """An id or a name, without what a spreadsheet adds."""
    is_blank = not cell or (cell.lower() in UNKNOWN and not may_be_na)
    return None if is_blank else re.sub(r"^'|(?<=\d)\.0$", "", cell)


def clean_value(column: str, cell: str, meanings: Meanings, age_unit: str = "year") -> str | None:
    """None where the value is unknown. A cell that can't be cleaned is left as it is."""
    key = code(cell)
    if key in meanings:
        return meanings[key]
    # As a diagnosis or a medication, "none" is a value.
    if key in UNKNOWN and not (key == "none" and column in ("diagnosis", "covariate")):
        return None
    if column == "age" and (age := AGE.fullmatch(cell)):
        per_year = units_a_year(age[2] or age_unit)
        number = text.plain_number(age[1])
        is_number = per_year and re.fullmatch(r"\d*\.?\d+\.?", number)
        return repr(float(number.rstrip(".")) / per_year) if is_number else cell
    if column in NUMBERS:
        return text.plain_number(UNIT.sub("", cell))
    if column == "covariate":
        return text.plain_number(key) if re.fullmatch(r"[-−+]?[\d.,]+", key) else key
    return meanings.get(column_key(cell), cell) if any(map(str.isalpha, cell)) else cell


def units_a_year(unit: str) -> float:
    """0 for a word that is no unit of age."""
    return UNITS_A_YEAR.get(unit.strip().casefold().removesuffix("s"), 0.0)
