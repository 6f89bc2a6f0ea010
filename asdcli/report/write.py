"""The whole report for a run."""

from collections.abc import Sequence
from pathlib import Path

from asdcli.report import counts, words
from asdcli.report.page import Page, Section
from asdcli.report.run import Run
from asdcli.report.sections import (
    checklist,
    cohort,
    confounds,
    importance,
    learning,
    methods,
    models,
    overview,
    subgroups,
    transfer,
)


def write_report(
    run: Run,
    folder: Path,
    extra: Sequence[Section] = (),
    title: str = "",
    name_repeats: bool = False,
    kept: Path | None = None,
) -> Path:
    """Write report.html, figures/ and tables/, all of them aggregates, and return the page's path.

    `extra` sections follow the first screen. Only `name_repeats` puts any id in the page.
    `kept` is as `Page.write` takes it.
    """
    parts = (subgroups, confounds, importance, methods, checklist)
    sections = [overview.section(run), *extra, *transfer.sections(run)]
    sections.append(cohort.section(run, name_repeats))
    sections += [models.section(run), *learning.sections(run)]
    sections += [part.section(run) for part in parts]
    case, subjects = run.classes.case, counts.headcount(run.subjects)
    more = " and other measures" * any(map(run.tables_of, run.models))
    usual = f"{case[0].upper()}{case[1:]} classification from resting-state connectivity{more}"
    sites = words.count(run.subjects["site"].nunique(), "site")
    data = f"{subjects} at {sites}, from {run.cohort.description}, tested by {run.split}."
    if "abide1" in run.cohort.source:
        data += " ABIDE I is from Di Martino et al., 2014 and Craddock et al., 2013."
    if run.cohort.simulated:
        data += f" These results say nothing about {case}."
    colours = {model: run.palette.colour(model) for model in run.ranking}
    return Page(title or usual, data, run.cohort.simulated, sections, colours).write(folder, kept)
