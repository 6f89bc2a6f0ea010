"""A frozen model on a labelled cohort: who counts, and what the figures should be read with."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from asdcli.cohort.ids import id_key
from asdcli.cohort.schema import listed, some
from asdcli.cohort.table import NUMBERS, SCAN_FACTS, TEXT
from asdcli.errors import InputError
from asdcli.inputs.repeats import linked, repeats
from asdcli.inputs.screening import ONLY_SITE
from asdcli.inputs.subjects import Subject
from asdcli.predict.evaluation import Evaluation
from asdcli.predict.needs import FLAT
from asdcli.predict.overlap import best_expected_auc, signs_of_overlap
from asdcli.predict.predictor import Attempt, Predictor
from asdcli.predict.results import SIMULATED_SCAN, Prediction


def with_covariates(predictor: Predictor, names: Sequence[str]) -> Predictor:
    """The same model, reading these columns too. Those of our own are read anyway."""
    further = (name for name in names if name.lower() not in (*TEXT, *NUMBERS, *SCAN_FACTS))
    covariates = list(dict.fromkeys([*predictor.data.covariates, *further]))
    return replace(predictor, data=predictor.data.model_copy(update={"covariates": covariates}))


@dataclass(frozen=True, eq=False)
class Validation:
    predictor: Predictor
    subjects: Sequence[Subject]
    attempts: Sequence[Attempt]

    @classmethod
    def of(
        cls,
        predictor: Predictor,
        subjects: Sequence[Subject],
        prevalence: float | None,
        options: Mapping[str, Any],
    ) -> Validation:
        if not any("diagnosis" in subject.phenotypes for subject in subjects):
            causes = [
                s.bad_cells.get("diagnosis") or (s.left_out and s.faults[0]) for s in subjects
            ]
            raise InputError(
                "no subject has a diagnosis that the model knows, {case} or {control}: expected a "
                "table, or a folder with participants.csv, that has a `diagnosis` column".format(
                    **predictor.data.classes.model_dump()
                )
                + listed(list(dict.fromkeys(filter(None, causes)))[:5])
            )
        attempts = predictor.attempts(subjects, prevalence, options=options, sketched=True)
        return cls(predictor, subjects, attempts)

    @property
    def predictions(self) -> list[Prediction]:
        return [attempt.prediction for attempt in self.attempts]

    @property
    def is_simulated(self) -> bool:
        return any(SIMULATED_SCAN in result.warnings for result in self.predictions)

    def left_out(self, *, by_design: bool) -> list[tuple[str, str]]:
        """Ids and reasons: those of another group or task, or else those with a fault."""
        return [(s.id, why) for s, why in self.unscored if bool(s.left_out) == by_design]

    @property
    def unscored(self) -> list[tuple[Subject, str]]:
        return [
            (subject, result.error or subject.bad_cells.get("diagnosis", "no diagnosis"))
            for subject, result in zip(self.subjects, self.predictions, strict=True)
            if result.error or "diagnosis" not in subject.phenotypes
        ]

    @cached_property
    def evaluation(self) -> Evaluation | None:
        """None if nobody was scored. Relatives and repeated scans count once in its intervals."""
        rows = pd.DataFrame(
            {
                "model": attempt.prediction.model,
                "person": id_key(subject.person),
                "group": id_key(subject.group),
                "runs": attempt.known.get("runs", 1),
                "site": subject.phenotypes.get("site", ONLY_SITE),
                "diagnosis": subject.phenotypes["diagnosis"],
                "score": attempt.prediction.score,
                "probability": attempt.prediction.probability,
            }
            for subject, attempt in self.scored
        )
        if rows.empty:
            return None
        related = [list(places) for places in rows.groupby("group").indices.values()]
        rows = rows.assign(subject=rows.index, group=linked(len(rows), related + self._repeats))
        return Evaluation.of(rows, self.predictor.data.classes)

    @property
    def repeated(self) -> list[list[str]]:
        """The ids of subjects that have the same scan."""
        return [[self.scored[place][0].id for place in places] for places in self._repeats]

    def warnings(self) -> Iterator[str]:
        """About the evaluation as a whole."""
        bundle, scored = self.predictor.bundle, [subject for subject, _ in self.scored]
        yield from filter(None, [self.predictor.note])
        if self.is_simulated:
            yield "the cohort is SIMULATED, so these scores say nothing about real people"
        if any(FLAT in result.warnings for result in self.predictions):
            yield FLAT
        if self.repeated:
            sets = some(" = ".join(ids) for ids in self.repeated)
            yield f"these subjects have the same scan, so the intervals count it once: {sets}"
        included = [subject for subject in self.subjects if not subject.left_out]
        metrics = self.evaluation.metrics.set_index("metric") if self.evaluation else None
        if sign := next(signs_of_overlap(bundle.data, self.predictor.trainees, included), None):
            yield f"{sign}. Scores on training subjects are far too high"
        elif metrics is not None and metrics.at["auc", "low"] > best_expected_auc(bundle):
            yield (
                "the AUC is well above the model's own on held-out subjects. It may have been "
                "trained on these under other ids, or a confound may separate them"
            )
        if len({subject.phenotypes["diagnosis"] for subject in scored}) < 2:
            yield "every subject has the same diagnosis, so most metrics are undefined"

    @cached_property
    def scored(self) -> list[tuple[Subject, Attempt]]:
        return [
            (subject, attempt)
            for subject, attempt in zip(self.subjects, self.attempts, strict=True)
            if not attempt.prediction.error and "diagnosis" in subject.phenotypes
        ]

    @cached_property
    def _repeats(self) -> list[list[int]]:
        """Places in `scored`. A subject may have any atlas."""
        found = set()
        for atlas in {name for _, attempt in self.scored for name in attempt.sketches}:
            own = {
                place: attempt.sketches[atlas]
                for place, (_, attempt) in enumerate(self.scored)
                if atlas in attempt.sketches
            }
            places = list(own)
            found |= {tuple(places[at] for at in same) for same in repeats(list(own.values()))}
        return sorted(map(list, found))
