"""Counts that tell people from their sessions and runs, and name the cohort's classes."""

import pandas as pd

from asdcli.cohort.table import is_case
from asdcli.params import Classes
from asdcli.report import words


def unit(table: pd.DataFrame) -> str:
    """What a row is."""
    return "subject" if table["person"].is_unique else "session"


def headcount(table: pd.DataFrame) -> str:
    """Such as '60 subjects', '60 people with 240 runs' or '60 people with 120 sessions'."""
    people, runs = table["person"].nunique(), int(table["runs"].sum())
    scans = [words.count(len(table), "session")] * (len(table) > people)
    scans += [words.count(runs, "run")] * (runs > len(table))
    if not scans:
        return words.count(people, "subject")
    return f"{words.count(people, 'person', 'people')} with {words.listing(scans)}"


def by_class(table: pd.DataFrame, classes: Classes) -> str:
    """People in each class, such as '30 with autism, 31 controls' or '30 ADHD, 31 TD'."""
    y, default = is_case(table), Classes()
    cases, controls = (table["person"][side].nunique() for side in (y, ~y))
    first = f"{cases:,} {'with ' * (classes.case == default.case)}{classes.case}"
    plural = None if classes.control == default.control else classes.control
    both = cases + controls - table["person"].nunique()
    changed = f", {both:,} of them counted in both" if both else ""
    return f"{first}, {words.count(controls, classes.control, plural)}{changed}"
