"""What a prediction says."""

from dataclasses import asdict, dataclass, field
from typing import Any

from asdcli.model.score import Score

RESEARCH_ONLY = "For research only. This is not a diagnosis."
SCHEMES = {  # in the order of preference for quoting: a new site is the normal case
    "site": "at institutions that it never saw",
    "external": "on a second cohort",
    "kfold": "cross-validated at its training sites; expect less at a new site",
    "holdout": "on held-out subjects of its training sites; expect less at a new site",
    "inner": "on the inner folds that chose its settings, which is optimistic",
}


@dataclass(frozen=True)
class Contribution:
    """How far a connection, or all those between two networks, moved the log odds."""

    first: str
    second: str
    log_odds: float


@dataclass(frozen=True)
class Explanation:
    method: str  # `exact` or `occlusion`
    connections: list[Contribution]  # the largest few
    networks: list[Contribution]  # every pair, largest first


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """A refused subject has an `error`, and no probability."""

    subject: str
    probability: float | None = None
    prediction: str | None = None
    model: str
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    score: float | None = None
    prevalence: float  # the share of cases that the probability assumes
    trained_on: str
    inputs: list[str] = field(default_factory=list)  # what the fit that scored it used
    validation: Score | None = None  # how that fit did on other subjects
    explanation: Explanation | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"validation": self.validation and self.validation.model_dump()}


def quoted_score(scores: tuple[Score, ...]) -> Score | None:
    return min(scores, key=lambda score: list(SCHEMES).index(score.scheme), default=None)


def described(score: Score | None) -> str:
    if score is None or "auc" not in score.metrics:
        return "its accuracy was not measured"
    text = f"AUC {score.metrics['auc']:.2f}"
    if "auc" in score.intervals:
        text += " ({:.2f} to {:.2f})".format(*score.intervals["auc"])
    if "accuracy" in score.metrics:
        text += f", accuracy {score.metrics['accuracy']:.0%}"
    return f"{text}, {SCHEMES[score.scheme]}"
