from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from asdcli.arrays import Array, State
from asdcli.atlases.edges import edge_ends, regions_behind, to_matrices
from asdcli.errors import InputError
from asdcli.steps.base import Step, Training


class DropRegions(Step):
    """Drop the regions with these labels, then those most often empty in training."""

    labels: tuple[str, ...] = ()
    """The labels of regions to drop."""
    emptiest: Annotated[int, Field(ge=0)] = 0
    """How many more to drop, among those that most often have no signal in training."""

    takes_missing = comes_first = True

    def fit(self, edges: Array, training: Training) -> State:
        regions = regions_behind(edges.shape[1])
        times_missing = to_matrices(np.isnan(edges).sum(axis=0), len(edges)).min(axis=1)
        labels = training.atlas.labels if training.atlas else [""] * regions
        if strangers := set(self.labels) - set(labels):
            raise InputError(f"drop_regions: the atlas has no label {', '.join(sorted(strangers))}")
        named = np.isin(labels, self.labels)
        order = np.argsort(-times_missing, kind="stable")
        kept = order[~named[order]][self.emptiest :]
        if len(kept) < 2:
            raise InputError(f"drop_regions would leave {len(kept)} of {regions} regions")
        first, second = edge_ends(regions)
        return {"columns": np.flatnonzero(np.isin(first, kept) & np.isin(second, kept))}

    def apply(self, state: State, edges: Array, table: pd.DataFrame) -> Array:
        return edges.take(self.kept(state), axis=1)

    def kept(self, state: State) -> Array:
        return state["columns"]

    def describe(self) -> str:
        named = f"Regions labelled {', '.join(self.labels)} and the" if self.labels else "The"
        return f"{named} {self.emptiest} regions most often empty in training were dropped."
