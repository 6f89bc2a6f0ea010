"""What stops a recipe whose starting model has seen the cohort, since no fold could hide it."""

import numpy as np
from scipy.special import nctdtr, ndtri

from asdcli._util.ranking import auc
from asdcli.arrays import Array
from asdcli.bundle.contents import Bundle
from asdcli.cohort.schema import some
from asdcli.cohort.table import Cohort, is_case
from asdcli.errors import InputError
from asdcli.inputs.abide import with_abide1_ids
from asdcli.model.fitted import Model
from asdcli.predict.results import quoted_score

EASY_SITE = 0.05  # of AUC, by which a model may truly beat the top of its interval at one site
HONEST_AUC = 0.9  # held-out sites reach it, and training subjects score above it
LUCK = 1e-3  # the chance of stopping an honest run at such a site
FEW = 3  # of each diagnosis, at least, to test
REMEDY = (
    "Its scores on them would be far too high, in test folds too. List them under "
    "validate.exclude, start from a model of other people, or take {} out of `models`"
)


def check_ids(name: str, start: Bundle, cohort: Cohort) -> None:
    table = cohort.table
    if any(each.data.fingerprint == cohort.fingerprint for each in start.lineage):
        raise InputError(
            f"{name} starts from a model of these very subjects. {REMEDY.format(name)}"
        )
    if start.knows_abide1 and (seen := with_abide1_ids(table)).any():
        raise InputError(
            f"{name} starts from a model of ABIDE I, and these are ABIDE I's ids: "
            f"{some(table['subject'][seen])}. {REMEDY.format(name)}. If they are other people, "
            "give them other ids"
        )


def check_scores(name: str, fit: Model, cohort: Cohort, log_odds: Array) -> None:
    """A model all but separates its training subjects, under whatever ids they come."""
    table = cohort.table.assign(log_odds=log_odds).drop_duplicates("group")
    parts = {"this cohort": table}
    if table["site"].nunique() > 1:
        parts |= {f"the subjects of {site}": rows for site, rows in table.groupby("site")}
    quoted = quoted_score(fit.scores)
    interval = quoted.intervals.get("auc") if quoted else None
    credible = interval[1] + EASY_SITE if interval else HONEST_AUC
    for who, rows in parts.items():
        scores, cases = rows["log_odds"].to_numpy(), is_case(rows)
        is_luck = chance_of_separation(scores, cases, credible) >= LUCK / len(parts)
        if not is_luck and max(found := auc(cases, scores), 1 - found) > HONEST_AUC:
            raise InputError(
                f"{name} starts from a model that seems to have been trained on {who}, under other "
                f"ids: frozen, it has AUC {found:.3f} there, far beyond what luck "
                f"allows. {REMEDY.format(name)}"
            )


def chance_of_separation(scores: Array, cases: Array, true_auc: float) -> float:
    """How often a model with this AUC would set the diagnoses as far apart, by Student's t.

    The AUC itself would not do: a small cohort reaches 1 by luck, though never by a wide margin.
    """
    first, second = scores[cases], scores[~cases]
    if min(len(first), len(second)) < FEW or true_auc >= 1 or not np.ptp(scores):
        return 1.0
    freedom, size = len(scores) - 2, np.sqrt(len(first) * len(second) / len(scores))
    spread = np.sqrt((len(first) * first.var() + len(second) * second.var()) / freedom)
    t = size * abs(first.mean() - second.mean()) / max(spread, 1e-9)
    expected = size * np.sqrt(2) * ndtri(true_auc)
    # Far out in either tail, SciPy gives NaN.
    return float(np.nan_to_num(1 - nctdtr(freedom, expected, t), nan=t < expected))
