"""Every edge of a recipe's views in one list, and the groups that they form."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.edges import edge_ends
from asdcli.connectivity.views import View


@dataclass(frozen=True, eq=False)
class Catalogue:
    edges: pd.DataFrame  # view, atlas, region_a, region_b
    starts: Array  # each view's first row
    groups: pd.DataFrame  # kind, atlas, a, b
    members: list[Array]  # each group's rows of `edges`

    @classmethod
    def of(cls, views: list[View], atlases: dict[str, Atlas]) -> "Catalogue":
        tables, networks = [], []
        names = np.unique(np.concatenate([atlases[view.atlas].networks for view in views]))
        for view in views:
            first, second = edge_ends(atlases[view.atlas].size)
            ends = {"region_a": first, "region_b": second}
            tables.append(pd.DataFrame({"view": view.name, "atlas": view.atlas, **ends}))
            network = np.searchsorted(names, atlases[view.atlas].networks)
            networks.append(np.sort([network[first], network[second]], axis=0))
        edges = pd.concat(tables, ignore_index=True)

        groups: dict[tuple[str, str, object, str], Array] = {}
        for atlas, rows in edges.groupby("atlas", sort=False).indices.items():
            first, second = (edges[end].to_numpy()[rows] for end in ("region_a", "region_b"))
            for region in range(atlases[atlas].size):
                groups["region", atlas, region, ""] = rows[(first == region) | (second == region)]
        pairs = pd.DataFrame(np.hstack(networks).T).groupby([0, 1]).indices
        for (a, b), rows in sorted(pairs.items()):
            groups["network_pair", "", names[a], names[b]] = rows
        starts = np.cumsum([0, *map(len, tables[:-1])])
        listed = pd.DataFrame(list(groups), columns=["kind", "atlas", "a", "b"])
        return cls(edges, starts, listed, list(groups.values()))

    def rows(self, columns: list[Array]) -> Array:
        """The rows of each view's given edges, side by side as a classifier gets them."""
        return np.concatenate([at + own for at, own in zip(self.starts, columns, strict=True)])

    def places(self, rows: Array) -> list[Array]:
        """For each group, where its members are among `rows`."""
        place_of = np.full(len(self.edges), -1)
        place_of[rows] = np.arange(len(rows))
        return [places[places >= 0] for places in (place_of[own] for own in self.members)]
