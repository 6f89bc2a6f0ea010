"""Verdicts on whether a confound could account for a model's score."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from asdcli.analysis.comparisons import ALPHA
from asdcli.analysis.confounds import USUAL, Confound
from asdcli.analysis.evidence import Evidence

CHANCE = 0.5
HOLDS, NOT_SHOWN, NOT_CHECKED = "holds", "not shown", "not checked"
COLUMNS = ["model", "confound", "check", "value", "low", "high", "p_holm", "verdict"]


def gains_over_baselines(evidence: Evidence, model: str) -> pd.DataFrame:
    """A model's comparisons by AUC, and whether each `holds`.

    In groups that were matched, a baseline falls below chance: what a training set leans to, its
    test set leans from. Beating that shows nothing, so the model must beat chance as well.
    """
    gains = evidence.comparisons.query("family == 'baselines' and metric == 'auc'")
    gains = gains[gains["model"] == model]
    beats_chance = evidence.scores("auc").at[model, "low"] > CHANCE
    return gains.assign(holds=(gains["difference"] > 0) & (gains["p_holm"] < ALPHA) & beats_chance)


def confound_checks(
    evidence: Evidence, model: str, confounds: Iterable[Confound] = USUAL
) -> pd.DataFrame:
    """COLUMNS: a gain in AUC over each baseline, and the AUC where a confound is taken away."""
    gains, subsets = gains_over_baselines(evidence, model), evidence.subsets
    subsets = subsets[(subsets["model"] == model) & (subsets["metric"] == "auc")]
    baselines, found = evidence.baselines.set_index("confound")["model"], []
    for confound in confounds:
        baseline = baselines.get(confound.name)
        gain = gains[gains["against"] == baseline].rename(columns={"difference": "value"})
        checks = [_gain(f"gain over {baseline or confound.baseline}", gain)]
        if confound.name == "site":
            within = evidence.scores("within_site_auc").loc[[model]]
            checks.append(_above_chance("AUC within site", within))
        for subset in evidence.subsets.drop_duplicates("kind").itertuples():
            if subset.kind in confound.kinds:
                scores = subsets[subsets["kind"] == subset.kind]
                checks.append(_above_chance(f"AUC, {subset.subset}", scores))
        found += [(model, confound.name, *check) for check in checks]
    return pd.DataFrame(found, columns=COLUMNS)


def verdicts(checks: pd.DataFrame) -> dict[str, str]:
    """A confound is ruled out only where every check of it that could be made holds."""
    seen = checks.groupby("confound", sort=False)["verdict"].agg(set)
    return {
        confound: next(each for each in (NOT_SHOWN, HOLDS, NOT_CHECKED) if each in results)
        for confound, results in seen.items()
    }


def _gain(check: str, rows: pd.DataFrame) -> tuple[object, ...]:
    """There are no rows where the confound has no values that differ."""
    holds = rows["holds"].any()
    return check, *_figures(rows), HOLDS if holds else NOT_SHOWN if len(rows) else NOT_CHECKED


def _above_chance(check: str, rows: pd.DataFrame) -> tuple[object, ...]:
    """A confound that parts the classes leaves nobody to score, and that must not clear it."""
    holds = (rows["low"] > CHANCE).any()
    return check, *_figures(rows.assign(p_holm=np.nan)), HOLDS if holds else NOT_SHOWN


def _figures(rows: pd.DataFrame) -> list[float]:
    return list(rows[["value", "low", "high", "p_holm"]].iloc[0]) if len(rows) else [np.nan] * 4
