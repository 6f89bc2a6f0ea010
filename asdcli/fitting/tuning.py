"""What the inner folds' scores decide: a recipe's settings, and its calibration."""

from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from asdcli._util.logistic import UNCALIBRATED, fit_calibration
from asdcli._util.ranking import auc
from asdcli.arrays import Array, State
from asdcli.classifiers.base import HeldOut
from asdcli.classifiers.kernel import lacking
from asdcli.model.fitted import Model
from asdcli.model.recipes import TRUST, Recipe

# Log odds, before any data, of no trust against each other value. A useless starting model that is
# trusted by luck costs far more than a useful one that is trusted a little less.
DOUBT = 2.0


class Tuning(NamedTuple):
    choice: dict[str, Any]
    state: State  # to add to the classifier's
    calibration: tuple[float, float] = UNCALIBRATED
    inner_auc: float | None = None

    def given_to(self, model: Model) -> Model:
        learnt: dict[str, Any] = self._asdict() | {"state": model.state | self.state}
        return replace(model, **learnt)


def tune(found: list[list[Array | HeldOut]], truths: list[Array], recipe: Recipe) -> Tuning:
    """`found` has each inner fold's scores, for each point of the grid."""
    choices = recipe.choices()
    if not found:
        return Tuning(choices[0], {})
    scores = [np.array([s.scores if isinstance(s, HeldOut) else s for s in own]) for own in found]
    cases, calibration, state = np.concatenate(truths), UNCALIBRATED, State()
    if TRUST in recipe.grid:
        choice, pooled = _weighed(choices, np.hstack(scores), cases)
    else:
        aucs = [_mean_auc([own[at] for own in scores], truths) for at in range(len(choices))]
        best = int(np.argmax(aucs))
        choice, pooled = choices[best], np.hstack(scores)[best]
        if recipe.takes_lacking:
            state, pooled = _evened([cast(HeldOut, own[best]) for own in found], cases)
    if recipe.calibration != "none":
        calibration = fit_calibration(pooled, cases)
    by_fold = np.split(pooled, np.cumsum([len(truth) for truth in truths])[:-1])
    return Tuning(choice, state, calibration, _mean_auc(by_fold, truths))


def _evened(folds: list[HeldOut], cases: Array) -> tuple[State, Array]:
    """What puts the scores of subjects with different views on one scale, and their scores then."""
    _, parts, rest, has, _ = (np.concatenate(own) for own in zip(*folds, strict=True))
    state = lacking.measure(parts, has, cases)
    shares = {"view_shares": np.mean([fold.shares for fold in folds], axis=0)}
    return state, rest + lacking.evened(state | shares, has, parts.sum(axis=1))


def _mean_auc(scores: list[Array], truths: list[Array]) -> float:
    # Related subjects can leave an inner fold with one diagnosis, where AUC is undefined.
    return float(np.nan_to_num(list(map(auc, truths, scores, strict=True)), nan=0.5).mean())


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
