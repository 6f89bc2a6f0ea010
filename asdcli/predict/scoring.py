"""One subject's scans and phenotypes to a prediction."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from asdcli._util.logistic import sigmoid
from asdcli.analysis.metrics import THRESHOLD
from asdcli.bundle.contents import RANGED, Bundle
from asdcli.cohort.scans import Scan
from asdcli.cohort.table import NUMBERS, TEXT
from asdcli.connectivity.views import edges
from asdcli.errors import InputError
from asdcli.predict import needs
from asdcli.predict.checks import Checker, checkers
from asdcli.predict.explanation import explain as explained
from asdcli.predict.preprocessing import Preprocessing
from asdcli.predict.results import Prediction, quoted_score
from asdcli.predict.sites import Sites


@dataclass(frozen=True, eq=False)
class Scorer:
    bundle: Bundle

    def score(
        self, blank: Prediction, scans: dict[str, Scan], known: dict[str, Any], explain: bool
    ) -> Prediction:
        """`blank`, completed. Raises InputError where a score would mean nothing."""
        bundle, tr = self.bundle, known.get("tr", np.nan)
        site = self.sites.find(known.get("site"))
        fit = needs.best_model(bundle, scans, known)
        warnings = [w for name in fit.atlases for w in self._checkers[name].check(scans[name], tr)]
        for name in () if fit.tolerates_preprocessing else fit.atlases:
            self._preprocessing[name].check(scans[name], tr, site)
        warnings += needs.cautions(bundle, fit, scans, known)
        if site is None:
            warnings += self.sites.cautions(fit, known.get("site"))
        known = known | {"site": site if site in self.sites.adjusted else None}
        table = self._row(known)
        features = {view: edges(scans[view.atlas], view, tr)[None] for view in fit.views}
        (score,) = fit.score(features, table)
        if not np.isfinite(score):
            raise InputError("the model gives it no finite score")
        shift = _log_odds(blank.prevalence) - _log_odds(bundle.data.prevalence)
        probability = float(sigmoid(fit.log_odds(score) + shift))
        classes, explain = bundle.data.classes, explain and bool(fit.views)
        used = [name for name in needs.phenotypes_of(bundle, fit) if known.get(name) is not None]
        return replace(
            blank,
            probability=probability,
            prediction=classes.case if probability > THRESHOLD else classes.control,
            warnings=list(dict.fromkeys(blank.warnings + warnings)),
            score=float(score),
            inputs=fit.atlases + used,
            validation=quoted_score(fit.scores),
            explanation=explained(fit, bundle.atlases, features, table) if explain else None,
        )

    @cached_property
    def sites(self) -> Sites:
        return Sites.of(self.bundle)

    @cached_property
    def columns(self) -> set[str]:
        """Those of a subject's row that are read, to score it or to check it."""
        used = (needs.phenotypes_of(self.bundle, fit) for fit in self.bundle.models)
        return set(RANGED).union(*used)

    @cached_property
    def _checkers(self) -> dict[str, Checker]:
        return checkers(self.bundle)

    @cached_property
    def _preprocessing(self) -> dict[str, Preprocessing]:
        return {atlas: Preprocessing.of(self.bundle, atlas) for atlas in self.bundle.atlases}

    def _row(self, known: Mapping[str, Any]) -> pd.DataFrame:
        covariates = self.bundle.data.covariates
        numbers = [*NUMBERS, *(name for name, kind in covariates.items() if kind == "number")]
        words = [name for name in (*TEXT, *covariates) if name not in ("diagnosis", *numbers)]
        return pd.DataFrame(
            {name: np.array([known.get(name)], object) for name in words}
            | {name: pd.to_numeric([known.get(name, np.nan)], errors="coerce") for name in numbers}
        )


def _log_odds(share: float) -> float:
    return float(np.log(share / (1 - share)))
