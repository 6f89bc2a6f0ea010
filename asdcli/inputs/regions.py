"""Which of an atlas's regions each column of a grid is, going by its labels or its width."""

from collections import Counter
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

import numpy as np

from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import NAMES, built_in, region_table
from asdcli.atlases.spellings import listed_as, listing_of, order_in
from asdcli.inputs.formats.base import Grid
from asdcli.inputs.labels import BACKGROUND, Header, by_atlas_file, is_counter, plain_labels

OFTEN_ABSENT = {"ho": "3455"}  # two unnamed voxels, which most pipelines leave out
LEAST_LABELLED = 0.5  # of an atlas's regions, for a header to count as that atlas's
PASSED_OVER = -1

# DPARSF's default list: AAL, Harvard-Oxford, CC200, Zalesky's 980, Dosenbach's 160 and then, as
# releases added them, the global signal, Power's 264, Schaefer's 400 and Tian's 54.
DPARSF_STARTS = {"aal": 0, "ho": 116, "cc200": 228, "schaefer400": 1833}
DPARSF_WIDTHS = (1568, 1569, 1833, 2233, 2287)
DPARSF_SHORTENED = (228, 428, 1408)
# Its Harvard-Oxford has the cortex first, left before right, then the brain stem's two halves.
DPARSF_HO = (
    *(100 * area + side for area in range(1, 49) for side in (2, 1)),
    *(0, 0, 10, 49, 11, 50, 12, 51, 13, 52, 17, 53, 18, 54, 26, 58),
)
HALFPIPE_WIDTH = 434  # Schaefer's 400, then 34 subcortical and cerebellar regions


class Clue(Enum):
    LABELS = auto()  # that are this atlas's alone
    NUMBERS = auto()  # that count its regions, as they would another atlas's
    WIDTH = auto()
    ONE_SHORT = auto()  # a width that lacks one region, taken to be the one OFTEN_ABSENT
    PART_OF_DPARSF = auto()  # a width that some of DPARSF's atlases have together


@dataclass(frozen=True, eq=False)
class Fit:
    places: Array  # each column's among the atlas's regions, or PASSED_OVER
    clue: Clue
    order: int | None = None  # Schaefer's, where the header or the layout states it

    @property
    def regions(self) -> int:
        return int((self.places != PASSED_OVER).sum())


def fit_of(atlas: Atlas, grid: Grid) -> Fit | None:
    """None if an upright grid's columns can't be this atlas's regions."""
    if grid.columns is None:
        return fit_by_width(atlas, grid.values.shape[1])
    return _fit_header(atlas, tuple(grid.columns))


@lru_cache(maxsize=256)
def _fit_header(atlas: Atlas, header: Header) -> Fit | None:
    if fit := fit_by_label(atlas, header):
        return None if _is_anothers(atlas, header, fit) else fit
    if is_counter(header, in_any_order=True):
        ranks = np.argsort(np.argsort([float(label) for label in plain_labels(header)]))
        fit = fit_by_width(atlas, len(header))
        return fit and replace(fit, places=fit.places[ranks])
    return _fit_one_file(atlas, header)


@lru_cache(maxsize=256)
def fit_by_label(atlas: Atlas, header: Header) -> Fit | None:
    labels, known = plain_labels(header), _lookup(atlas)
    places = [known.get(label) for label in labels]
    if None in places or len(set(places)) < len(places):
        return None
    are_numbers = all(label.isdigit() or label in BACKGROUND for label in labels)
    is_numbered = are_numbers and is_counter(tuple(atlas.labels))
    fit = Fit(np.array(places), Clue.NUMBERS if is_numbered else Clue.LABELS)
    if fit.regions < atlas.size and is_counter(header, in_any_order=True):
        return None
    return fit if fit.regions >= LEAST_LABELLED * atlas.size else None


def _is_anothers(atlas: Atlas, header: Header, fit: Fit) -> bool:
    """Schaefer's 100 names are nearly all among his 200, and all among 4S's, for other regions."""
    if atlas.size - fit.regions <= 1 or not listing_of(atlas):
        return False
    smaller = [other for other in map(built_in, NAMES) if fit.regions <= other.size < atlas.size]
    return any(fit_by_label(other, header) for other in smaller)


def _fit_one_file(atlas: Atlas, header: Header) -> Fit | None:
    """The columns from one of CONN's atlas files. Tissues, seeds and other atlases are left."""
    fits = []
    for file, labels in by_atlas_file(header).items():
        said, listed = listed_as(file), listed_as(atlas.name)
        is_named = file.casefold() == atlas.name.casefold() or (said and said == listed)
        fit = _fit_header(atlas, tuple(labels.values()))
        if fit and (is_named or not (said and listed)):
            places = np.full(len(header), PASSED_OVER)
            places[list(labels)] = fit.places
            # A file's name alone leaves Schaefer's order open.
            is_told = is_named and not (listed or "").startswith("schaefer")
            found = Fit(places, Clue.LABELS if is_told else fit.clue, order_in(file))
            if is_named:
                return found
            fits.append(found)
    return fits[0] if len(fits) == 1 else None


@lru_cache(maxsize=64)
def _lookup(atlas: Atlas) -> dict[str, int]:
    """Places by label, and by any name that only one region has."""
    columns = [atlas.regions["name"].tolist(), atlas.names.tolist()]
    named = [(name, at) for names in columns for at, name in enumerate(plain_labels(tuple(names)))]
    if listed := listing_of(atlas):
        aliases = region_table(listed).reindex(columns=["aliases"])["aliases"].dropna()
        named += [(name, at) for at, text in aliases.items() for name in text.lower().split("|")]
    counts = Counter(name for name, _ in set(named))
    unique = {name: at for name, at in named if counts[name] == 1}
    labels = {label: at for at, label in enumerate(plain_labels(tuple(atlas.labels)))}
    return dict.fromkeys(BACKGROUND, PASSED_OVER) | unique | labels


def has_width(atlas: Atlas, width: int) -> bool:
    """Whether this atlas by itself could have that many columns."""
    return width == atlas.size or (width == atlas.size - 1 and _often_absent(atlas) is not None)


def _often_absent(atlas: Atlas) -> int | None:
    return _lookup(atlas).get(OFTEN_ABSENT.get(listed_as(atlas.name) or "", "no label"))


@lru_cache(maxsize=256)
def fit_by_width(atlas: Atlas, width: int) -> Fit | None:
    own = np.arange(atlas.size)
    if width == atlas.size:
        return Fit(own, Clue.WIDTH)
    if has_width(atlas, width):
        return Fit(own[own != _often_absent(atlas)], Clue.ONE_SHORT)
    listed = listing_of(atlas) or ""
    if listed == "schaefer400" and width == HALFPIPE_WIDTH:
        return Fit(_within(width, own, 0), Clue.WIDTH)
    if listed == "ho":
        own = np.array([_lookup(atlas)[str(label)] for label in DPARSF_HO])
        if width == len(own):
            return Fit(own, Clue.PART_OF_DPARSF)
    start = DPARSF_STARTS.get(listed, width)
    if width not in (*DPARSF_WIDTHS, *DPARSF_SHORTENED) or start + len(own) > width:
        return None
    clue = Clue.WIDTH if width in DPARSF_WIDTHS else Clue.PART_OF_DPARSF
    return Fit(_within(width, own, start), clue, order=7)


def _within(width: int, places: Array, start: int) -> Array:
    return np.pad(places, (start, width - start - len(places)), constant_values=PASSED_OVER)
