"""The page of `predict --report`: one subject's score, its checks, and what moved it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit

from asdcli._util.logistic import sigmoid
from asdcli.analysis.metrics import THRESHOLD
from asdcli.bundle.contents import Bundle
from asdcli.cohort.table import CASE, CONTROL
from asdcli.predict import explained_page
from asdcli.predict.predictor import Predictor
from asdcli.predict.provenance import about_model
from asdcli.predict.results import (
    NOT_CHECKED,
    PASSED,
    RESEARCH_ONLY,
    SCHEMES,
    SIMULATED_SCAN,
    WARNING,
    Prediction,
)
from asdcli.report import words
from asdcli.report.figures import scan
from asdcli.report.page import Alert, Block, Card, Cards, Figure, Note, Page, Section, Table

LONGEST_NAME = 80  # of a subject's folder


def write_scans(predictor: Predictor, results: Sequence[Prediction], top: Path) -> Iterator[Path]:
    """A page for each subject: in `top` for one, and otherwise in a folder named after each."""
    taken: set[str] = set()
    for result in results:
        name = re.sub(r"[^A-Za-z0-9_-]", "_", result.subject)[:LONGEST_NAME] or "_"
        while name.lower() in taken:
            name += "_"
        taken.add(name.lower())
        yield _page(predictor, result).write(top / name if len(results) > 1 else top)


def _page(predictor: Predictor, result: Prediction) -> Page:
    bundle = predictor.bundle
    if result.error:  # which takes the place of any earlier page, whose score would be stale
        sections = [Section("Summary", [Alert(f"There is no score: {result.error}")])]
    else:
        sections = [
            Section("Summary", list(_summary(bundle, result))),
            Section("Quality checks", list(_quality(result))),
            Section("What moved the score", list(explained_page.blocks(bundle, result))),
            Section("The model", list(about_model(predictor, [result]))),
        ]
    data = f"{bundle.name} was trained on {predictor.trained_on}. {RESEARCH_ONLY}"
    simulated = bundle.data.simulated or SIMULATED_SCAN in result.warnings
    return Page(f"The scan of {result.subject}", data, simulated, sections, {})


def share_below(quantiles: Sequence[float], value: float) -> float:
    """From evenly spaced quantiles. Ties count half."""
    levels = np.linspace(0, 1, len(quantiles))
    return float(np.interp([value - 1e-9, value + 1e-9], quantiles, levels).mean())


def _summary(bundle: Bundle, result: Prediction) -> Iterator[Block]:
    classes, score = bundle.data.classes, result.validation
    assert result.probability is not None
    called = f"The prediction is {result.prediction}: the threshold is {THRESHOLD}."
    assumed = f"It assumes a prevalence of {100 * result.prevalence:.3g}%."
    cards = [Card(f"Probability of {classes.case}", f"{result.probability:.3f}", [called, assumed])]
    blocks: list[Block] = []
    if score and {CASE, CONTROL} <= set(score.quantiles):
        shift = logit(result.prevalence) - logit(bundle.data.prevalence)
        quantiles = {
            name: sigmoid(logit(score.quantiles[side]) + shift)
            for side, name in classes.model_dump().items()
        }
        for name, values in quantiles.items():
            share = share_below(values.tolist(), result.probability)
            # The tails are known only by their ends.
            about = (
                "under 5%" if share < 0.05 else "over 95%" if share > 0.95 else f"about {share:.0%}"
            )
            cards.append(Card(f"Held out: {name}", about.capitalize(), ["scored below this scan."]))
        caption = (
            f"Scores of people whom the model was tested on, {SCHEMES[score.scheme]}. A twentieth "
            "of a group lies between two dots. The box holds its middle half, with the median."
        )
        caption += f" {words.sentence(score.note)}" if score.note else ""
        draw = partial(scan.position, quantiles, result.probability, classes.case)
        blocks.append(Figure("position", caption, draw))
    else:
        blocks.append(
            Note(
                "This model keeps no held-out scores for these inputs, so the scan can't be placed "
                "among them. One that is trained again does, for the inputs that it is tested with."
            )
        )
    yield Cards([*cards, _checks_card(result)])
    yield from map(Alert, map(words.sentence, result.warnings))
    yield from blocks


def _checks_card(result: Prediction) -> Card:
    verdicts = [check.verdict for check in result.checks]
    warned, unmade = verdicts.count(WARNING), verdicts.count(NOT_CHECKED)
    details = [f"{warned} gave a warning."] * bool(warned) + [f"{unmade} not made."] * bool(unmade)
    passed = f"{verdicts.count(PASSED)} of {len(verdicts) - unmade} passed"
    return Card("Quality checks", passed if len(verdicts) > unmade else "Not made", details)


def _quality(result: Prediction) -> Iterator[Block]:
    table = pd.DataFrame(map(astuple, result.checks), columns=["Check", "Found", "Limit", "Result"])
    caption = (
        "Whether the scan is like those that the model was trained on. This is no substitute for "
        "looking at the images."
    )
    yield Table("checks", caption, table)
