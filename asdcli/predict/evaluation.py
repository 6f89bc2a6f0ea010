"""The metrics of frozen models, as `evaluate` and `lockbox` give them."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from asdcli.analysis.calibration import reliability
from asdcli.analysis.intervals import Sampling, intervals
from asdcli.cohort.table import is_case
from asdcli.params import Classes
from asdcli.predict.display import print_table, say
from asdcli.report import words


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Of one or more models on the same subjects."""

    rows: pd.DataFrame  # the long table of predictions
    metrics: pd.DataFrame
    calibration: pd.DataFrame
    classes: Classes

    @classmethod
    def of(cls, rows: pd.DataFrame, classes: Classes) -> Evaluation:
        """`rows` is the long table of predictions, with each subject's person, group and runs."""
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
                **_sizes(rows),
                self.classes.case: int(is_case(rows).sum()),
                "metrics": records(self.metrics, model).set_index("metric").to_dict("index"),
                "calibration": records(self.calibration, model).to_dict("records"),
            }
            for model, rows in self.rows.groupby("model", sort=False)
        ]

    def show(self) -> None:
        for model, rows in self.rows.groupby("model", sort=False):
            case, cases = self.classes.case, is_case(rows).sum()
            people, scans = _sizes(rows).values()
            sizes = f" ({scans:,} scans of {people:,} people)" * (scans != people)
            say(f"{model} on {words.count(len(rows), 'subject')}{sizes}, {cases:,} with {case}")
            metrics = self.metrics[self.metrics["model"] == model].set_index("metric")
            found = [
                (name, words.number(row["value"]), words.span(row["low"], row["high"]))
                for key, name in words.METRIC_NAMES.items()
                for row in [metrics.loc[key]]
            ]
            print_table(["Metric"], ["Value", "95% interval"], found)
            bins = self.calibration[self.calibration["model"] == model].itertuples()
            found = [(f"{b.predicted:.2f}", f"{b.observed:.2f}", f"{b.subjects:,}") for b in bins]
            say("Calibration, in bins of subjects with similar probabilities:")
            print_table([], [f"Mean P({case})", f"Share with {case}", "Subjects"], found)


def _sizes(rows: pd.DataFrame) -> dict[str, int]:
    return {"people": rows["person"].nunique(), "scans": int(rows["runs"].fillna(1).sum())}
