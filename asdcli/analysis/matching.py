"""Pairs of a case and a control who are alike in what could account for a score."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from asdcli.arrays import Array
from asdcli.cohort.table import is_case

# The widest gap within a matched pair. Motion is compared by its logarithm, so that is about 10%.
CALIPERS = {"age": 2.0, "fiq": 10.0, "motion": 0.1}
OTHER_CALIPER = 0.2  # for any other number, in standard deviations within a site
STILL = 0.01  # mm; less motion than this counts as this


def matched(
    cohort: pd.DataFrame, columns: list[str], calipers: Mapping[str, float] = CALIPERS
) -> Array:
    """Flag pairs within a site and the calipers, and equal in any column that has no caliper.

    Close pairs can still all lean one way, so the sum of their gaps stays within the calipers too.
    """
    numbers = [name for name in columns if calipers.get(name)]
    exact = ["site", *(name for name in columns if name not in numbers)]
    values = cohort.assign(motion=np.log(cohort["motion"].astype(float).clip(lower=STILL)))
    points = values[numbers].to_numpy(float) / [calipers[name] for name in numbers]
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


def caliper(cohort: pd.DataFrame, column: str) -> float:
    within_site = cohort[column] - cohort.groupby("site")[column].transform("mean")
    return OTHER_CALIPER * float(within_site.std())
