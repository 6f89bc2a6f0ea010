"""What the models use: the explain stage's tables, with names, most important first."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from asdcli.atlases.atlas import UNKNOWN, Atlas

EDGE = ["model", "atlas", "region_a", "region_b"]
TOP = 10
NO_NETWORK = "no network"


@dataclass(frozen=True, eq=False)
class Usage:
    edges: pd.DataFrame  # a row per EDGE, with name_a, name_b, network_a and network_b
    regions: pd.DataFrame  # both with a `name`
    network_pairs: pd.DataFrame
    measures: pd.DataFrame
    views: pd.DataFrame  # whole atlases and tables, in models that have a table

    @classmethod
    def of(cls, edges: pd.DataFrame, groups: pd.DataFrame, atlases: dict[str, Atlas]) -> Usage:
        edges, groups = _merge_views(edges), _by_importance(groups)
        for end in "ab":
            rows = edges[f"region_{end}"]
            edges[f"name_{end}"] = _look_up(atlases, "names", edges["atlas"], rows)
            edges[f"network_{end}"] = _look_up(atlases, "networks", edges["atlas"], rows)
        regions = groups[groups["kind"] == "region"]
        names = _look_up(atlases, "names", regions["atlas"], regions["a"].astype(int))
        if regions["atlas"].nunique() > 1:
            names += ", " + regions["atlas"]
        pairs = groups[groups["kind"] == "network_pair"]
        if {*pairs["a"], *pairs["b"]} == {UNKNOWN}:
            pairs = pairs[:0]
        ends = pairs[["a", "b"]].replace(UNKNOWN, NO_NETWORK)
        pairs = pairs.assign(name=ends["a"] + " – " + ends["b"])
        measures, views = (
            groups[groups["kind"] == kind].assign(name=groups["a"]) for kind in ("measure", "view")
        )
        if measures["atlas"].nunique() > 1:
            measures["name"] += ", " + measures["atlas"]
        return cls(_by_importance(edges), regions.assign(name=names), pairs, measures, views)

    def agreement(self, models: list[str]) -> pd.DataFrame:
        """Correlations between models' importances, over the regions that both see."""
        regions = self.regions[self.regions["model"].isin(models)]
        wide = regions.pivot(index=["atlas", "a"], columns="model", values="importance")
        return wide[models].corr()

    def selection(self) -> pd.DataFrame:
        """How many edges RFE kept, and how steadily."""
        kept = self.edges[self.edges["selected"] > 0]
        shares = kept["selected"]
        counts = {
            "per_fold": shares,
            "in_any_fold": shares > 0,
            "in_most_folds": shares > 0.5,
            "in_every_fold": shares > 1 - 1e-6,
        }
        totals = pd.DataFrame(counts).groupby(kept["model"], sort=False).sum()
        return totals.round().astype(int).reset_index()

    def recovery(self, planted: pd.DataFrame) -> pd.DataFrame:
        """Per model, the shares of leading groups, and of planted edges, that it gets right.

        A group is right where it holds planted edges and its pattern has their sign.
        """
        found = []
        for model, edges in self.edges.merge(planted, on=EDGE[1:]).groupby("model", sort=False):
            rows = list(edges.itertuples())
            touched = {(e.atlas, end, e.sign) for e in rows for end in (e.region_a, e.region_b)}
            joined = {(frozenset((e.network_a, e.network_b)), e.sign) for e in rows}
            regions = self.regions[self.regions["model"] == model][:TOP].itertuples()
            pairs = self.network_pairs[self.network_pairs["model"] == model][: len(joined)]
            right = (
                [(r.atlas, int(r.a), np.sign(r.pattern)) in touched for r in regions],
                [(frozenset((p.a, p.b)), np.sign(p.pattern)) in joined for p in pairs.itertuples()],
                np.sign(edges["pattern"]) == edges["sign"],
            )
            found.append((model, *map(np.mean, right)))
        return pd.DataFrame(found, columns=["model", "regions", "network_pairs", "edge_signs"])


def _merge_views(edges: pd.DataFrame) -> pd.DataFrame:
    """One row for an edge that a model sees in several views of an atlas."""
    views = edges.groupby(EDGE, sort=False)
    # Views' errors are taken to move together, which can only overstate their sum's.
    totals = views[["importance", "importance_se"]].sum(min_count=1)
    means = views[["pattern", "sign_agreement", "selected"]].mean()
    return totals.join(means).astype(float).reset_index()


def _by_importance(table: pd.DataFrame) -> pd.DataFrame:
    """Keep the models' order. Rows without an importance go by the strength of their pattern."""
    importance, pattern = (table[name].to_numpy(float) for name in ("importance", "pattern"))
    return table.iloc[np.lexsort((-np.abs(pattern), -importance, pd.factorize(table["model"])[0]))]


def _look_up(atlases: dict[str, Atlas], what: str, atlas: pd.Series, rows: pd.Series) -> pd.Series:
    found = pd.Series("", rows.index, object)
    for name, own in rows.groupby(atlas):
        found[own.index] = getattr(atlases[name], what)[own]
    return found
