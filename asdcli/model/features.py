"""A recipe's `features`: which views of a cohort it takes."""

from collections import defaultdict
from dataclasses import replace
from itertools import product
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from asdcli._util.prose import listing
from asdcli.atlases.overlap import TARGETS
from asdcli.atlases.spellings import listing_of
from asdcli.cohort.schema import some
from asdcli.cohort.table import Cohort
from asdcli.connectivity.views import Kind, View
from asdcli.errors import InputError
from asdcli.params import Name, Section

FILTERINGS = (
    ({True, False}, ", with and without a 0.01–0.1 Hz band-pass"),
    ({True}, ", after a 0.01–0.1 Hz band-pass"),
    ({False}, ""),
)
KIND_NAMES = {
    "pearson": "Pearson's r",
    "fisher": "Fisher's Z",
    "fisher_scaled": "Fisher's Z times √(n − 3)",
    "partial": "Ledoit-Wolf partial correlation",
    "log": "the matrix logarithm of the correlation matrix, shrunk halfway to the identity",
    "tangent": "Ledoit-Wolf correlation in tangent space",
}


class Features(Section):
    atlas: Name | tuple[Name, ...] = "first"
    """The `first` of the cohort's atlases, `all` of them, one by name, or a list of names."""
    measures: Name | tuple[Name, ...] = ()
    """The tables of `data.measures` that the model gets too: `all`, one by name, or a list. They
    go through `harmonize` and `motion` if the recipe has those steps, and then `standardize`."""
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
        atlases = _chosen("atlas", self.atlas, list(cohort.atlases))
        tables = _chosen("table", self.measures, list(cohort.measures))
        if self.any_atlas and (
            len(atlases) != 1 or listing_of(cohort.atlases[atlases[0]]) not in TARGETS
        ):
            raise InputError(f"any_atlas needs one atlas to map to, of {', '.join(TARGETS)}")
        if not atlases + tables:
            raise InputError("a recipe takes no atlas, and data.measures names no table")
        shared = {"remove_global": self.remove_global, "any_atlas": self.any_atlas, "raw": self.raw}
        of_scans = [
            View(atlas, kind, band, before=(), **shared)
            for atlas in atlases
            for kind, band in product(self.kind, self._filters(cohort, atlas))
        ]
        views = of_scans + [View(name, "measures") for name in tables]
        return [replace(view, lacked=view.atlas in cohort.lacking) for view in views]

    def _filters(self, cohort: Cohort, atlas: str) -> list[bool]:
        if not self.band_pass:
            return [False]
        table = cohort.table[cohort.has(atlas)]
        lacking = table["subject"][table["tr"].isna()].tolist()
        if atlas in cohort.matrix_atlases or len(lacking) == len(table):
            if self.band_pass == "both":
                return [False]
            raise InputError("band_pass needs time series and a `tr` for every subject")
        if lacking:
            raise InputError(
                f"the band-pass needs a repetition time, which others have but not {some(lacking)}"
                ". Give it in the table's `tr` column, in seconds, or list them in validate.exclude"
            )
        return [False, True] if self.band_pass == "both" else [True]

    def describe(self, cohort: Cohort) -> str:
        views = self.views(cohort)
        filters: dict[str, set[bool]] = defaultdict(set)
        for view in (view for view in views if not view.is_table):
            filters[view.atlas].add(view.band_pass)
        removal = ", with the mean regional signal regressed out" if self.remove_global else ""
        kinds = " and ".join(KIND_NAMES[kind] for kind in self.kind)
        sentences = [
            f"Connectivity in {listing(atlases)} was {kinds}{filtering}{removal}."
            for bands, filtering in FILTERINGS
            if (atlases := [atlas for atlas, own in filters.items() if own == bands])
        ]
        sentences += [
            f"The table {view.atlas} gave {cohort.width(view.atlas):,} measures."
            for view in views
            if view.is_table
        ]
        return " ".join(sentences)


def listed(given: str | tuple[str, ...]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else given


def _chosen(kind: str, given: str | tuple[str, ...], known: list[str]) -> list[str]:
    groups = ({"first": known[:1], "all": known}.get(name, [name]) for name in listed(given))
    names = list(dict.fromkeys(name for group in groups for name in group))
    for name in set(names) - set(known):
        raise InputError(
            f"a recipe needs {kind} {name}; the cohort has {', '.join(known) or 'none'}"
        )
    return names
