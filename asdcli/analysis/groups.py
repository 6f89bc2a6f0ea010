"""How the cases and the controls differ, column by column: a paper's first table."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from asdcli.analysis.subsets import MIN_PER_DIAGNOSIS, is_amount, levels
from asdcli.cohort.table import NUMBERS, is_case
from asdcli.params import Classes

Row = tuple[str, list[float], str, float]  # level, each class's FACTS, test and p
FACTS = ("known", "mean", "sd", "count")
AMOUNTS = (*NUMBERS, "minutes")  # however few values they take


def compare_groups(
    people: pd.DataFrame, columns: Mapping[str, str], classes: Classes
) -> pd.DataFrame:
    """A row per number, and per level of a category. `columns` is keyed by the names to show."""
    y = is_case(people)
    found = [
        (name, level, *facts, test, p)
        for name, column in columns.items()
        for rows in [_amount if column in AMOUNTS or is_amount(people[column]) else _category]
        for level, facts, test, p in rows(people[column], y)
    ]
    facts = [f"{side}_{fact}" for side in (classes.case, classes.control) for fact in FACTS]
    return pd.DataFrame(found, columns=["measure", "level", *facts, "test", "p"])


def _amount(values: pd.Series, y: np.ndarray) -> Iterator[Row]:
    from scipy.stats import ttest_ind_from_stats

    sides = [values[side].dropna() for side in (y, ~y)]
    told = [side if len(side) >= MIN_PER_DIAGNOSIS else side[:0] for side in sides]
    moments = [(side.mean(), side.std(), len(side)) for side in told]
    p = np.nan
    if all(len(side) for side in told) and values.nunique() > 1:
        p = ttest_ind_from_stats(*moments[0], *moments[1], equal_var=False).pvalue
    facts = [[len(s), mean, sd, np.nan] for s, (mean, sd, _) in zip(sides, moments, strict=True)]
    yield "", facts[0] + facts[1], "Welch's t", p


def _category(values: pd.Series, y: np.ndarray) -> Iterator[Row]:
    from scipy.stats import chi2_contingency, fisher_exact

    values = levels(values)
    counts = pd.concat([values[side].value_counts(sort=False) for side in (y, ~y)], axis=1)
    known, test, p = counts.sum().to_numpy(), "", np.nan
    if len(counts) > 1 and known.min() >= MIN_PER_DIAGNOSIS:
        is_pair = len(counts) == 2
        test = "Fisher's exact" if is_pair else "chi-squared"
        p = (fisher_exact if is_pair else chi2_contingency)(counts).pvalue
    for level, (cases, controls) in zip(counts.index, counts.to_numpy(), strict=True):
        yield level, [known[0], np.nan, np.nan, cases, known[1], np.nan, np.nan, controls], test, p
