import numpy as np
import pandas as pd

from asdcli.analysis.baselines import cross_validated
from asdcli.analysis.confounds import AGE, USUAL


def people(ages):
    size = len(ages)
    columns = {"subject": range(size), "group": np.arange(size) // 2, "site": "one", "age": ages}
    diagnosis = np.where(np.arange(size) // 2 % 2, "case", "control")
    return pd.DataFrame(columns).assign(diagnosis=diagnosis, motion=np.nan)


def test_no_score_depends_on_the_diagnoses_in_its_own_fold():
    table = people(np.random.default_rng(0).uniform(6, 40, 40))
    found = cross_validated(table, [AGE]).query("repeat == 0")
    assert (found.groupby(table["group"])["fold"].nunique() == 1).all()
    table.loc[1, "diagnosis"] = "case"  # a group is dealt by its first member, so folds stay
    changed = cross_validated(table, [AGE]).query("repeat == 0")["score"] != found["score"]
    assert (changed == (found["fold"] != found.at[1, "fold"])).all()


def test_only_confounds_that_vary_get_a_baseline():
    assert set(cross_validated(people(range(12)), [*USUAL[:2], AGE])["model"]) == {"age_only"}
