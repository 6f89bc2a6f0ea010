"""The contract of a step."""

from collections.abc import Iterable
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from asdcli._util.methods import Method
from asdcli.arrays import Array, State
from asdcli.atlases.atlas import Atlas
from asdcli.cohort.table import NUMBERS, TEXT


class Training(NamedTuple):
    table: pd.DataFrame  # without the diagnosis
    cases: Array  # empty for a step that doesn't say `needs_diagnosis`
    atlas: Atlas | None = None
    form_means: Iterable[Array] = ()  # the edges' mean, had the scans been preprocessed otherwise
    has_series: bool = True  # else some scans are matrices


class Step(Method):
    takes_missing: ClassVar[bool] = False  # NaN edges may come in
    fills_missing: ClassVar[bool] = False  # and none come out
    cleans: ClassVar[bool] = False  # also applies to a graph's weights, and to tables of measures
    selects: ClassVar[bool] = False  # keeps the edges that go best with the diagnosis
    mixes: ClassVar[bool] = False  # has a `projection`, so it must be the last step
    builds_gram: ClassVar[bool] = False  # the subjects' inner products, which a GPU can take over
    centres: ClassVar[bool] = False  # the average training subject comes out as zeros
    comes_first: ClassVar[bool] = False  # needs all of the atlas's edges
    is_kind: ClassVar[bool] = False  # `features.kind` asks for it, and `steps` can't
    evens_preprocessing: ClassVar[bool] = False  # reads `training.form_means`, and undoes them
    # Settings that `fit` ignores, so that a sweep over them shares one fit.
    apply_only: ClassVar[frozenset[str]] = frozenset()

    @property
    def is_on(self) -> bool:
        """A recipe leaves out a step that its settings switch off."""
        return True

    @property
    def needs_diagnosis(self) -> bool:
        """Whether `fit` reads `training.cases`."""
        return False

    @property
    def phenotypes(self) -> tuple[str, ...]:
        """The columns of a subject's row that `apply` reads."""
        return ()

    def fit(self, edges: Array, training: Training) -> State:
        raise NotImplementedError

    def apply(self, state: State, edges: Array, table: pd.DataFrame) -> Array:
        """Transform each row by itself, leaving `edges` as it was. `table` has no diagnosis."""
        raise NotImplementedError

    def tolerates_preprocessing(self, state: State) -> bool:
        """Whether scans with another filter, or global signal regression, now come out alike."""
        return False

    def kept(self, state: State) -> Array | slice:
        """The input columns that the output's columns stand for."""
        return slice(None)

    def projection(self, state: State) -> Array | None:
        """Edges by outputs, for a step whose outputs are mixtures of edges."""
        return None

    def fit_settings(self) -> dict[str, object]:
        return self.model_dump(exclude=set(self.apply_only))


def known_mean(values: Array) -> Array:
    """Each column's mean over its known values, and 0 where it has none."""
    known = ~np.isnan(values)
    total = values.sum(axis=0, where=known, dtype=np.float64)
    return (total / np.maximum(known.sum(axis=0), 1)).astype(values.dtype)


def is_category(column: pd.Series) -> bool:
    """Ours are known by name, and a covariate by what it holds."""
    return column.name in TEXT or not (column.name in NUMBERS or column.dtype.kind in "fiu")
