"""Predictions for people: in a terminal, and as a spreadsheet."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from asdcli._util.files import write_spreadsheet
from asdcli.cohort.schema import some
from asdcli.errors import InputError
from asdcli.inputs.folders import table_in
from asdcli.inputs.subjects import Subject
from asdcli.predict.predictor import Predictor
from asdcli.predict.results import RESEARCH_ONLY, Explanation, Prediction, described

SHOWN_NETWORKS = 5
RESULTS_HEADER = b"subject,probability,prediction,model,"  # a file that starts so may be replaced
# What differs between subjects that have the same fault: a file's name before it, and numbers.
FILE_NAME = re.compile(r"^.*?\.[a-zA-Z1][\w.]*: ")
PARTICULARS = re.compile(rf"{FILE_NAME.pattern}|\d+(?:[.,]\d+)*")
METHODS = {
    "exact": "exact contributions to the log odds",
    "occlusion": "the change in log odds against making each one average",
}


def say(text: str) -> None:
    print(_printable(text))


def print_table(left: Sequence[str], right: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The `left` columns hold text, and the `right` ones figures."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in left:
        table.add_column(name, overflow="fold")
    for name in right:
        table.add_column(name, justify="right", overflow="fold")
    for row in rows:
        table.add_row(*map(_printable, row))
    Console(markup=False, emoji=False, highlight=False).print(table)


def print_predictions(predictions: Sequence[Prediction], case: str) -> None:
    rows = [
        (p.subject, ", ".join(p.inputs), p.prediction, f"{p.probability:.3f}", _share(p.prevalence))
        if p.prediction
        else (p.subject, "", "refused", "", "")
        for p in predictions
    ]
    if any(p.prediction for p in predictions):
        print_table(["Subject", "Used", "Prediction"], [f"P({case})", "Assumed prevalence"], rows)
    for prediction in predictions:
        if prediction.explanation:
            _print_explanation(prediction.subject, prediction.explanation, case)


def print_notes(predictor: Predictor, predictions: Sequence[Prediction]) -> None:
    """The warnings, which model this was, and how good it is."""
    warned = ((p.subject, w) for p in predictions for w in p.warnings if w != predictor.note)
    for line in grouped(warned):
        say(f"Warning: {line}")
    say(f"Model: {predictor.name}. {predictor.note}".strip())
    say(f"Trained on {predictor.trained_on}.")
    if predictor.bundle.holds_subjects:
        say("This model holds its training subjects' features: share it only as you would them.")
    scores = {", ".join(p.inputs): p.validation for p in predictions if p.prediction}
    for inputs, score in scores.items():
        say(f"With {inputs}: {described(score)}.")
    trained = predictor.bundle.data.prevalence
    usual = {model.prevalence or trained for model in predictor.bundle.models}
    if any(p.prediction and p.prevalence not in usual for p in predictions):
        say(f"Accuracy was measured at the training prevalence, {_share(trained)}.")
    say(RESEARCH_ONLY)


def raise_refusals(refused: Sequence[tuple[str, str]], total: int) -> None:
    """End with the subjects that got no score, and why, if there are any."""
    sys.stdout.flush()
    lines = list(map(_printable, grouped(refused)))
    if lines and total == 1:
        raise InputError(lines[0])
    if lines:
        heading = f"{len(refused):,} of {total:,} subjects were not scored:"
        raise InputError("\n  ".join([heading, *lines]))


def alike(messages: Iterable[tuple[str, str]]) -> Iterable[list[tuple[str, str]]]:
    """Subjects and their messages, in sets that have the same or the like."""
    kinds = defaultdict(list)
    for subject, message in messages:
        kinds[PARTICULARS.sub("", message)].append((subject, message))
    return kinds.values()


def grouped(messages: Iterable[tuple[str, str]]) -> Iterator[str]:
    """A line for each of those sets."""
    for (first, message), *others in alike(messages):
        names = [name for name, _ in others]
        if all(other == message for _, other in others):
            yield f"{some([first, *names])}: {message}"
        else:
            yield f"{first}: {message}. Likewise {some(names)}"


def check_output(target: Path, paths: Sequence[Path], subjects: Sequence[Subject]) -> None:
    """Refuse, before any work, a target that is no CSV file or would replace a user's file."""
    if target.suffix.lower() != ".csv" or target.is_dir():
        raise InputError(f"--output: expected a file name that ends in .csv, not {target}")
    tables = [table_in(path) if path.is_dir() else path for path in paths]
    files = [path for subject in subjects for path in subject.paths]
    if target.exists() and any(p and p.exists() and p.samefile(target) for p in tables + files):
        raise InputError(f"--output: {target} is one of the inputs; choose another name")
    if target.exists() and not target.read_bytes().startswith(RESULTS_HEADER):
        raise InputError(f"--output: {target} exists, and holds no scores; choose another name")


def check_report(folder: Path) -> None:
    """Refuse, before any work, what can't be a folder."""
    if not next(path for path in (folder, *folder.parents) if os.path.lexists(path)).is_dir():
        raise InputError(f"--report: expected a folder, and a file is in the way of {folder}")


def announce(page: Path, as_json: bool) -> None:
    print(_printable(f"Report: {page}"), file=sys.stderr if as_json else sys.stdout)


def write_predictions(target: Path, predictions: Sequence[Prediction], **more: object) -> None:
    rows = [
        vars(p)
        | {
            "warnings": "; ".join(p.warnings),
            "inputs": ", ".join(p.inputs),
            "validation": described(p.validation) if p.prediction else None,
            "explanation": p.explanation and _in_one_cell(p.explanation),
        }
        for p in predictions
    ]
    write_spreadsheet(target, pd.DataFrame(rows).drop(columns="checks").assign(**more))


def _print_explanation(subject: str, explanation: Explanation, case: str) -> None:
    say(f"What moved {subject}, + towards {case} ({METHODS[explanation.method]}):")
    for title, what, contributions in (
        ("Region", "connections above", explanation.connections),
        ("Network", "pairs above", explanation.networks[:SHOWN_NETWORKS]),
    ):
        if rows := [(c.first, c.second, f"{c.log_odds:+.3f}") for c in contributions]:
            print_table([title, title], ["Log odds"], rows)
            say(f"{explanation.share_of(contributions, what).capitalize()}.")
    if explanation.measures:
        leading = explanation.measures[:SHOWN_NETWORKS]
        rows = [(c.first, c.second, f"{c.log_odds:+.3f}") for c in leading]
        print_table(["Table", "Measure"], ["Log odds"], rows)
        say(f"All its measures add {explanation.measures[-1].cumulative:+.2f} to the log odds.")
    say(
        "Region names and networks are model-labelled.\n"
        * bool(explanation.regions or explanation.networks)
    )


def _in_one_cell(explanation: Explanation) -> str:
    shown = explanation.connections + explanation.networks[:SHOWN_NETWORKS]
    shown += explanation.measures[:SHOWN_NETWORKS]
    return "; ".join(f"{c.first} ~ {c.second} {c.log_odds:+.3f}" for c in shown)


def _share(share: float) -> str:
    return f"{100 * share:.3g}%"


def _printable(text: str) -> str:
    """An id or a file name can't then send control codes to the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
