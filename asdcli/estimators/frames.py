"""What passes between estimators: edges in a frame's columns, and phenotypes in its index.

Any estimator takes the columns for its features, so one that isn't ours gets the edges alone.
The index follows the rows through a pipeline and through cross-validation, and ours read it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from asdcli.arrays import Array
from asdcli.atlases.edges import edge_ends
from asdcli.cohort.table import NUMBERS, TEXT
from asdcli.errors import InputError

PHENOTYPES = (*TEXT, *NUMBERS)  # columns that are never edges
VIEW_OF_EDGE = re.compile(r"(.+__)edge_\d+_\d+")


@dataclass(frozen=True, eq=False)
class Phenotypes:
    """What is known of the subjects beside their features."""

    given: pd.DataFrame  # the phenotypes that came with them, never the diagnosis
    index: pd.Index | None  # of the frame that they came in

    @property
    def table(self) -> pd.DataFrame:
        """As a cohort's table has them: every column, with NaN where one wasn't given."""
        table = self.given.reindex(columns=self.given.columns.union(PHENOTYPES, sort=False))
        for name, values in table.items():
            if name in NUMBERS or (name not in TEXT and is_numeric_dtype(values)):
                table[name] = _numbers(values)
            else:
                table[name] = [np.nan if pd.isna(value) else _word(value) for value in values]
                table[name] = table[name].astype(object)
        return table.drop(columns="diagnosis")

    def require(self, names: Iterable[str], reader: str) -> None:
        if missing := [f"`{name}`" for name in dict.fromkeys(names) if name not in self.given]:
            raise InputError(
                f"{reader} needs a data frame with each subject's {' and '.join(missing)}. If X "
                "has that, an earlier step that isn't asdcli's lost it: call "
                "set_output(transform='pandas') on the pipeline"
            )

    def frame(self, values: Array, names: Array) -> pd.DataFrame:
        index = self.index
        if index is not None:
            own = [level for level in range(index.nlevels) if index.names[level] not in self.given]
            levels = [*map(index.get_level_values, own), *(v for _, v in self.given.items())]
            index = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else index
        return pd.DataFrame(values, index, names, copy=False)


def phenotypes_of(X: Any, count: int, names: Iterable[str] = ()) -> Phenotypes:
    """From a frame's index, its usual columns, and those named. An array has none."""
    if not isinstance(X, pd.DataFrame):
        return Phenotypes(pd.DataFrame(index=range(count)), None)
    levels = {name: X.index.get_level_values(name) for name in X.index.names if name is not None}
    columns = {name: X[name] for name in (*PHENOTYPES, *names) if name in X}
    given = {k: v.to_numpy() for k, v in (levels | columns).items() if k != "diagnosis"}
    return Phenotypes(pd.DataFrame(given, range(count)), X.index)


def edge_names(regions: int, prefix: str = "") -> list[str]:
    return [f"{prefix}edge_{a}_{b}" for a, b in np.transpose(edge_ends(regions)).tolist()]


def views(names: Array) -> dict[str, Array]:
    """The columns of each view, by the prefix of their names."""
    prefixes = [found[1] if (found := VIEW_OF_EDGE.fullmatch(name)) else "" for name in names]
    return {view: np.flatnonzero(np.array(prefixes) == view) for view in dict.fromkeys(prefixes)}


def _word(value: Any) -> str:
    """A site numbered 1 is the same site in a column that a gap has turned into floats."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _numbers(values: pd.Series) -> pd.Series:
    try:
        return pd.to_numeric(values).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{values.name}` must be numbers: {error}") from None
