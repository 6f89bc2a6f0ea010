"""A recipe's `features`: which views of a cohort it takes."""

from itertools import product
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from asdcli.atlases.overlap import TARGETS
from asdcli.atlases.spellings import listing_of
from asdcli.cohort.table import Cohort
from asdcli.connectivity.views import Kind, View
from asdcli.errors import InputError
from asdcli.params import Name, Section

SHOWN_SUBJECTS = 10
KIND_NAMES = {
    "pearson": "Pearson's r",
    "fisher": "Fisher's Z",
    "fisher_scaled": "Fisher's Z times √(n − 3)",
    "partial": "Ledoit-Wolf partial correlation",
    "log": "the matrix logarithm of (R + I) / 2",
    "tangent": "Ledoit-Wolf correlation in tangent space",
}


class Features(Section):
    atlas: Name = "first"
    """The `first` of the cohort's atlases, `all` of them, or one by name."""
    kind: Annotated[
        tuple[Kind, ...],
        BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
        Field(min_length=1),
    ] = ("pearson",)
    """The measure of connectivity, or a list of several."""
    band_pass: bool | Literal["both"] = False
    """Filter the series to 0.01–0.1 Hz first. `both` gives the model filtered and unfiltered edges,
    where the cohort has series and their TRs."""
    remove_global: bool = False
    """Regress out the mean of the regional signals, which approximates global signal regression."""
    raw: bool = False
    """State that the scans are unfiltered and still have their global signal, so that `tolerate`
    need not imitate undoing either."""
    any_atlas: bool = False
    """Let the model also score scans in other atlases, which are mapped to its own."""
    other_forms: bool = False
    """Also compute each scan's edges after other preprocessing. The step `tolerate` turns this on
    by itself."""

    def views(self, cohort: Cohort) -> list[View]:
        known = list(cohort.atlases)
        atlases = {"first": known[:1], "all": known}.get(self.atlas, [self.atlas])
        if atlases[0] not in known:
            raise InputError(
                f"a recipe needs atlas {self.atlas}; the cohort has {', '.join(known)}"
            )
        choices = product(atlases, self.kind, self._filters(cohort))
        if self.any_atlas and (
            atlases[1:] or listing_of(cohort.atlases[atlases[0]]) not in TARGETS
        ):
            raise InputError(f"any_atlas needs one atlas to map to, of {', '.join(TARGETS)}")
        shared = {"remove_global": self.remove_global, "any_atlas": self.any_atlas, "raw": self.raw}
        return [View(atlas, kind, band, before=(), **shared) for atlas, kind, band in choices]

    def _filters(self, cohort: Cohort) -> list[bool]:
        if not self.band_pass:
            return [False]
        lacking = cohort.table["subject"][cohort.table["tr"].isna()].tolist()
        if not cohort.has_series or len(lacking) == len(cohort.table):
            if self.band_pass == "both":
                return [False]
            raise InputError("band_pass needs time series and a `tr` for every subject")
        if lacking:
            more = len(lacking) - SHOWN_SUBJECTS
            names = ", ".join(lacking[:SHOWN_SUBJECTS]) + f" and {more:,} more" * (more > 0)
            raise InputError(
                f"the band-pass needs a repetition time, which others have but not {names}. Give "
                "it in the table's `tr` column, in seconds, or list them under validate.exclude"
            )
        return [False, True] if self.band_pass == "both" else [True]

    def describe(self, cohort: Cohort) -> str:
        views = self.views(cohort)
        atlas = " and ".join(dict.fromkeys(view.atlas for view in views))
        filtering = {
            frozenset({True}): ", after a 0.01–0.1 Hz band-pass",
            frozenset({True, False}): ", with and without a 0.01–0.1 Hz band-pass",
        }.get(frozenset(view.band_pass for view in views), "")
        removal = ", with the mean regional signal regressed out" if self.remove_global else ""
        kinds = " and ".join(KIND_NAMES[kind] for kind in self.kind)
        return f"Connectivity in {atlas} was {kinds}{filtering}{removal}."
