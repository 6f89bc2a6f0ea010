"""How the names of files and folders spell an atlas."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from asdcli.atlases.catalogue import BUILT_IN

OTHER_NAMES = {"cc200": ("cc-200", "craddock-200", "craddock"), "ho": ("harvard-oxford",)}
EDGE = r"(?<![^\W_])({})(?![^\W_])"  # a whole word, where underscores part words too
NAMED_ATLAS = re.compile(  # a BIDS entity, or an atlas that could be mistaken for a built-in one
    EDGE.format(
        r"(?:atlas-|seg-|rois_(?=ez|tt)|(?=schaefer|aal\d*(?![a-z])|cc400|dosenbach))([^\W_]+)"
    ),
    re.IGNORECASE,
)
BIDS_SUBJECT = re.compile(r"(?<![^\W_])sub-[^_/]+", re.IGNORECASE)


@cache
def _spellings(atlas: str) -> re.Pattern[str]:
    names = (atlas, *OTHER_NAMES.get(atlas, ()))
    choices = "|".join("[-_ ]?".join(map(re.escape, re.split("[-_]", name))) for name in names)
    return re.compile(EDGE.format(choices), re.IGNORECASE)


def atlas_in(path: Path, atlases: Sequence[str]) -> str | None:
    """The atlas that a relative path names, which may be none of `atlases`."""
    known = sorted({*atlases, *BUILT_IN}, key=lambda name: (-len(name), name))
    for part in (path.stem, *reversed(path.parent.parts)):
        for name in known:
            if _spellings(name).search(BIDS_SUBJECT.sub("", part) if "_" in part else part):
                return name
        if other := NAMED_ATLAS.search(part):
            return other[2]
    return None


def without_atlas(name: str, atlas: str | None) -> str:
    return (_spellings(atlas).sub("", name) if atlas else name).strip("_-. ")
