"""The folds' findings as two tables: their means, errors and stability."""

import numpy as np
import pandas as pd

from asdcli.arrays import Array
from asdcli.importance.catalogue import NO_REGION, Catalogue
from asdcli.importance.findings import Findings

SUMMARY = ["importance", "importance_se", "pattern", "sign_agreement"]
EDGE_COLUMNS = ["view", "atlas", "region_a", "region_b", *SUMMARY, "selected"]
GROUP_COLUMNS = ["kind", "atlas", "a", "b", "edges", *SUMMARY, "top_share"]
TOP = 10
DECIMALS = 9  # far below one swapped pair's share of an AUC, and far above rounding error


def edge_table(catalogue: Catalogue, folds: list[Findings], selects: bool) -> pd.DataFrame:
    """Without the edges of regions that every fold dropped. Measures are among the groups."""
    summary = _summary(np.array([f.edges for f in folds]), np.array([f.pattern for f in folds]))
    selected = np.mean([fold.used for fold in folds], axis=0) if selects else np.nan
    table = catalogue.edges.assign(**summary, selected=selected)
    return table[table["pattern"].notna() & (table["region_b"] != NO_REGION)].round(DECIMALS)


def group_table(catalogue: Catalogue, folds: list[Findings]) -> pd.DataFrame:
    drops = np.array([fold.groups for fold in folds]).round(DECIMALS)
    patterns = np.array([fold.pattern for fold in folds])
    means = np.transpose([_direction(patterns[:, rows]) for rows in catalogue.members])
    seen = ~np.isnan(patterns).all(axis=0)
    ranks = pd.DataFrame(drops.T).groupby(catalogue.groups["kind"]).rank("min", ascending=False)
    table = catalogue.groups.assign(
        edges=[seen[rows].sum() for rows in catalogue.members],
        **_summary(drops, means),
        top_share=((ranks <= TOP) & (drops.T > 0)).mean(axis=1),
    )
    return table[table["edges"] > 0].round(DECIMALS)


def _summary(drops: Array, patterns: Array) -> dict[str, Array | float]:
    """Both are folds by edges or groups."""
    pattern = _known_mean(patterns)
    agrees = np.where(np.isnan(patterns), np.nan, patterns * pattern > 0)
    error = drops.std(axis=0, ddof=1) / np.sqrt(len(drops)) if len(drops) > 1 else np.nan
    return dict(
        zip(SUMMARY, (drops.mean(axis=0), error, pattern, _known_mean(agrees)), strict=True)
    )


def _direction(patterns: Array) -> Array:
    """Each fold's mean over a group's edges, weighted by their squares.

    In a plain mean the slight drift of hundreds of edges outweighs the few that the model uses.
    """
    weights = np.square(patterns).T + np.finfo(float).tiny
    return _known_mean(weights * patterns.T) / _known_mean(weights)


def _known_mean(values: Array) -> Array:
    """Down each column. NaN where none is known."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0)
