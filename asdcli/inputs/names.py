"""What a file's name says of whose scan it is."""

import re
import unicodedata
from collections.abc import Container
from pathlib import Path

from asdcli.atlases.spellings import BIDS_SUBJECT, EDGE, without_atlas

NOT_AN_ID = re.compile(
    EDGE.format(
        r"(?:ses|task|run|acq|space|desc|atlas|seg|feature|stat)-[^\W_]+|rois?|roisignals|"
        r"roicorrelation|fisherz|time-?series|series|relmat|matrix|atlas|func"
    ),
    re.IGNORECASE,
)


def id_key(subject: str) -> str:
    """What two spellings of an id share: no `sub-`, leading zeros, letter case or punctuation."""
    text = unicodedata.normalize("NFKC", subject).casefold()
    parts = re.findall(r"[^\W\d_]+|\d+", text)
    if len(parts) > 1 and parts[0] in ("sub", "subj", "subject"):
        del parts[0]
    return "_".join(part.lstrip("0") or "0" for part in parts) or text


def subject_in(path: Path, atlas: str | None) -> str:
    """The id in a file's name or, where that has none, in its folder's."""
    if bids := BIDS_SUBJECT.search(path.stem):
        return without_atlas(bids[0], atlas) or bids[0]
    parts = (path.stem, *reversed(path.parent.parts))
    return next(
        filter(None, (without_atlas(NOT_AN_ID.sub("", p), atlas) for p in parts)), path.stem
    )


def key_within(name: str, keys: Container[str]) -> str | None:
    """The longest known id inside a name, as 50003 is inside Pitt_0050003.

    It must take in the name's longest number, so that UM_1_0050279 is never subject 1.
    """
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name))
    digits = [sum(map(str.isdigit, word)) for word in words]
    found = {
        key: end - start
        for start in range(len(words))
        for end in range(start + 1, len(words) + 1)
        if max(digits[start:end]) == max(digits)
        and (key := id_key("_".join(words[start:end]))) in keys
    }
    longest = [key for key, length in found.items() if length == max(found.values())]
    return longest[0] if len(longest) == 1 else None
