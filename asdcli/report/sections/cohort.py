"""Who was left out and why, and who the rest are."""

import numpy as np
import pandas as pd

from asdcli.analysis.subsets import MIN_PER_DIAGNOSIS, WORDS
from asdcli.cohort.table import CASE, CONTROL, is_case
from asdcli.report import words
from asdcli.report.page import Block, Flow, Note, Section, Table
from asdcli.report.run import Run

MEASURES = {"age": ("Age, years", ".1f"), "fiq": ("IQ", ".0f"), "motion": ("Motion, mm", ".2f")}


def section(run: Run) -> Section:
    blocks: list[Block] = [_flow(run), _demographics(run)]
    absent = [word for name, word in WORDS.items() if run.people[name].isna().all()]
    if absent:
        blocks.append(Note(f"The cohort has no values for {words.listing(absent, 'or')}."))
    return Section("Cohort", blocks)


def _flow(run: Run) -> Flow:
    kept, reasons = len(run.cohort.table), run.cohort.excluded["reason"].value_counts()
    left_out = [f"{count:,} left out: {reason}" for reason, count in reasons.items()]
    steps = [
        (f"{words.count(kept + reasons.sum(), 'subject')} listed", left_out or ["None left out"])
    ]
    if kept > len(run.people):
        locked = f"{kept - len(run.people):,} set aside in the lockbox, and not described here"
        steps.append((f"{kept:,} eligible", [locked]))
    cases = is_case(run.people).sum()
    controls = words.count(len(run.people) - cases, "control")
    steps.append((f"{len(run.people):,} analysed: {cases:,} with autism, {controls}", []))
    return Flow(steps)


def _demographics(run: Run) -> Table:
    people = run.people
    groups = [("All sites", people), *(people.groupby("site") if run.has_sites else ())]
    data = pd.DataFrame(
        {"site": site, "diagnosis": diagnosis, **_describe(rows[rows["diagnosis"] == diagnosis])}
        for site, rows in groups
        for diagnosis in (CASE, CONTROL)
    )
    shown = {"Site": [site for site, _ in groups]}
    sides = {name: data[data["diagnosis"] == name] for name in (CASE, CONTROL)}
    for name, side in sides.items():
        shown[f"Subjects\n{name}"] = [f"{count:,}" for count in side["subjects"]]
    for name, side in sides.items() if people["sex"].notna().any() else ():
        shown[f"Female\n{name}"] = [words.number(share, ".0%") for share in side["female_share"]]
    for column, (heading, form) in MEASURES.items():
        for name, side in sides.items() if people[column].notna().any() else ():
            shown[f"{heading}\n{name}"] = [
                words.MISSING if np.isnan(mean) else f"{mean:{form}} ± {sd:{form}}"
                for mean, sd in zip(side[f"{column}_mean"], side[f"{column}_sd"], strict=True)
            ]
    caption = (
        "Demographics by site, as mean ± SD of those with a value. "
        f"A dash stands for fewer than {MIN_PER_DIAGNOSIS} people."
    )
    return Table("demographics", caption, data, pd.DataFrame(shown))


def _describe(rows: pd.DataFrame) -> dict[str, float]:
    def known(column: str) -> pd.Series:
        values = rows[column].dropna()
        return values if len(values) >= MIN_PER_DIAGNOSIS else values[:0]

    facts = {"subjects": len(rows), "female_share": (known("sex") == "female").mean()}
    for column in MEASURES:
        facts[f"{column}_known"] = rows[column].count()
        facts[f"{column}_mean"], facts[f"{column}_sd"] = known(column).mean(), known(column).std()
    return facts
