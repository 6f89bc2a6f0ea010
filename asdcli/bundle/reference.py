"""What a model's training scans looked like in one atlas, to hold a new scan against."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from asdcli.arrays import Array
from asdcli.bundle.traits import traits
from asdcli.cohort.scans import Scan, ScanStore
from asdcli.connectivity.views import View, edges
from asdcli.steps.base import known_mean

SAMPLE = 200  # scans; more would hardly move the mean
OTHER_SITES = ""  # those that the model doesn't adjust for

Traits = dict[str, dict[str, list[float | None]]]  # by site and trait, a value for each scan


@dataclass(frozen=True, eq=False)
class Reference:
    view: View
    mean: Array  # NaN for edges that most scans lack
    low_similarity: float  # the 5th percentile of a scan's similarity to the others' mean
    short_length: int | None  # the 5th percentile of time points; None for matrices
    traits: Traits = field(default_factory=dict)  # of preprocessing, for a model that minds it

    @classmethod
    def of(cls, store: ScanStore, table: pd.DataFrame, with_traits: bool) -> "Reference":
        """From evenly spaced rows of a table that has `scan`, `tr` and `site`."""
        view = View(store.atlas, "pearson", remove_global=True)
        table = table.iloc[np.linspace(0, len(table) - 1, min(len(table), SAMPLE)).astype(int)]
        scans = [store[position] for position in table["scan"]]
        rows = np.array([edges(scan, view) for scan in scans])
        mean = np.where(np.isnan(rows).mean(axis=0) > 0.5, np.nan, known_mean(rows))
        alike = [similarity(row, mean * len(rows) - row) for row in rows]
        lengths = [scan.time_points for scan in scans if scan.time_points]
        short = int(np.percentile(lengths, 5)) if lengths else None
        low = round(float(np.percentile(alike, 5)), 4)
        marks = _traits(scans, table) if with_traits else {}
        return cls(view, mean.astype(np.float32), low, short, marks)


def _traits(scans: list[Scan], table: pd.DataFrame) -> Traits:
    """Rounded and sorted, so that no value can be traced to a subject."""
    found = pd.DataFrame(map(traits, scans, table["tr"]), table["site"].to_numpy()).round(2)
    found = found.sort_values(list(found)).astype(object)
    by_site = found.where(found.notna(), None).groupby(level=0)
    return {str(site): own.to_dict("list") for site, own in by_site}


def similarity(first: Array, second: Array) -> float:
    """Pearson's r over the edges that both have, and 0 where that is undefined."""
    known = ~np.isnan(first + second)
    if not known.any():
        return 0.0
    first, second = (values[known].astype(np.float64) for values in (first, second))
    first -= first.mean()
    second -= second.mean()
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) or 1))
