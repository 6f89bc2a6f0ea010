"""Scores on parts of the cohort: sites, subgroups, and subsets that take a confound away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from asdcli.analysis.confounds import covariates, further_confounds
from asdcli.analysis.intervals import Sampling, intervals
from asdcli.analysis.matching import caliper, matched
from asdcli.arrays import Array
from asdcli.cohort.table import CATEGORIES, Cohort, is_case
from asdcli.params import Classes

MIN_PER_DIAGNOSIS = 3  # a score on fewer would tell of single people
BANDS = {"age": (12, 18, 30), "fiq": (85, 115)}
MIN_KNOWN = 0.5  # share of subjects with a value, for it to be matched on
MAX_LEVELS = 12  # of a covariate; the rest are pooled
MAX_CODES = 4  # a number with no more values than this is a code for a category
WORDS = {"age": "age", "sex": "sex", "fiq": "IQ", "motion": "motion"}
METRICS = ("auc", "sensitivity", "specificity")
ABOUT, SCORES = ("kind", "subset"), ("model", "metric", "value", "low", "high")


@dataclass(frozen=True, eq=False)
class Subset:
    kind: str
    name: str
    members: Array  # a flag per row of the cohort table


def score_subsets(
    predictions: pd.DataFrame, cohort: Cohort, sampling: Sampling, low_motion: float
) -> pd.DataFrame:
    """Each subset of the tested subjects, with a count under each class's name, and its scores.

    Too few subjects leave the scores NaN.
    """
    table = cohort.table[cohort.table["subject"].isin(predictions["subject"].unique())]
    place = pd.Index(table["subject"]).get_indexer(predictions["subject"])
    y, found = is_case(table), []
    subsets = _sites(table), _subgroups(table, cohort), _controlled(table, cohort, low_motion)
    for subset in (each for kind in subsets for each in kind):
        cases, controls = y[subset.members].sum(), (~y)[subset.members].sum()
        about = (subset.kind, subset.name, cases, controls)
        if not subset.members.any():
            found.append((*about, *[np.nan] * 5))
            continue
        concerned = dict(zip(METRICS, (min(cases, controls), cases, controls), strict=True))
        for row in intervals(predictions[subset.members[place]], sampling, METRICS).itertuples():
            is_enough = concerned[row.metric] >= MIN_PER_DIAGNOSIS
            figures = (row.value, row.low, row.high) if is_enough else [np.nan] * 3
            found.append((*about, row.model, row.metric, *figures))
    return pd.DataFrame(found, columns=[*ABOUT, *count_columns(cohort.classes), *SCORES])


def count_columns(classes: Classes) -> list[str]:
    """The classes' names, unless they clash with another column's, as `high` and `low` do."""
    names = [classes.case, classes.control]
    return [f"{name} group" for name in names] if set(names) & {*ABOUT, *SCORES} else names


def is_amount(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and values.nunique() > MAX_CODES


def levels(values: pd.Series) -> pd.Series:
    """A column as categories. Rare ones are pooled, since they would tell of single people."""
    if pd.api.types.is_numeric_dtype(values):
        values = values.map("{:g}".format, na_action="ignore")
    counts = values.value_counts()
    common = sorted(counts[counts >= MIN_PER_DIAGNOSIS].index[:MAX_LEVELS])
    pooled = values.astype(object).where(values.isin(common) | values.isna(), "all others")
    return pooled.astype(pd.CategoricalDtype([*dict.fromkeys([*common, *pooled.dropna()])]))


def _bands(values: pd.Series, cuts: Sequence[float]) -> pd.Series:
    middle = [f"{low:g} to under {high:g}" for low, high in pairwise(cuts)]
    names = [f"under {cuts[0]:g}", *middle, f"{cuts[-1]:g} and over"]
    return pd.cut(values.astype(float), [-np.inf, *cuts, np.inf], right=False, labels=names)


def _halves(values: pd.Series) -> pd.Series:
    """Cut at the median, or just above it where that is the lowest value, as a dose of 0 can be."""
    cut = max(values.median(), values[values > values.min()].min())
    return _bands(values, [float(f"{cut:g}")])


def _sites(table: pd.DataFrame) -> Iterator[Subset]:
    for site in sorted(table["site"].unique()):
        yield Subset("site", site, (table["site"] == site).to_numpy())


def _subgroups(table: pd.DataFrame, cohort: Cohort) -> Iterator[Subset]:
    kinds = {"sex": table["sex"].astype(pd.CategoricalDtype(CATEGORIES["sex"]))}
    kinds |= {WORDS[column]: _bands(table[column], cuts) for column, cuts in BANDS.items()}
    for kind, column in covariates(cohort).items():
        kinds[kind] = (_halves if is_amount(table[column]) else levels)(table[column])
    for kind, values in kinds.items():
        flags = {name: values == name for name in values.cat.categories}
        flags["unknown"] = values.isna() | flags.get("unknown", False)
        for name, members in flags.items() if values.notna().any() else ():
            if members.any():
                yield Subset(kind, name, members.to_numpy())


def _controlled(table: pd.DataFrame, cohort: Cohort, low_motion: float) -> Iterator[Subset]:
    known = [name for name in ("age", "sex", "fiq") if table[name].notna().mean() >= MIN_KNOWN]
    if known:
        name = "matched on " + ", ".join(WORDS[column] for column in known)
        yield Subset("matched", name, matched(table, known))
    if table["motion"].notna().any():
        still = (table["motion"] < low_motion).to_numpy()
        yield Subset("low_motion", f"motion under {low_motion:g} mm", still)
        # Low motion still leaves a range of it, which a model can go on using.
        yield Subset("matched_motion", "matched on motion", matched(table, ["motion"]))
    for confound in further_confounds(cohort):
        (column,), (kind,) = confound.columns, confound.kinds
        calipers = {column: caliper(table, column)} if is_amount(table[column]) else {}
        yield Subset(kind, f"matched on {confound.name}", matched(table, [column], calipers))
