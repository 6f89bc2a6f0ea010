"""A saved model at work. Each subject is scored alone, so no result depends on its batch."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from asdcli._util.logistic import sigmoid
from asdcli.analysis.metrics import THRESHOLD
from asdcli.bundle.contents import RANGED, Bundle
from asdcli.cohort.scans import Scan
from asdcli.cohort.table import CATEGORIES, CONTROL, NUMBERS, TEXT
from asdcli.connectivity.views import edges
from asdcli.errors import InputError
from asdcli.inputs.formats.grid import Grid
from asdcli.inputs.names import id_key
from asdcli.inputs.series import scan_in_grid
from asdcli.inputs.subjects import Subject, clean_phenotypes, find_subjects
from asdcli.params import Data, unknown
from asdcli.predict import needs
from asdcli.predict.checks import Checker, checkers
from asdcli.predict.explanation import explain as explained
from asdcli.predict.results import Prediction, quoted_score

OPTIONS = [name for name in ("site", *CATEGORIES, *NUMBERS) if name != "diagnosis"]
SHARED = ("site", "tr", "eyes")  # many subjects may well have one value of these
TRAINED_ON_ID = "the model was trained on a subject with this id, whose score is far too sure"
SUBJECTS_PER_TASK = 50
WORTH_PROCESSES = 300  # subjects; for fewer, starting workers takes longer than it saves


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """Made by `asdcli.load_model`."""

    bundle: Bundle
    name: str  # the model's, with where it came from
    note: str = ""  # why the project's own model was passed over
    data: Data = field(default_factory=Data)  # how to read tables and folders
    training_ids: frozenset[str] = frozenset()  # as `id_key`s, where the project still has them

    def __repr__(self) -> str:
        return f"<{self.name}, trained on {self.trained_on}>"

    @property
    def trained_on(self) -> str:
        data = self.bundle.data
        source = data.description.replace("simulated", "SIMULATED")
        return f"{source}: {data.subjects:,} subjects at {data.sites} site{'s' * (data.sites > 1)}"

    def predict(
        self,
        *paths: str | os.PathLike[str],
        prevalence: float | None = None,
        explain: bool = False,
        **phenotypes: Any,
    ) -> list[Prediction]:
        """Score series files, folders and tables. A refused subject's result has an `error`."""
        return self.predict_subjects(self.find(paths), prevalence, explain, phenotypes)

    def predict_series(
        self,
        series: Any,
        *,
        prevalence: float | None = None,
        explain: bool = False,
        **phenotypes: Any,
    ) -> Prediction:
        """Score one array, or a dict of them by atlas. Raises InputError if it is refused."""
        atlases, scans = self.bundle.atlases, {}
        for name, given in series.items() if isinstance(series, dict) else [(None, series)]:
            if name not in (None, *atlases):
                raise InputError(unknown("atlas", str(name), list(atlases)))
            atlas, scan = scan_in_grid(
                _grid(given), [a for a in atlases.values() if name in (None, a.name)]
            )
            scans[atlas.name] = scan
        blank = self._blank("subject", prevalence)
        with threadpool_limits(1):
            return self._score(blank, scans, _cleaned(phenotypes), explain)

    def find(self, paths: Sequence[str | os.PathLike[str]]) -> list[Subject]:
        return find_subjects([Path(path) for path in paths], list(self.bundle.atlases), self.data)

    def predict_subjects(
        self,
        subjects: Sequence[Subject],
        prevalence: float | None = None,
        explain: bool = False,
        options: Mapping[str, Any] | None = None,
    ) -> list[Prediction]:
        """`options` are phenotypes for every subject that has none of its own."""
        given, blank = _cleaned(options or {}), self._blank("", prevalence)
        if len(subjects) > 1 and (personal := [name for name in given if name not in SHARED]):
            warning = f"one {' and '.join(personal)} was given for all the subjects"
            blank = replace(blank, warnings=[warning])
        attempt = partial(self._attempt, blank, given, explain)
        if len(subjects) <= SUBJECTS_PER_TASK:
            with threadpool_limits(1):  # quicker at this size, and rounds as the workers do
                return list(map(attempt, subjects))
        from asdcli._util.parallel import LOCAL, run_tasks

        starts = range(0, len(subjects), SUBJECTS_PER_TASK)
        tasks = [subjects[start : start + SUBJECTS_PER_TASK] for start in starts]
        compute = LOCAL.model_copy(update={"workers": 1} if len(subjects) < WORTH_PROCESSES else {})
        done = run_tasks(
            partial(_attempt_all, attempt, Path.cwd()), tasks, "Scoring batches", compute
        )
        return [prediction for batch in done for prediction in batch]

    def _blank(self, subject: str, prevalence: float | None) -> Prediction:
        prevalence = self.bundle.data.prevalence if prevalence is None else prevalence
        if not 0 < prevalence < 1:
            raise InputError(
                f"prevalence: expected a share between 0 and 1, such as 0.01, not {prevalence:g}"
            )
        return Prediction(
            subject=subject, model=self.name, prevalence=prevalence, trained_on=self.trained_on
        )

    def _attempt(
        self, blank: Prediction, given: dict[str, Any], explain: bool, subject: Subject
    ) -> Prediction:
        known = given | subject.phenotypes
        overruled = [
            f"its own {name}, {known[name]}, was used in place of the option's {value}"
            for name, value in given.items()
            if known[name] != value
        ]
        seen = [TRAINED_ON_ID] * (id_key(subject.id) in self.training_ids)
        blank = replace(blank, subject=subject.id, warnings=blank.warnings + overruled + seen)
        # A bad cell in a column that the model never reads is no reason to refuse.
        bad_cells = [fault for name, fault in subject.bad_cells.items() if name in self._columns]
        try:
            if faults := bad_cells + subject.faults:
                raise InputError("; ".join(faults))
            atlases = list(self.bundle.atlases.values())
            scans = subject.scans(atlases) if atlases else {}
            return self._score(blank, scans, known, explain)
        except InputError as error:
            return replace(blank, error=str(error))

    def _score(
        self, blank: Prediction, scans: dict[str, Scan], known: dict[str, Any], explain: bool
    ) -> Prediction:
        fit = needs.best_model(self.bundle, scans, known)
        tr = known.get("tr", np.nan)
        warnings = [w for name in fit.atlases for w in self._checkers[name].check(scans[name], tr)]
        warnings += needs.cautions(self.bundle, fit, scans, known)
        known = known | {"site": self._sites.get(known.get("site", "").casefold())}
        table = _row(known)
        features = {view: edges(scans[view.atlas], view, tr)[None] for view in fit.views}
        (score,) = fit.score(features, table)
        if not np.isfinite(score):
            raise InputError("the model gives it no finite score")
        slope, intercept = fit.calibration
        shift = _log_odds(blank.prevalence) - _log_odds(self.bundle.data.prevalence)
        probability = float(sigmoid(slope * score + intercept + shift))
        explain = explain and bool(fit.views)
        used = [
            name for name in needs.phenotypes_of(self.bundle, fit) if known.get(name) is not None
        ]
        return replace(
            blank,
            probability=probability,
            prediction="autism" if probability > THRESHOLD else CONTROL,
            warnings=list(dict.fromkeys(blank.warnings + warnings)),
            score=float(score),
            inputs=fit.atlases + used,
            validation=quoted_score(fit.scores),
            explanation=explained(fit, self.bundle.atlases, features, table) if explain else None,
        )

    @cached_property
    def _checkers(self) -> dict[str, Checker]:
        return checkers(self.bundle)

    @cached_property
    def _sites(self) -> dict[str, str]:
        return needs.sites_of(self.bundle)

    @cached_property
    def _columns(self) -> set[str]:
        used = (needs.phenotypes_of(self.bundle, fit) for fit in self.bundle.models)
        return set(RANGED).union(*used)


