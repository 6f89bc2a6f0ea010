"""A cohort with its views, handed out only a set of rows at a time."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.cohort.table import is_case
from asdcli.connectivity.views import View
from asdcli.model.fitted import Batch, ViewSource

# Steps work on a view at a time, some in double precision. Then the views are joined.
COPIES_OF_ONE_VIEW, COPIES_OF_ALL, KERNELS = 4, 2, 2
MANY_SUBJECTS = 3000


@dataclass(frozen=True, eq=False)
class Dataset:
    table: pd.DataFrame
    atlases: dict[str, Atlas]
    source: ViewSource
    has_series: bool = True

    @cached_property
    def cases(self) -> Array:
        return is_case(self.table)

    @cached_property
    def _blind(self) -> pd.DataFrame:
        return self.table.drop(columns="diagnosis")

    def blind(self, rows: Array) -> pd.DataFrame:
        """These subjects' table, without the diagnosis."""
        return self._blind.take(rows)

    def subjects(self, rows: Array) -> tuple[ViewSource, pd.DataFrame]:
        """What a model needs to score these subjects."""
        return _Rows(self.source, rows), self.blind(rows)

    def batch(self, rows: Array) -> Batch:
        return Batch(self.source, self.blind(rows), rows)

    @property
    def is_large(self) -> bool:
        """Whether the subjects' inner products are worth taking to a GPU."""
        return len(self.table) >= MANY_SUBJECTS

    def peak_bytes(self, views: Iterable[View]) -> float:
        """About the most that fitting on these views holds, beyond the views that all share."""
        sizes = [self.source[view].nbytes for view in views]
        edges = max(COPIES_OF_ONE_VIEW * max(sizes, default=0), COPIES_OF_ALL * sum(sizes))
        return edges + KERNELS * 8 * len(self.table) ** 2

    def with_diagnoses(self, diagnoses: Array) -> Dataset:
        return replace(self, table=self.table.assign(diagnosis=diagnoses))


@dataclass(frozen=True, eq=False)
class _Rows:
    source: ViewSource
    rows: Array

    def __getitem__(self, view: View) -> Array:
        return self.source[view][self.rows]
