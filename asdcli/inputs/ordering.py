"""Settling what a header or a width leaves open about the order of a scan's columns."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from asdcli.arrays import Array
from asdcli.atlases import patterns
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import region_table
from asdcli.atlases.spellings import listing_of, order_in
from asdcli.errors import InputError
from asdcli.inputs.regions import PASSED_OVER, Clue, Fit

DECISIVE = 0.08  # how much better one of Schaefer's orders must agree than the other
FROM_DPARSF = re.compile(r"roi(signals|correlation)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Columns:
    """Those of a grid that are an atlas's regions."""

    atlas: Atlas
    fit: Fit
    values: Array  # the whole grid's, upright
    is_matrix: bool

    @cached_property
    def kept(self) -> Array:
        chosen = self.fit.places != PASSED_OVER
        return self.values[chosen][:, chosen] if self.is_matrix else self.values[:, chosen]

    @property
    def given(self) -> Array:
        return self.fit.places[self.fit.places != PASSED_OVER]

    @cached_property
    def connectome(self) -> Array:
        if not self.is_matrix:
            return patterns.connectome(self.kept)
        between = np.nan_to_num(self.kept, posinf=0, neginf=0).clip(-1, 1)
        np.fill_diagonal(between, 0)
        return between + np.diag(between.any(axis=0))

    @property
    def readings(self) -> dict[int, Array]:
        """The columns' places in each of Schaefer's orders. Other atlases have only the first."""
        from_17 = _from_17(self.atlas)
        if from_17 is None or self.fit.clue is Clue.LABELS:
            return {7: self.given}
        return {7: self.given, 17: from_17[self.given]}

    @cached_property
    def agreements(self) -> dict[int, float]:
        template, readings = patterns.expected(self.atlas), self.readings
        found = patterns.agreements(self.connectome, template, list(readings.values()))
        return dict(zip(readings, found.tolist(), strict=True))

    @property
    def agrees(self) -> bool:
        """Whether the connectivity is laid out as this atlas's regions are."""
        if self.fit.clue is Clue.ONE_SHORT:
            template, places = patterns.expected(self.atlas), self._without(self._missing[0])
            return patterns.agreements(self.connectome, template, [places])[0] >= patterns.AGREES
        return max(self.agreements.values()) >= patterns.AGREES

    def is_plausible(self, file: str) -> bool:
        """A few of DPARSF's atlases together have widths that other files could have."""
        is_doubtful = self.fit.clue is Clue.PART_OF_DPARSF
        return not is_doubtful or bool(FROM_DPARSF.search(file)) or self.agrees

    def places(self, path: Path) -> Array:
        """Each kept column's place among the atlas's regions, or InputError if none can tell."""
        if self.fit.clue is Clue.ONE_SHORT and listing_of(self.atlas):
            return self._realigned()
        if len(readings := self.readings) == 1:
            return self.given
        stated = map(order_in, (path.name, self.atlas.name, str(path.parent)))
        order = self.fit.order or next(filter(None, stated), None) or self.evident_order
        if order is None:
            name = listing_of(self.atlas)
            raise InputError(
                "Schaefer's regions come in a 7-network and a 17-network order, and neither its "
                f"name, its labels nor its connectivity tell which it has. Say {name}_7 or "
                f"{name}_17, after --atlas or under data.atlases in params.yaml"
            )
        return readings[order]

    @property
    def evident_order(self) -> int | None:
        worse, better = sorted(self.agreements.values())
        if better < patterns.AGREES or better - worse < DECISIVE:
            return None
        return max(self.agreements, key=self.agreements.__getitem__)

    @cached_property
    def _missing(self) -> list[int]:
        (usual,) = np.setdiff1d(np.arange(self.atlas.size), self.given)
        in_order = np.argsort(self.given)
        return patterns.missing_from_ho(self.connectome[np.ix_(in_order, in_order)], int(usual))

    def _realigned(self) -> Array:
        if len(self._missing) > 1:
            first, second = self.atlas.names[self._missing[:2]]
            raise InputError(
                "its 110 columns lack one of Harvard-Oxford's 111 regions, and its connectivity "
                f"suggests that it is {first} or {second}, while we can only assume 3455. "
                "Write each column's label in a header line"
            )
        return self._without(self._missing[0])

    def _without(self, missing: int) -> Array:
        return np.delete(np.arange(self.atlas.size), missing)[self.given.argsort().argsort()]


@lru_cache(maxsize=32)
def _from_17(atlas: Atlas) -> Array | None:
    """The place of each region of the 17-network order."""
    listed = listing_of(atlas)
    if listed is None or "label_17" not in region_table(listed):
        return None
    return np.argsort(region_table(listed)["label_17"].to_numpy())