def _attempt_all(
    attempt: Callable[[Subject], Prediction], folder: Path, subjects: Sequence[Subject]
) -> list[Prediction]:
    os.chdir(folder)  # a worker that is reused may have started in another
    return list(map(attempt, subjects))


def _cleaned(phenotypes: Mapping[str, Any]) -> dict[str, Any]:
    for name in phenotypes:
        if name not in OPTIONS:
            raise InputError(unknown("phenotype", name, OPTIONS))
    given = {name: value for name, value in phenotypes.items() if value is not None}
    return clean_phenotypes(given) if given else {}


def _grid(given: Any) -> Grid:
    try:
        values = np.array(given, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"expected an array of numbers ({error})") from None
    if values.ndim != 2 or not values.size:
        raise InputError(f"expected time points by regions, not an array of shape {values.shape}")
    return Grid(values, list(map(str, given.columns)) if isinstance(given, pd.DataFrame) else None)


def _row(known: Mapping[str, Any]) -> pd.DataFrame:
    text = {name: np.array([known.get(name)], object) for name in TEXT if name != "diagnosis"}
    return pd.DataFrame(text | {name: np.array([known.get(name, np.nan)]) for name in NUMBERS})


def _log_odds(share: float) -> float:
    return float(np.log(share / (1 - share)))
