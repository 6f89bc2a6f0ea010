"""What a model's training scans looked like in one atlas, to hold a new scan against."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from asdcli._util.files import read_state, write_state
from asdcli.arrays import Array, State
from asdcli.bundle.traits import TRAITS, traits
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
    def of(
        cls, store: ScanStore, table: pd.DataFrame, with_traits: bool, kept: Path | None = None
    ) -> Reference:
        """From evenly spaced rows of a table that has `scan`, `tr` and `site`.

        `kept` is a file for the work, which is the same for every recipe.
        """
        view = View(store.atlas, "pearson", remove_global=True)
        table = table.iloc[np.linspace(0, len(table) - 1, min(len(table), SAMPLE)).astype(int)]
        if kept and kept.exists():
            found = read_state(kept)
        else:
            with threadpool_limits(1):
                found = _survey([store[position] for position in table["scan"]], table["tr"], view)
            if kept:
                write_state(kept, found)
        marks = (
            _by_site(pd.DataFrame(found["traits"], table["site"], TRAITS)) if with_traits else {}
        )
        return cls(view, found["mean"], float(found["low"]), int(found["short"]) or None, marks)


def _survey(scans: list[Scan], trs: pd.Series, view: View) -> State:
    rows = np.array([edges(scan, view) for scan in scans])
    mean = np.where(np.isnan(rows).mean(axis=0) > 0.5, np.nan, known_mean(rows))
    alike = [similarity(row, mean * len(rows) - row) for row in rows]
    lengths = [scan.time_points for scan in scans if scan.time_points]
    return {
        "mean": mean.astype(np.float32),
        "low": np.array(round(float(np.percentile(alike, 5)), 4)),
        "short": np.array(int(np.percentile(lengths or [0], 5))),
        "traits": pd.DataFrame(map(traits, scans, trs, strict=True))[list(TRAITS)].to_numpy(),
    }


def _by_site(found: pd.DataFrame) -> Traits:
    """Rounded and sorted, so that no value can be traced to a subject."""
    found = found.round(2).sort_values(list(found)).astype(object)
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
