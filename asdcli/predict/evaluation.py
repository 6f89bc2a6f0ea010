"""A frozen model on a labelled cohort."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from asdcli.analysis.calibration import reliability
from asdcli.analysis.intervals import Sampling, intervals
from asdcli.cohort.schema import listed
from asdcli.cohort.table import is_case
from asdcli.errors import InputError
from asdcli.inputs.subjects import Subject
from asdcli.params import Classes
from asdcli.predict.display import print_table, say
from asdcli.predict.needs import FLAT
from asdcli.predict.overlap import best_expected_auc, signs_of_overlap
from asdcli.predict.predictor import Predictor
from asdcli.predict.results import Prediction
from asdcli.report import words


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Of one or more models on the same subjects."""

    rows: pd.DataFrame  # the long table of predictions
    metrics: pd.DataFrame
    calibration: pd.DataFrame
    classes: Classes

    @classmethod
    def of(cls, rows: pd.DataFrame, classes: Classes) -> "Evaluation":
        """`rows` has model, subject, group, site, diagnosis, score and probability."""
        # Only calibration puts different fits on one scale. Where it is flat, scores break the tie.
        rank = rows.groupby(["probability", "score"]).ngroup().astype(float)
        rows = rows.assign(repeat=0, fold=0, score=rank)
        groups = rows.drop_duplicates("subject").set_index("subject")["group"]
        metrics = intervals(rows, Sampling(groups)).drop(columns=["sd", "repeats"])
        return cls(rows, metrics, reliability(rows), classes)

    def to_dict(self) -> list[dict[str, Any]]:
        def records(table: pd.DataFrame, model: str) -> pd.DataFrame:
            own = table[table["model"] == model].drop(columns="model")
            return own.astype(object).where(own.notna(), None)

        return [
            {
                "model": model,
                "subjects": len(rows),
                self.classes.case: int(is_case(rows).sum()),
                "metrics": records(self.metrics, model).set_index("metric").to_dict("index"),
                "calibration": records(self.calibration, model).to_dict("records"),
            }
            for model, rows in self.rows.groupby("model", sort=False)
        ]

    def show(self) -> None:
        for model, rows in self.rows.groupby("model", sort=False):
            case, cases = self.classes.case, is_case(rows).sum()
            say(f"{model} on {words.count(len(rows), 'subject')}, {cases:,} with {case}")
            metrics = self.metrics[self.metrics["model"] == model].set_index("metric")
            found = [
                (name, words.number(row["value"]), words.span(row["low"], row["high"]))
                for key, name in words.METRIC_NAMES.items()
                for row in [metrics.loc[key]]
            ]
            print_table(["Metric"], ["Value", "95% interval"], found)
            bins = self.calibration[self.calibration["model"] == model].itertuples()
            found = [(f"{b.predicted:.2f}", f"{b.observed:.2f}", f"{b.subjects:,}") for b in bins]
            print_table([], [f"Mean P({case})", f"Share with {case}", "Subjects"], found)


def require_diagnoses(subjects: Sequence[Subject]) -> None:
    """Refuse, before any scoring, a cohort that has no diagnoses."""
    if not any("diagnosis" in subject.phenotypes for subject in subjects):
        causes = [s.bad_cells["diagnosis"] for s in subjects if "diagnosis" in s.bad_cells]
        raise InputError(
            "no subject has a diagnosis: expected a table, or a folder with participants.csv, "
            f"that has a `diagnosis` column{listed(causes[:5])}"
        )


def evaluate(
    subjects: Sequence[Subject], predictions: Sequence[Prediction], classes: Classes
) -> tuple[Evaluation | None, list[tuple[str, str]]]:
    """The evaluation, if anyone was scored, and who was left out of it, and why."""
    rows, left_out = [], []
    for place, (subject, result) in enumerate(zip(subjects, predictions, strict=True)):
        known = subject.phenotypes
        if result.error or "diagnosis" not in known:
            reason = result.error or subject.bad_cells.get("diagnosis", "no diagnosis")
            left_out.append((subject.id, reason))
            continue
        rows.append(
            {
                "model": result.model,
                "subject": place,
                "group": known.get("group", place),
                "site": known.get("site", ""),
                "diagnosis": known["diagnosis"],
                "score": result.score,
                "probability": result.probability,
            }
        )
    return Evaluation.of(pd.DataFrame(rows), classes) if rows else None, left_out


def warnings(
    predictor: Predictor,
    subjects: Sequence[Subject],
    results: Sequence[Prediction],
    scored: Evaluation,
) -> list[str]:
    """About the evaluation as a whole."""
    found = [predictor.note] if predictor.note else []
    if any(FLAT in result.warnings for result in results):
        found.append(FLAT)
    if sign := next(signs_of_overlap(predictor.bundle.data, predictor.trainees, subjects), None):
        found.append(f"{sign}. Scores on training subjects are far too high")
    elif scored.metrics.set_index("metric").at["auc", "low"] > best_expected_auc(predictor.bundle):
        found.append(
            "the AUC is well above the model's own on held-out subjects. It may have been trained "
            "on these under other ids, or a confound may separate them"
        )
    if len({subject.phenotypes.get("diagnosis") for subject in subjects} - {None}) < 2:
        found.append("every subject has the same diagnosis, so most metrics are undefined")
    return found
