"""What an id or a file's name says about who was scanned, and on which occasion."""

import hashlib
import re
import unicodedata
from functools import lru_cache

# The BIDS entities that tell one person's runs apart.
OCCASION = ("ses", "task", "acq", "ce", "rec", "dir", "run")
_START, _END = r"(?<![^\W\d_])", r"(?![^\W_])"
# In capitals, the rarer ones are part of an id, as in ASD-REC-001.
_KEYS = "|".join(OCCASION)
_BIDS = rf"{_START}(ses|task|run|(?-i:{_KEYS}))-([^\W_]+?(?=(?:ses|task|run)-|{_END}))"
_SESSION = rf"{_START}(?:ses|sess|session|visit|wave|timepoint)[-_ ]?(\d+)(?!\d)"
_RUN = rf"{_START}run[-_ ]?(\d+)(?!\d)"
# These could be part of a name, so they count only after a number, as in s01_T2.
_AFTER_ID = (
    r"(?<=\d)[-_ .](?:(?:scan|rest)[-_ ]?(\d+)|((?:t|v|tp|time|fu)[-_]?\d{1,2}|ses[a-z]|"
    rf"base(?:line)?|bl|follow-?up\d?|fu|pre|post|(?:re)?test|"
    rf"(?:year|yr|month|week|day)[-_]?\d{{1,2}}|\d{{1,2}}(?:mo|months?|yrs?|years?))){_END}"
)
MARKER = re.compile("|".join([_BIDS, _SESSION, _RUN, _AFTER_ID]), re.IGNORECASE)


@lru_cache(maxsize=2**16)
def id_key(subject: str) -> str:
    """What two spellings of an id share: no `sub-`, leading zeros, letter case or punctuation."""
    text = unicodedata.normalize("NFKC", subject).casefold()
    parts = re.findall(r"[^\W\d_]+|\d+", text)
    if len(parts) > 1 and parts[0] in ("sub", "subj", "subject"):
        del parts[0]
    return "_".join(part.lstrip("0") or "0" for part in parts) or text


def label_key(label: str) -> str:
    """What spellings of a session or a run share: ses-02, visit2, V2 and 2 are one."""
    return re.sub(
        r"^((ses|sess|session|visit|wave|timepoint|time|tp|t|v|run)_)+(?=\d+$)|^ses_",
        "",
        id_key(label),
    )


def occasion_in(name: str) -> dict[str, str]:
    """The session, task, run and so on that a name states, under their BIDS keys."""
    found = {}
    for key, value, session, run, scan, visit in MARKER.findall(name):
        key = key.lower() or ("ses" if session or visit else "run")
        found[key] = value or session or run or scan or visit
    return found


def person_in(subject: str) -> str:
    """An id without its session or run: sub-01 for sub-01_ses-2, and s01 for s01_visit2."""
    person = MARKER.sub("", subject).strip("_-./ ")
    return person if person and person.casefold() not in ("sub", "subj", "subject") else subject


def person_digest(subject: str) -> str:
    """Stands for a person in a file that may go into git."""
    return hashlib.sha256(id_key(person_in(subject)).encode()).hexdigest()[:12]
