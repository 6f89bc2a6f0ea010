"""What a prediction says."""

from dataclasses import asdict, dataclass, field
from typing import Any

from asdcli.model.score import Score

RESEARCH_ONLY = "For research only. This is not a diagnosis."
SIMULATED_SCAN = "the scan is SIMULATED, so this says nothing about a real person"
PASSED, WARNING, NOT_CHECKED = "passed", "warning", "not checked"
CONNECTIONS = 10
NO_EFFECT = 0.005  # in log odds; a share of less would mean nothing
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
    cumulative: float  # how far it and all the larger ones moved them together


@dataclass(frozen=True)
class Explanation:
    method: str  # `exact` or `occlusion`
    log_odds: float  # how far all of the scan's connections moved them
    largest: list[Contribution]  # the connections that a page draws
    networks: list[Contribution]  # every pair, largest first
    regions: dict[str, float]  # each has half of its connections' effects; only where `exact`
    measures: list[Contribution]  # a table's name and a measure's, largest first; likewise

    @property
    def connections(self) -> list[Contribution]:
        """The few that are listed."""
        return self.largest[:CONNECTIONS]

    def share_of(self, leading: list[Contribution], what: str) -> str:
        """How much of the scan's effect the first of `largest` or `networks` explain."""
        part, whole = leading[-1].cumulative, self.log_odds
        text = f"the {len(leading)} {what} add {part:+z.2f} of the scan's {whole:+z.2f} in log odds"
        if abs(whole) < NO_EFFECT:
            return f"{text}; the rest cancel them"
        if round(share := part / whole, 2) < 0:
            return f"{text}: they pull the other way, so they explain none of it"
        return f"{text}, or {share:z.0%} of it" + "; the rest pull back" * (round(share, 2) > 1)


@dataclass(frozen=True)
class Check:
    name: str
    found: str
    limit: str
    verdict: str  # PASSED, WARNING or NOT_CHECKED; a scan that fails has no score


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """One subject's result. A subject who could not be scored has an `error` and no probability.

    Attributes
    ----------
    subject : str
        The id, from the table or the file's name.
    probability : float or None
        The calibrated probability of being a case.
    prediction : str or None
        The predicted class, such as "autism" or "control".
    model, trained_on : str
        The model's name and place, and a description of its training data.
    warnings : list of str
        Reasons to read the result with care.
    error : str or None
        Why the subject could not be scored.
    score : float or None
        The classifier's raw output, comparable only between subjects with the same `inputs`.
    prevalence : float
        The share of cases that the probability assumes.
    inputs : list of str
        The atlases and phenotypes that were used.
    validation : Score or None
        How that model did on held-out subjects: its `scheme`, `metrics` and `intervals`.
    explanation : Explanation or None
        With ``explain=True``, the `connections`, `networks` and `measures` that moved the score.
    checks : list of Check
        With ``explain=True``, each quality check's `name`, `found`, `limit` and `verdict`.
    """

    subject: str
    probability: float | None = None
    prediction: str | None = None
    model: str
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    score: float | None = None
    prevalence: float  # the share of cases that the probability assumes
    trained_on: str
    inputs: list[str] = field(default_factory=list)  # what the model that scored it used
    validation: Score | None = None  # how that model did on other subjects
    explanation: Explanation | None = None
    checks: list[Check] = field(default_factory=list)  # listed only with an explanation

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to plain values.

        Returns
        -------
        dict
            What `asdcli predict --json` prints for this subject.
        """
        found = asdict(self) | {"validation": self.validation and self.validation.model_dump()}
        if explanation := found["explanation"]:
            explanation["connections"] = explanation.pop("largest")[:CONNECTIONS]
            del explanation["regions"], explanation["measures"][CONNECTIONS:]
        return found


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
    return f"{text}, {SCHEMES[score.scheme]}" + f". {score.note.removesuffix('.')}" * bool(
        score.note
    )
