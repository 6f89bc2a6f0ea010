"""The page of `evaluate --report`: the pipeline's sections, for a model that was only applied."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli.analysis.calibration import recalibration
from asdcli.analysis.subsets import MIN_PER_DIAGNOSIS
from asdcli.cohort.table import CASE, CONTROL, is_case
from asdcli.errors import InputError
from asdcli.params import Evaluate
from asdcli.predict import display, validation_text
from asdcli.predict.provenance import about_model
from asdcli.predict.validated import Validated
from asdcli.predict.validation import Validation
from asdcli.report import counts, words
from asdcli.report.page import Alert, Attachment, Block, Note, Page, Section, Table
from asdcli.report.sections import cohort, confounds, models, overview, subgroups

TERMS = {
    "slope": ("Slope", "1", "probabilities are too extreme", "probabilities are too cautious"),
    "intercept": ("Intercept", "0", "probabilities are too high", "probabilities are too low"),
}


def write_validation(validation: Validation, folder: Path, prevalence: float | None) -> Path:
    """`prevalence` is the one that the user gave, if any."""
    evaluation, predictor = validation.evaluation, validation.predictor
    assert evaluation is not None
    sizes = evaluation.rows.drop_duplicates("group")["diagnosis"].value_counts()
    for diagnosis in (CASE, CONTROL):
        if (size := sizes.get(diagnosis, 0)) < MIN_PER_DIAGNOSIS:
            raise InputError(
                f"--report needs {MIN_PER_DIAGNOSIS} unrelated people of each diagnosis, and "
                f"{size} of {getattr(evaluation.classes, diagnosis)} could be scored"
            )
    settings = Evaluate(prevalence=prevalence) if prevalence else Evaluate()
    run, recalibrated = Validated(validation, evaluation, settings), recalibration(evaluation.rows)
    warnings = list(validation.warnings())
    first = overview.section(run)
    scored = [attempt.prediction for _, attempt in validation.scored]
    sections = [
        Section(first.title, [*map(Alert, map(words.sentence, warnings)), *first.blocks]),
        Section("The model", [*about_model(predictor, scored), *_cautions(run, warnings)]),
        _cohort(run),
        Section("Performance", list(_performance(run, recalibrated))),
        subgroups.section(run),
        Section("Confounds", [*confounds.verdicts(run), *confounds.controlled(run)]),
        *validation_text.sections(run, recalibrated, warnings),
    ]
    sites = words.count(run.subjects["site"].nunique(), "site")
    data = (
        f"{counts.headcount(run.subjects)} at {sites}, scored by {run.best}, a frozen model that "
        f"was trained on {predictor.trained_on}."
    )
    title = f"External validation of a model of {run.classes.case}"
    simulated = run.bundle.data.simulated or validation.is_simulated
    return Page(title, data, simulated, sections, run.colours).write(folder)


def _cautions(run: Validated, said: list[str]) -> Iterator[Block]:
    """The subjects' own warnings, counted by kind."""
    warned = (
        (subject.id, warning)
        for subject, attempt in run.validation.scored
        for warning in attempt.prediction.warnings
        if warning not in said
    )
    rows = [
        (len(dict(kind)), display.FILE_NAME.sub("", kind[0][1])) for kind in display.alike(warned)
    ]
    if rows:
        caption = "Warnings about those who were scored. A number is the first such person's."
        heading = f"{run.unit.capitalize()}s"
        yield Table("warnings", caption, pd.DataFrame(rows, columns=[heading, "Warning"]))


def _cohort(run: Validated) -> Section:
    section, excluded = cohort.section(run), run.cohort.excluded
    flow, *rest = section.blocks
    listed = Attachment("excluded.csv", "Who was left out, and why in full:", excluded)
    return Section(section.title, [flow, *[listed] * bool(len(excluded)), *rest])


def _performance(run: Validated, recalibrated: pd.DataFrame) -> Iterator[Block]:
    if run.baselines:
        yield validation_text.baselines(run)
    yield from models.metrics(run)
    if run.baselines:
        yield from models.comparisons(run)
    slope, offset = recalibrated.loc[["slope", "offset"], "value"]
    yield from models.curves(run, None if np.isnan(slope) else (slope, offset))
    yield from _recalibration(run, recalibrated.loc[list(TERMS)])
    yield from models.calls(run, run.settings.prevalence)


def _recalibration(run: Validated, recalibrated: pd.DataFrame) -> Iterator[Block]:
    rows = []
    for (value, low, high), (name, ideal, below, above) in zip(
        recalibrated.to_numpy(), TERMS.values(), strict=True
    ):
        reading = below if high < int(ideal) else above if low > int(ideal) else "no fault is shown"
        figures = words.number(value, ".2f"), words.span(low, high)
        rows.append((name, *figures, ideal, "undefined" if np.isnan(value) else reading))
    shown = pd.DataFrame(rows, columns=["Calibration", "Value", "95% interval", "Ideal", "Reading"])
    caption = (
        "The slope is from a logistic regression of the diagnosis on the model's log odds, and "
        "the intercept from one with the slope held at 1."
    )
    yield Table("calibration", caption, recalibrated.reset_index(), shown)
    if recalibrated["value"].isna().any():
        yield Note("There is no slope where probabilities are all alike, or part the two groups.")
    share, assumed = is_case(run.subjects).mean(), run.validation.predictions[0].prevalence
    expected = np.log(share / (1 - share) * (1 - assumed) / assumed)
    yield Note(
        f"The probabilities assume that {100 * assumed:.3g}% of people have {run.classes.case}, "
        f"and {share:.0%} of this cohort do. That alone would make the intercept "
        f"{words.number(expected, '+.2f')}."
    )
