"""What could account for a score, and the models that see only that: the baselines."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from asdcli.cohort.table import Cohort
from asdcli.model.phenotypes import PHENOTYPES

# Names of our own confounds and kinds of subset, which a covariate's can't share.
TAKEN = {"phenotypes", "IQ", "matched", "low_motion", "matched_motion", "matched_minutes"}


@dataclass(frozen=True)
class Confound:
    name: str
    columns: tuple[str, ...]  # all that its baseline sees
    kinds: tuple[str, ...] = ()  # of subset that take it away

    @property
    def baseline(self) -> str:
        return f"{self.name}_only"


USUAL = (
    Confound("site", ("site",)),
    Confound("motion", ("motion",), ("low_motion", "matched_motion")),
    Confound("phenotypes", tuple(PHENOTYPES), ("matched",)),
)
AGE = Confound("age", ("age",), ("matched",))  # apart from the phenotypes, for a saved model


def confounds(cohort: Cohort) -> list[Confound]:
    return [*USUAL, *further_confounds(cohort)]


def further_confounds(cohort: Cohort) -> list[Confound]:
    """Each covariate that varies, and the minutes of data where the site doesn't settle them."""
    table = cohort.table
    columns = covariates(cohort)
    if table.groupby("site")["minutes"].nunique().max() > 1:
        columns = {"minutes": "minutes"} | columns
    return [
        Confound(name, (column,), (f"matched_{name}",))
        for name, column in columns.items()
        if table[column].nunique() > 1
    ]


def covariates(cohort: Cohort) -> dict[str, str]:
    """Each covariate's column, by its name in the report."""
    return {f"{name} (covariate)" if name in TAKEN else name: name for name in cohort.covariates}


def with_baselines(
    own: pd.DataFrame, fitted: pd.DataFrame, known: Iterable[Confound]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All the predictions, and each confound's baseline among their models.

    A recipe with a baseline's name is that baseline only if it predicts the same. Otherwise it
    keeps its name, and the baseline takes one that no recipe can have.
    """
    tables, found = [own], []
    for confound in known:
        name = confound.baseline
        baseline, namesake = (table[table["model"] == name] for table in (fitted, own))
        if baseline.empty:
            continue
        if not _predict_alike(baseline, namesake):
            name += " (baseline)" if len(namesake) else ""
            tables.append(baseline.assign(model=name))
        found.append((confound.name, name))
    return pd.concat(tables, ignore_index=True), pd.DataFrame(found, columns=["confound", "model"])


def _predict_alike(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    one, other = (table[["score", "probability"]].to_numpy(float) for table in (first, second))
    return one.shape == other.shape and np.allclose(one, other, atol=1e-5)
