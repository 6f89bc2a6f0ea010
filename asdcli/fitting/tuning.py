"""What the inner folds' scores decide: a recipe's settings, and its calibration."""

from typing import Any, NamedTuple

import numpy as np

from asdcli._util.logistic import UNCALIBRATED, fit_calibration
from asdcli._util.ranking import auc
from asdcli.arrays import Array
from asdcli.model.recipes import TRUST, Recipe

# Log odds, before any data, of no trust against each other value. A useless starting model that is
# trusted by luck costs far more than a useful one that is trusted a little less.
DOUBT = 2.0


class Tuning(NamedTuple):
    choice: dict[str, Any]
    calibration: tuple[float, float] = UNCALIBRATED
    inner_auc: float | None = None


def tune(scores: list[Array], truths: list[Array], recipe: Recipe) -> Tuning:
    """`scores` has each inner fold's, as points of the grid by subjects."""
    choices = recipe.choices()
    if not scores:
        return Tuning(choices[0])
    cases, calibration = np.concatenate(truths), UNCALIBRATED
    if TRUST in recipe.grid:
        choice, pooled = _weighed(choices, np.hstack(scores), cases)
    else:
        aucs = [_mean_auc([own[at] for own in scores], truths) for at in range(len(choices))]
        best = int(np.argmax(aucs))
        choice, pooled = choices[best], np.hstack(scores)[best]
    if recipe.calibration != "none":
        calibration = fit_calibration(pooled, cases)
    by_fold = np.split(pooled, np.cumsum([len(truth) for truth in truths])[:-1])
    return Tuning(choice, calibration, _mean_auc(by_fold, truths))


def _mean_auc(scores: list[Array], truths: list[Array]) -> float:
    # Related subjects can leave an inner fold with one diagnosis, where AUC is undefined.
    return float(np.nan_to_num(list(map(auc, truths, scores)), nan=0.5).mean())


def _weighed(
    choices: list[dict[str, Any]], scores: Array, cases: Array
) -> tuple[dict[str, Any], Array]:
    """The posterior mean of the trust, at the likeliest other settings, and the scores there.

    A small cohort can seldom tell which value is best, and picking one by AUC is mostly luck.
    """
    trusts = np.array([choice[TRUST] for choice in choices], float)
    errors = np.square(scores - np.where(cases, 1, -1)).mean(axis=1)
    log_posterior = DOUBT * (trusts == 0) - len(cases) / 2 * np.log(errors + 1e-12)
    best = choices[int(log_posterior.argmax())]
    line = [at for at in trusts.argsort() if choices[at] | {TRUST: best[TRUST]} == best]
    weights = np.exp(log_posterior[line] - log_posterior.max())
    trust = round(float(np.average(trusts[line], weights=weights)), 3)
    between = [np.interp(trust, trusts[line], subject) for subject in scores[line].T]
    return best | {TRUST: trust}, np.array(between)
