"""How users, files and folders spell an atlas."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import DEFAULT_PAIR, NAMES, built_in, split_order

EDGE = r"(?<![^\W_])({})(?![^\W_])"  # a whole word, where underscores part words too
BIDS_SUBJECT = re.compile(r"(?<![^\W_])sub-[^_/]+", re.IGNORECASE)

# In these patterns, ~ stands for an optional separator.
ORDER = r"(?:~(?:1?7~(?:networks?|nets?|n)|(?:networks?|yeo|n|x)1?7))"
RELEASE = r"(?:~2018)?(?:v0143)?"
SCHAEFER = (
    rf"schaefer{RELEASE}(?:(?:_(?:space|res|den)-[^\W_]+)*_desc-)?{ORDER}?"
    rf"~p?(?:(?:10|[1-9])00(?:~(?:parcels?|rois?|p))?{ORDER}?|(?:10|[1-9])17)(?:~order)?"
    r"(?:~tian(?:~subcortex)?~(?:scale|s)?[1-4])?"
)
SPELLINGS = {
    "cc200": r"(?:cc|craddock)~200(?:roi)?|craddock(?!~\d00)",
    "cc400": r"(?:cc|craddock)~400(?:roi)?",
    "ho": r"ho(?:~mask~pad)?|harvard~oxford(?!~(?:cort|sub)(?:l|ical)?~maxprob)(?:11[012])?",
    "aal": r"aal(?:~116|1|~mask~pad|spm12)?",
    **{name: rf"4s~{name[2:]}(?:~parcels)?" for name in NAMES if name.startswith("4s")},
    "glasser": r"glasser(?:~360|~2016)?|hcp~mmp(?:1(?:\.0)?)?",
    "gordon": r"gordon(?:~333|~2014|~2016)?",
    "brainnetome": r"brainnetome(?:~246)?|bna?~(?:atlas~)?246",
    "conn": r"(?:(?<=atlas-)|(?<=seg-))conn|conn~132",  # by itself, it means connectivity
}
ENTITIES = ("atlas-", "seg-", "rois_")


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(EDGE.format(pattern.replace("~", "[-_ ]?")), re.IGNORECASE)


INITIALS = "".join(sorted({name[0] for name in NAMES}))  # for speed; every spelling starts with one
KNOWN = _compiled(f"(?=[{INITIALS}])(?:{'|'.join([SCHAEFER, *SPELLINGS.values()])})")
OTHER = _compiled(  # a BIDS entity, or an atlas that could be mistaken for one of the catalogue
    r"(?:atlas-|seg-|rois_(?=ez|tt)|(?=schaefer|aal\d+(?![a-z])|dosenbach|4s\d+56))([^\W_]+)"
)


@lru_cache(maxsize=1024)
def catalogue_name(text: str) -> str | None:
    """The catalogue's name for what a user typed, with Schaefer's order where that is stated.

    `4S256Parcels` gives `4s256`, and `Schaefer2018_400Parcels_17Networks` gives `schaefer400_17`.
    """
    text = re.sub("^(?:atlas-|seg-|rois_)", "", text.strip().lower())
    if split_order(text)[0] in NAMES:
        return text
    if not _compiled(SCHAEFER).fullmatch(text):
        return next((n for n, rule in SPELLINGS.items() if _compiled(rule).fullmatch(text)), None)
    text = re.sub(r"2018|v0143|_(?:space|res|den)-[^\W_]+", "", text)
    text = re.sub(r"(?<=schaefer)(\d+)17(?!\d|[-_ ]?n)", r"\g<1>00x17", text)  # early XCP-D's 417
    size = re.findall(r"(?:10|[1-9])00", text)[0]
    cortex, _, subcortex = text.replace(size, " ", 1).partition("tian")
    name = f"schaefer{size}" + (f"_tian{subcortex[-1]}" if subcortex else "")
    return "_".join([name, *re.findall("1?7", cortex)[:1]]) if name in NAMES else None


def listed_as(text: str) -> str | None:
    """The one of NAMES that a spelling stands for."""
    name = catalogue_name(text)
    return name and split_order(name)[0]


@lru_cache(maxsize=64)
def listing_of(atlas: Atlas) -> str | None:
    """The one of NAMES that an atlas is, unless a user gave that name to regions of their own."""
    name = listed_as(atlas.name)
    columns = ["label", "name"]
    return name if name and atlas.regions[columns].equals(built_in(name).regions[columns]) else None


def order_in(text: str) -> int | None:
    """Which of Schaefer's orders a name or a path states, 7 or 17. Its last word on that counts."""
    spelled = [catalogue_name(each) or "" for each in (*KNOWN.findall(text), text)]
    orders = [order for name in spelled if (order := split_order(name)[1])]
    loose = re.findall(r"(?<!\d)(1?7)[-_ ]?networks?|yeo[-_ ]?(1?7)(?!\d)", text, re.IGNORECASE)
    return next(iter(orders[::-1]), int("".join(loose[-1])) if loose else None)


@cache
def _own(atlas: str) -> re.Pattern[str]:
    return _compiled("~".join(map(re.escape, re.split("[-_~]", atlas))))


@lru_cache(maxsize=2**12)  # folders' names recur
def _atlas_in_part(part: str, atlases: tuple[str, ...]) -> str | None:
    words = BIDS_SUBJECT.sub("", part) if "_" in part else part
    own, wanted = _sorted_out(atlases)
    for name in own:
        if _own(name).search(words):
            return name
    found = []
    for match in KNOWN.finditer(words):
        name = listed_as(match[0]) or match[0]
        is_entity = words[: match.start()].lower().endswith(ENTITIES)
        found.append((not is_entity, name not in wanted, wanted.get(name, name)))
    if found and not min(found)[0]:
        return min(found)[2]
    other = OTHER.search(words)
    if found and not (other and other[0].lower().startswith(ENTITIES) and min(found)[1]):
        return min(found)[2]
    return other[2] if other else None


@cache
def _sorted_out(atlases: tuple[str, ...]) -> tuple[list[str], dict[str, str]]:
    """The user's own spellings, longest first, and the user's name for each of the catalogue's."""
    own = [name for name in atlases if name not in NAMES or name == "conn"]
    wanted = {listed_as(name) or name: name for name in (*DEFAULT_PAIR, *reversed(atlases))}
    return sorted(own, key=lambda name: (-len(name), name)), wanted


def atlas_in(path: Path, atlases: Sequence[str]) -> str | None:
    """The atlas that a relative path names: by its name in `atlases`, or else the catalogue's,
    or else as the path spells it."""
    for part in (path.stem, *path.parts[-2::-1]):
        if name := _atlas_in_part(part, tuple(atlases)):
            return name
    return None


def without_atlas(name: str, atlas: str | None) -> str:
    if atlas:
        listed = listed_as(atlas)
        if atlas not in NAMES:
            name = _own(atlas).sub("", name)
        if listed:
            name = KNOWN.sub(lambda match: "" if listed_as(match[0]) == listed else match[0], name)
            name = _own(atlas).sub("", name)
    return name.strip("_-. ")
