"""One subject's scans and phenotypes to a prediction."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from asdcli._util.logistic import logit, sigmoid
from asdcli.analysis.metrics import THRESHOLD
from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.bundle.contents import RANGED, Bundle
from asdcli.cohort.scans import Scan
from asdcli.cohort.table import NUMBERS, TEXT
from asdcli.connectivity.views import View, edges
from asdcli.errors import InputError
from asdcli.model.score import Score
from asdcli.predict import needs
from asdcli.predict.explanation import exact
from asdcli.predict.explanation import explain as explained
from asdcli.predict.measures import MEASURES
from asdcli.predict.quality import measured
from asdcli.predict.results import Prediction, quoted_score
from asdcli.predict.routing import Route, Router
from asdcli.predict.sites import Sites

OWN_PART = "the explanation leaves out the share of the score that is the starting model's"


def _for_views(score: Score | None, has_all: bool) -> Score | None:
    note = "That is the whole model's score, and these inputs alone may give less"
    return score.model_copy(update={"note": note}) if score and not has_all else score


def _number(value: Any) -> float:
    try:
        return float(value)
    except TypeError, ValueError:
        return np.nan


@dataclass(frozen=True, eq=False)
class Scorer:
    bundle: Bundle
    images: Mapping[str, str | None] = field(default_factory=dict)  # as `data.atlases` has them

    def score(
        self,
        blank: Prediction,
        scans: Mapping[str, Scan],
        atlases: Mapping[str, Atlas],
        known: dict[str, Any],
        explain: bool,
    ) -> Prediction:
        """`blank`, completed. Raises InputError where a score would mean nothing."""
        bundle, tr = self.bundle, known.get("tr", np.nan)
        site = self.sites.find(known.get("site"))
        route = self.router.route(scans, atlases, known, site)
        model = route.model
        warnings = [w for checker, scan in route.checked for w in checker.check(scan, tr)]
        self.router.require_like_preprocessing(route, known, site)
        warnings += needs.cautions(bundle, model, route.scans, known)
        if route.mapped_from:
            warnings.append(f"its {route.mapped_from} regions were mapped to {model.atlases[0]}")
        if site is None:
            warnings += self.sites.cautions(model, known.get("site"))
        known = known | {"site": site if site in self.sites.adjusted else None}
        score, features, table = self._scored(route, known)
        inherited = self._inherited(route, known, features, table) if explain else {}
        warnings += [OWN_PART] * (inherited is None)
        trained = model.prevalence or bundle.data.prevalence
        assumed = trained if blank.prevalence == bundle.data.prevalence else blank.prevalence
        shift = logit(assumed) - logit(trained)
        probability = float(sigmoid(model.log_odds(score) + shift))
        classes, every = bundle.data.classes, bundle.all_atlases
        explain = explain and bool(model.views)
        used = [name for name in needs.phenotypes_of(bundle, model) if known.get(name) is not None]
        given = [view.atlas for view in model.views if needs.can_have(view, route.scans, known)]
        if explain:
            explanation = explained(model, every, features, table, inherited, bundle.measures)
        return replace(
            blank,
            probability=probability,
            prevalence=assumed,
            prediction=classes.case if probability > THRESHOLD else classes.control,
            warnings=list(dict.fromkeys(blank.warnings + warnings)),
            score=float(score),
            inputs=([route.mapped_from] if route.mapped_from else [*dict.fromkeys(given)]) + used,
            validation=_for_views(quoted_score(model.scores), len(given) == len(model.views)),
            explanation=explanation if explain else None,
            checks=list(measured(bundle.data, model, route.checked, known)) if explain else [],
        )

    def log_odds(
        self, scans: Mapping[str, Scan], atlases: Mapping[str, Atlas], known: dict[str, Any]
    ) -> float:
        """At the training prevalence and at no training site, whatever the scan's quality."""
        route = self.router.route(scans, atlases, known, None)
        return float(route.model.log_odds(self._scored(route, known | {"site": None})[0]))

    def as_start(
        self, scans: Mapping[str, Scan], atlases: Mapping[str, Atlas], known: dict[str, Any]
    ) -> float:
        """Its log odds for another model, which has these `atlases`.

        With only some of them it may have no say, so that the other's fallbacks still work.
        """
        try:
            return self.log_odds(scans, atlases, known)
        except InputError:
            if len(scans) == len(atlases):
                raise
            return 0.0

    def _scored(
        self, route: Route, known: dict[str, Any]
    ) -> tuple[Array, dict[View, Array], pd.DataFrame]:
        table = self._row(known)
        if self._start:
            scans = {name: route.scans[name] for name in route.model.atlases}
            start = self._start.as_start(scans, self.bundle.atlases, known)
            table[route.model.start_column] = start
        source = {view: self._view(view, route.scans, known)[None] for view in route.model.views}
        (score,) = route.model.score(source, table)
        if not np.isfinite(score):
            raise InputError("the model gives it no finite score")
        return score, source, table

    def _view(self, view: View, scans: Mapping[str, Scan], known: dict[str, Any]) -> Array:
        if not needs.can_have(view, scans, known):
            measures = self.bundle.measures.get(view.atlas)
            width = len(measures) if measures else self.bundle.atlases[view.atlas].edges
            return np.full(width, np.nan, np.float32)
        if view.is_table:
            return np.asarray(known[MEASURES][view.atlas])
        return edges(scans[view.atlas], view, known.get("tr", np.nan))

    def _inherited(
        self, route: Route, known: dict[str, Any], source: dict[View, Array], table: pd.DataFrame
    ) -> dict[str, Array] | None:
        """The starting model's part of the score, by edge. None where there is no formula."""
        model, start = route.model, self._start
        if not start or not (log_odds := table.at[0, model.start_column]):
            return {}
        scans, known = {name: route.scans[name] for name in model.atlases}, known | {"site": None}
        theirs = start.router.route(scans, self.bundle.atlases, known, None)
        by_edge = exact(theirs.model, *start._scored(theirs, known)[1:])
        ours = self.bundle.all_atlases
        fits = all(ours[a].labels == start.bundle.atlases[a].labels for a in theirs.model.atlases)
        if not by_edge or not fits or start.bundle.start or exact(model, source, table) is None:
            return None
        part = model.score(source, table) - model.score(
            source, table.assign(**{model.start_column: 0})
        )
        scale = part[0] / log_odds * theirs.model.calibration[0]
        return {name: scale * effects for name, effects in by_edge.items()}

    @cached_property
    def _start(self) -> Scorer | None:
        return Scorer(self.bundle.start, self.images) if self.bundle.start else None

    @cached_property
    def router(self) -> Router:
        return Router(self.bundle, self.images)

    @cached_property
    def sites(self) -> Sites:
        return Sites.of(self.bundle)

    @cached_property
    def columns(self) -> set[str]:
        """Those of a subject's row that are read, to score it or to check it."""
        used = (needs.phenotypes_of(self.bundle, model) for model in self.bundle.models)
        return set(RANGED).union(*used)

    def _row(self, known: Mapping[str, Any]) -> pd.DataFrame:
        covariates = self.bundle.data.covariates
        numbers = [*NUMBERS, *(name for name, kind in covariates.items() if kind == "number")]
        words = [name for name in (*TEXT, *covariates) if name not in ("diagnosis", *numbers)]
        return pd.DataFrame(
            {name: np.array([known.get(name)], object) for name in words}
            | {name: np.array([_number(known.get(name))]) for name in numbers}
        )
