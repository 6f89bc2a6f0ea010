"""Who was left out and why, and who the rest are."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from asdcli.analysis.confounds import covariates
from asdcli.analysis.groups import compare_groups
from asdcli.analysis.subsets import MIN_PER_DIAGNOSIS, WORDS, is_amount, levels
from asdcli.cohort.schema import some
from asdcli.cohort.table import CASE, CONTROL
from asdcli.report import counts, words
from asdcli.report.page import Block, Flow, Note, Section, Table
from asdcli.report.results import Results

MEASURES = {"age": ("Age, years", ".1f"), "fiq": ("IQ", ".0f"), "motion": ("Motion, mm", ".2f")}
MINUTES = "Minutes of data"
TOO_FEW = f"A dash stands for fewer than {MIN_PER_DIAGNOSIS} people."


def section(run: Results, name_repeats: bool = False) -> Section:
    blocks: list[Block] = [_flow(run), *map(Note, run.cohort.notes), *_repeats(run, name_repeats)]
    blocks += [*_groups(run), _demographics(run), *_lacking(run)]
    absent = [word for name, word in WORDS.items() if run.subjects[name].isna().all()]
    if absent:
        blocks.append(Note(f"The cohort has no values for {words.listing(absent, 'or')}."))
    return Section("Cohort", blocks)


def _flow(run: Results) -> Flow:
    kept, reasons = len(run.cohort.table), run.cohort.excluded["reason"].value_counts()
    left_out = [f"{count:,} left out: {reason}" for reason, count in reasons.items()]
    listed = words.count(kept + reasons.sum(), run.unit)
    steps = [(f"{listed} listed", left_out or ["Nobody left out"])]
    if kept > len(run.subjects):
        locked = f"{kept - len(run.subjects):,} set aside in the lockbox, and not described here"
        steps.append((f"{kept:,} eligible", [locked]))
    analysed = counts.headcount(run.subjects).removesuffix(" subjects")
    steps.append((f"{analysed} analysed: {counts.by_class(run.subjects, run.classes)}", []))
    return Flow(steps)


def _repeats(run: Results, name: bool) -> Iterator[Block]:
    if repeats := run.cohort.repeats:
        named = ": " + some(" = ".join(subjects) for subjects in repeats) if name else ""
        ids = sum(map(len, repeats))
        yield Note(
            f"{ids:,} ids share {words.count(len(repeats), 'scan')}{named}. Those with the same "
            "scan stay on one side of every split, and count as one in the intervals."
        )


def _lacking(run: Results) -> Iterator[Block]:
    subjects, names = run.subjects, {CASE: run.classes.case, CONTROL: run.classes.control}
    rows = [
        {"view": source}
        | {
            name: (subjects["subject"].isin(ids) & subjects["diagnosis"].eq(side)).sum()
            for side, name in names.items()
        }
        for source, ids in run.cohort.lacking.items()
    ]
    if rows:
        data, sizes = pd.DataFrame(rows), subjects["diagnosis"].value_counts()
        shown = {"View": data["view"]} | {
            f"Lacking it\n{name}": [
                f"{count:,} ({count / sizes[side]:.0%})" for count in data[name]
            ]
            for side, name in names.items()
        }
        caption = (
            "Who lacks an atlas or a table. They were trained on and tested with their other "
            "views, and no model is told who lacks what."
        )
        yield Table("lacking", caption, data, pd.DataFrame(shown))


def _groups(run: Results) -> Iterator[Block]:
    columns = {heading: column for column, (heading, _) in MEASURES.items()}
    columns |= {"Sex": "sex", MINUTES: "minutes"} | covariates(run.cohort)
    known = {name: column for name, column in columns.items() if run.subjects[column].notna().any()}
    if not known:
        return
    data = compare_groups(run.subjects.drop_duplicates("person"), known, run.classes)
    shown = {"Measure": (data["measure"] + ": " + data["level"]).str.removesuffix(": ")}
    for name in (run.classes.case, run.classes.control):
        facts = data[[f"{name}_{fact}" for fact in ("known", "mean", "sd", "count")]]
        shown[name] = [_cell(*row) for row in facts.to_numpy()]
    tests = data["p"].map(words.p_value) + "\n" + data["test"]
    shown["p"] = tests.mask(data["measure"].duplicated(), "")
    first = ", with one session of each person" if run.unit == "session" else ""
    caption = (
        f"The two groups{first}, as mean ± SD or as a count. The tests take people as unrelated, "
        f"and have no correction for their number. {TOO_FEW}"
    )
    yield Table("groups", caption, data, pd.DataFrame(shown))


def _cell(known: float, mean: float, sd: float, count: float) -> str:
    if known < MIN_PER_DIAGNOSIS:
        return words.MISSING
    is_number = np.isnan(count)
    value = _mean_and_sd(mean, sd) if is_number else f"{count:,.0f} ({count / known:.0%})"
    return f"{value}\nof {known:,.0f}"


def _mean_and_sd(mean: float, sd: float, form: str = "") -> str:
    form = form or (".1f" if sd >= 1 else ".2f" if sd >= 0.01 or sd < 1e-9 else ".2g")
    return words.MISSING if np.isnan(mean) else f"{words.number(mean, form)} ± {sd:{form}}"


def _demographics(run: Results) -> Table:
    subjects, further = run.subjects, list(run.cohort.covariates)
    names = {CASE: run.classes.case, CONTROL: run.classes.control}
    has_minutes = subjects["minutes"].notna().any()
    amounts = [*MEASURES, *["minutes"] * int(has_minutes)]
    amounts += [column for column in further if is_amount(subjects[column])]
    subjects = subjects.assign(**{c: levels(subjects[c]) for c in further if c not in amounts})
    groups = [("All sites", subjects), *(subjects.groupby("site") if run.has_sites else ())]
    data = pd.DataFrame(
        {"site": site, "diagnosis": name}
        | _describe(rows[rows["diagnosis"] == diagnosis], amounts, further)
        for site, rows in groups
        for diagnosis, name in names.items()
    )
    if run.unit == "subject":
        data = data.drop(columns="people")
    shown = {"Site": [site for site, _ in groups]}
    sides = {name: data[data["diagnosis"] == name] for name in names.values()}
    for name, side in sides.items():
        shown[f"{run.unit.capitalize()}s\n{name}"] = [f"{count:,}" for count in side["subjects"]]
    for name, side in sides.items() if subjects["sex"].notna().any() else ():
        shown[f"Female\n{name}"] = [words.number(share, ".0%") for share in side["female_share"]]
    for column, (heading, form) in MEASURES.items():
        for name, side in sides.items() if subjects[column].notna().any() else ():
            pairs = side[[f"{column}_mean", f"{column}_sd"]].to_numpy()
            shown[f"{heading}\n{name}"] = [_mean_and_sd(mean, sd, form) for mean, sd in pairs]
    caption = f"Demographics by site, as mean ± SD of those with a value. {TOO_FEW}"
    if more := [*["minutes of data"] * int(has_minutes), *further]:
        caption += f" The file has {words.listing(more)} too."
    return Table("demographics", caption, data, pd.DataFrame(shown))


def _describe(rows: pd.DataFrame, amounts: list[str], further: list[str]) -> dict[str, float]:
    def known(column: str) -> pd.Series:
        has_value = rows[column].notna()
        is_enough = rows["person"][has_value].nunique() >= MIN_PER_DIAGNOSIS
        return rows[column][has_value & is_enough]

    facts = {"subjects": len(rows), "people": rows["person"].nunique()}
    facts["female_share"] = (known("sex") == "female").mean()
    for column in dict.fromkeys([*amounts, *further]):
        values, facts[f"{column}_known"] = known(column), rows[column].count()
        if column in amounts:
            facts[f"{column}_mean"], facts[f"{column}_sd"] = values.mean(), values.std()
        else:
            facts |= {f"{column}_{v}_share": (values == v).mean() for v in values.cat.categories}
    return facts
