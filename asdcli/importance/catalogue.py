"""Every edge of a recipe's views in one list, and the groups that they form."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.edges import edge_ends
from asdcli.connectivity.views import View

NO_REGION = np.array(-1)


@dataclass(frozen=True, eq=False)
class Catalogue:
    edges: pd.DataFrame  # view, atlas, region_a, region_b
    starts: Array  # each view's first row
    groups: pd.DataFrame  # kind, atlas, a, b
    members: list[Array]  # each group's rows of `edges`

    @classmethod
    def of(
        cls, views: list[View], atlases: dict[str, Atlas], measures: dict[str, list[str]]
    ) -> Catalogue:
        """A table's measures come last, each as an edge with no second region, and as a group."""
        tables, networks = [], [np.empty((2, 0), int)]
        of_scans = [view for view in views if not view.is_table]
        names = np.unique([name for view in of_scans for name in atlases[view.atlas].networks])
        for view in views:
            if view.is_table:
                first, second = np.arange(len(measures[view.atlas])), NO_REGION
            else:
                first, second = edge_ends(atlases[view.atlas].size)
                network = np.searchsorted(names, atlases[view.atlas].networks)
                networks.append(np.sort([network[first], network[second]], axis=0))
            ends = {"region_a": first, "region_b": second}
            tables.append(pd.DataFrame({"view": view.name, "atlas": view.atlas, **ends}))
        edges = pd.concat(tables, ignore_index=True)

        groups: dict[tuple[str, str, object, str], Array] = {}
        sources = edges.groupby("atlas", sort=False).indices
        for atlas, rows in sources.items():
            if atlas in measures:
                own = zip(measures[atlas], rows[:, None], strict=True)
                groups |= {("measure", atlas, measure, ""): row for measure, row in own}
                continue
            first, second = (edges[end].to_numpy()[rows] for end in ("region_a", "region_b"))
            for region in range(atlases[atlas].size):
                groups["region", atlas, region, ""] = rows[(first == region) | (second == region)]
        pairs = pd.DataFrame(np.hstack(networks).T).groupby([0, 1]).indices
        for (a, b), rows in sorted(pairs.items()):
            groups["network_pair", "", names[a], names[b]] = rows
        if len(of_scans) < len(views) > 1:
            groups |= {("view", source, source, ""): rows for source, rows in sources.items()}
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
