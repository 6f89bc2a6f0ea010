"""One view's steps, fitted."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from asdcli.arrays import Array, State
from asdcli.atlases.edges import column_of_pair
from asdcli.connectivity.views import View
from asdcli.steps.base import Step

# Blocks of this size stay in the processor's cache from step to step, and their memory is reused.
BLOCK_BYTES, FEWEST_ROWS = 2**22, 16


def _stride(edges: Array) -> int:
    return max(FEWEST_ROWS, BLOCK_BYTES // max(edges[:1].nbytes, 1))


@dataclass(frozen=True, eq=False)
class Chain:
    view: View
    size: int  # the atlas's regions, or the table's measures
    steps: tuple[Step, ...]
    states: tuple[State, ...]

    def apply(self, edges: Array, table: pd.DataFrame, start: int = 0) -> Array:
        """Through the steps from `start` on."""
        if len(edges) > _stride(edges) and start < len(self.steps):
            return self.apply_to_rows(edges, np.arange(len(edges)), table, start)
        for step, state in zip(self.steps[start:], self.states[start:], strict=True):
            edges = step.apply(state, edges, table)
        return edges

    def apply_to_rows(
        self, edges: Array, rows: Array, table: pd.DataFrame, start: int = 0
    ) -> Array:
        """As `apply` on `edges[rows]`, without that copy. `table` has just those subjects."""
        for part, block in self.blocks(edges, rows, table, start):
            if not part.start:
                output = np.empty((len(rows), block.shape[1]), block.dtype)
            output[part] = block
        return output

    def blocks(
        self, edges: Array, rows: Array, table: pd.DataFrame, start: int = 0
    ) -> Iterator[tuple[slice, Array]]:
        """The same, a few subjects at a time, with their places among `rows`."""
        for first in range(0, len(rows) or 1, stride := _stride(edges)):
            part = slice(first, first + stride)
            yield part, self.apply(edges[rows[part]], table.iloc[part], start)

    @property
    def columns(self) -> Array:
        """The atlas's edges that get through: to the classifier, or to a closing PCA."""
        columns = np.arange(self.size if self.view.is_table else self.size * (self.size - 1) // 2)
        for step, state in zip(self.steps, self.states, strict=True):
            columns = columns[step.kept(state)]
        return columns

    @property
    def places(self) -> Array:
        return column_of_pair(self.size, self.columns)
