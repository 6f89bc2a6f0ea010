"""Whether a scan is enough like a model's training scans for its score to mean anything."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.edges import to_edges, to_matrices
from asdcli.bundle.contents import Bundle
from asdcli.bundle.reference import Reference, similarity
from asdcli.bundle.traits import components
from asdcli.cohort.scans import Scan
from asdcli.connectivity.views import edges
from asdcli.errors import InputError

FEWEST_TIME_POINTS = 70
FEWEST_SECONDS = 100
FEWEST_COMPONENTS = 20  # of a matrix; as many as those seconds have after a narrow band-pass
MOST_EMPTY, NOTABLY_EMPTY = 0.1, 0.02  # shares of the regions
# Shares of the similarity that 95% of the training scans exceed.
UNLIKE, UNUSUAL = 0.5, 0.75
NO_PATTERN = 0.1  # training scans that are less alike than this give nothing to compare with
BETTER_BY = 0.01  # another order of the regions must gain this much similarity
LONGEST_SHIFT = 16  # columns; Harvard-Oxford has 15 subcortical ones, which may come first or last


class TooLittle(InputError):
    """A scan is too short, or covers too little of the brain."""


@dataclass(frozen=True, eq=False)
class Checker:
    atlas: Atlas
    reference: Reference
    shortest_tr: float  # in training; NaN if unknown

    def check(self, scan: Scan, tr: float) -> list[str]:
        """Return warnings, or raise InputError where a score would mean nothing."""
        return [*self._length(scan, tr), *self._coverage(scan), *self._pattern(scan)]

    def _length(self, scan: Scan, tr: float) -> Iterator[str]:
        if (length := scan.time_points) is None:
            needed = min(FEWEST_COMPONENTS, self.atlas.size // 5)
            if (found := components(scan.values)) < needed:
                raise TooLittle(
                    f"too short: its correlation matrix has only {found} components, as from a "
                    f"scan of very few time points, and the model needs {needed}"
                )
            yield "a correlation matrix doesn't show whether its scan was long enough"
            return
        if length < (fewest := self.fewest):
            raise TooLittle(f"too short: {length} time points, and the model needs {fewest}")
        if scan.seconds(tr) < (seconds := np.fmin(FEWEST_SECONDS, fewest * self.shortest_tr)):
            raise TooLittle(
                f"too short: its {length} time points last {scan.seconds(tr):.0f} s, and "
                f"the model needs {seconds:.0f} s"
            )

    def _coverage(self, scan: Scan) -> Iterator[str]:
        empty, regions = int(scan.empty[self.expected].sum()), int(self.expected.sum())
        counted = f"{empty} of {regions} {self.atlas.name} regions have no signal"
        if empty > MOST_EMPTY * regions:
            raise TooLittle(f"too many empty regions: {counted}; the limit is {MOST_EMPTY:.0%}")
        if empty > NOTABLY_EMPTY * regions:
            yield f"{counted}; their connections count as average"

    def _pattern(self, scan: Scan) -> Iterator[str]:
        if (usual := self.reference.low_similarity) < NO_PATTERN:
            return
        own = edges(scan, self.reference.view)
        alike = similarity(own, self.reference.mean)
        others = self.mirrored | (self._shifted if alike < usual else {})
        fits = {order: similarity(own, mean) for order, mean in others.items()}
        best = max(fits, key=fits.__getitem__, default="")
        if best and fits[best] > max(alike + BETTER_BY, UNLIKE * usual):
            raise InputError(
                f"its {self.atlas.name} regions seem to be {best}: it matches the training scans "
                f"at r = {fits[best]:.2f} that way, and at {alike:z.2f} as it is"
            )
        found = (
            f"its {self.atlas.name} connectivity matches the training scans' mean at r = "
            f"{alike:z.2f}, and 95% of those reach {usual:.2f}"
        )
        if alike < UNLIKE * usual:
            raise InputError(
                f"it looks like no brain that the model was trained on: {found}. It may be noise, "
                "another atlas, or regions in another order"
            )
        if alike < UNUSUAL * usual:
            yield f"an unusual scan: {found}"

    @property
    def fewest(self) -> int:
        """Time points."""
        return min(FEWEST_TIME_POINTS, self.reference.short_length or FEWEST_TIME_POINTS)

    @cached_property
    def _matrix(self) -> Array:
        return to_matrices(self.reference.mean, np.nan)

    @cached_property
    def expected(self) -> Array:
        """The regions that most training scans had."""
        return ~np.asarray(np.isnan(self._matrix).all(axis=0))

    @cached_property
    def mirrored(self) -> dict[str, Array]:
        orders = {
            "swapped left for right": mirror_order(self.atlas),
            "swapped left for right, as whole lists": sides_swapped(self.atlas),
        }
        return {name: self._in_order(order) for name, order in orders.items() if order is not None}

    @cached_property
    def _shifted(self) -> dict[str, Array]:
        places = np.arange(self.atlas.size)
        return {
            f"shifted {shift} to the {side}": self._in_order(np.roll(places, sign * shift))
            for shift in range(1, min(LONGEST_SHIFT, self.atlas.size // 2) + 1)
            for side, sign in (("right", 1), ("left", -1))
        }

    def _in_order(self, order: Array) -> Array:
        return to_edges(self._matrix[np.ix_(order, order)])


def checker(bundle: Bundle, atlas: Atlas, reference: Reference) -> Checker:
    return Checker(atlas, reference, bundle.data.ranges.get("tr", [np.nan])[0])


def checkers(bundle: Bundle) -> dict[str, Checker]:
    return {name: checker(bundle, a, bundle.references[name]) for name, a in bundle.atlases.items()}


def sides_swapped(atlas: Atlas) -> Array | None:
    """The order of a file that lists the other hemisphere first, if they match in size."""
    sides = atlas.regions["hemisphere"].to_numpy()
    left, right, order = (
        *(np.flatnonzero(sides == s) for s in ("left", "right")),
        np.arange(atlas.size),
    )
    if not len(left) or len(left) != len(right):
        return None
    order[left], order[right] = right, left
    return order


def mirror_order(atlas: Atlas) -> Array | None:
    """The region nearest to each one's mirror image, if the atlas has their centres."""
    centres = atlas.regions[["x", "y", "z"]].to_numpy(float)
    if np.isnan(centres).any():
        return None
    return np.square(centres[:, None] * [-1, 1, 1] - centres).sum(axis=2).argmin(axis=1)
