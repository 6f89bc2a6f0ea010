"""Scores on parts of the cohort: sites, subgroups, and subsets that take a confound away."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from asdcli.analysis.intervals import Sampling, intervals
from asdcli.arrays import Array
from asdcli.cohort.table import CATEGORIES, is_case

MIN_PER_DIAGNOSIS = 3  # a score on fewer would tell of single people
BANDS = {"age": (12, 18, 30), "fiq": (85, 115)}
# The widest gap within a matched pair. Motion is compared by its logarithm, so that is about 10%.
CALIPERS = {"age": 2.0, "fiq": 10.0, "motion": 0.1}
STILL = 0.01  # mm; less motion than this counts as this
MIN_KNOWN = 0.5  # share of subjects with a value, for it to be matched on
WORDS = {"age": "age", "sex": "sex", "fiq": "IQ", "motion": "motion"}
NEEDS = {"auc": ["autism", "control"], "sensitivity": ["autism"], "specificity": ["control"]}
COLUMNS = ["kind", "subset", "autism", "control", "model", "metric", "value", "low", "high"]


@dataclass(frozen=True, eq=False)
class Subset:
    kind: str
    name: str
    members: Array  # a flag per row of the cohort table


def score_subsets(
    predictions: pd.DataFrame, cohort: pd.DataFrame, sampling: Sampling, low_motion: float
) -> pd.DataFrame:
    """COLUMNS for each subset of the tested subjects. Too few subjects leave the scores NaN."""
    cohort = cohort[cohort["subject"].isin(predictions["subject"].unique())]
    place = pd.Index(cohort["subject"]).get_indexer(predictions["subject"])
    y, found = is_case(cohort), []
    for subset in (*_sites(cohort), *_subgroups(cohort), *_controlled(cohort, low_motion)):
        counts = {"autism": y[subset.members].sum(), "control": (~y)[subset.members].sum()}
        if not subset.members.any():
            found.append({"kind": subset.kind, "subset": subset.name, **counts})
            continue
        scores = intervals(predictions[subset.members[place]], sampling, tuple(NEEDS))
        for row in scores.to_dict("records"):
            if min(counts[diagnosis] for diagnosis in NEEDS[row["metric"]]) < MIN_PER_DIAGNOSIS:
                row.update(value=np.nan, low=np.nan, high=np.nan)
            found.append({"kind": subset.kind, "subset": subset.name, **counts, **row})
    return pd.DataFrame(found, columns=COLUMNS)


def matched(cohort: pd.DataFrame, columns: list[str]) -> Array:
    """Flag pairs of an autistic subject and a near control, within site and CALIPERS.

    Close pairs can still all lean one way, so the sum of their gaps stays within CALIPERS too.
    """
    numbers = [name for name in columns if name in CALIPERS]
    exact = ["site", *(name for name in columns if name not in CALIPERS)]
    values = cohort.assign(motion=np.log(cohort["motion"].astype(float).clip(lower=STILL)))
    points = values[numbers].to_numpy(float) / [CALIPERS[name] for name in numbers]
    known = cohort[columns].notna().all(axis=1).to_numpy()
    y, paired = is_case(cohort), np.zeros(len(cohort), bool)
    lean = np.zeros(len(numbers))
    for rows in cohort.groupby(exact).indices.values():
        rows = rows[known[rows]]
        free = rows[~y[rows]]
        for case in rows[y[rows]]:
            gaps = points[free] - points[case]
            distance = np.maximum(np.abs(gaps), np.abs(gaps + lean)).max(axis=1, initial=0)
            if len(free) and distance.min() <= 1:
                nearest = distance.argmin()
                paired[[case, free[nearest]]] = True
                lean += gaps[nearest]
                free = np.delete(free, nearest)
    return paired


def _sites(cohort: pd.DataFrame) -> Iterator[Subset]:
    for site in sorted(cohort["site"].unique()):
        yield Subset("site", site, (cohort["site"] == site).to_numpy())


def _subgroups(cohort: pd.DataFrame) -> Iterator[Subset]:
    for column in ("sex", *BANDS):
        if cohort[column].isna().all():
            continue
        if column in BANDS:
            cuts = BANDS[column]
            middle = [f"{low} to under {high}" for low, high in pairwise(cuts)]
            names = [f"under {cuts[0]}", *middle, f"{cuts[-1]} and over"]
            values = pd.cut(cohort[column], [-np.inf, *cuts, np.inf], right=False, labels=names)
        else:
            names, values = list(CATEGORIES[column]), cohort[column]
        flags = {**{name: values == name for name in names}, "unknown": values.isna()}
        for name, members in flags.items():
            if members.any():
                yield Subset(WORDS[column], name, members.to_numpy())


def _controlled(cohort: pd.DataFrame, low_motion: float) -> Iterator[Subset]:
    known = [name for name in ("age", "sex", "fiq") if cohort[name].notna().mean() >= MIN_KNOWN]
    if known:
        name = "matched on " + ", ".join(WORDS[column] for column in known)
        yield Subset("matched", name, matched(cohort, known))
    if cohort["motion"].notna().any():
        still = (cohort["motion"] < low_motion).to_numpy()
        yield Subset("low_motion", f"motion under {low_motion:g} mm", still)
        # Low motion still leaves a range of it, which a model can go on using.
        yield Subset("matched_motion", "matched on motion", matched(cohort, ["motion"]))
