"""From everyone who was read to the cohort: checks, groups, and who is left out why."""

import hashlib
import json
import re
from collections import defaultdict

import numpy as np
import pandas as pd

from asdcli.cohort import schema
from asdcli.cohort.table import IDENTIFIERS, NUMBERS, SCAN_FACTS, TEXT, Cohort
from asdcli.errors import InputError
from asdcli.inputs.abide import institution_of
from asdcli.inputs.columns import covariate_column
from asdcli.inputs.filters import Verdict, is_listed, verdicts
from asdcli.inputs.groups import people_and_groups
from asdcli.inputs.intake import Intake
from asdcli.inputs.lacking import Needs, atlas_verdicts, who_has
from asdcli.inputs.repeats import linked
from asdcli.inputs.roster import EXAMPLE_DATA, EXCLUDED_COLUMNS, exclusions
from asdcli.inputs.runs import SAME_TR
from asdcli.params import Data, Filters

ONLY_SITE = "site"
MOST_LEVELS = 10  # a covariate with more numbers than this is no category, whatever else it holds
SECOND = "second:"  # before the second cohort's ids, sites and groups


def screen(intake: Intake, data: Data, filters: Filters, needs: Needs) -> tuple[Cohort, list[str]]:
    """The cohort, and the faults in tables and files that bar training on it."""
    parts, cell_faults = [], {}
    for cohort, rows in intake.table.groupby("cohort"):
        typed, cell_faults[cohort] = schema.checked(rows, data.classes, to_train=True)
        parts.append(typed)
    table = _identified(pd.concat(parts), intake.repeats).assign(scan=intake.table.index)
    table, notes = _with_scan_facts(table, intake.scans)
    table, covariates = _with_covariates(table, data.covariates)

    excluded = [_prefixed(intake.excluded, ["subject", "site"])[EXCLUDED_COLUMNS]]
    listed = is_listed(table, filters.exclude, excluded[0]["subject"])
    kept = pd.Series(True, table.index)
    misspelt = intake.table["diagnosis"].notna() & table["diagnosis"].isna()
    found: list[Verdict] = [(listed, "in validate.exclude", "")]
    found += [(misspelt, "unreadable diagnosis", ""), *verdicts(table, filters)]
    eligible = ~pd.concat([fails for fails, _, _ in found], axis=1).any(axis=1)
    for fails, reason, detail in (*found, *atlas_verdicts(intake, needs, eligible)):
        excluded.append(exclusions(table, reason, detail)[fails & kept])
        kept &= ~fails
    same_scan = pd.Series(linked(len(table), intake.repeats))
    if data.second.source and data.second.role == "test":
        trained = table["subject"][kept & (table["cohort"] == "first")].groupby(same_scan).first()
        twin = same_scan.map(trained).where(table["cohort"] == "second")
        detail = "the same scan as " + twin.astype(str)
        excluded.append(exclusions(table, "also in the first cohort", detail)[twin.notna() & kept])
        kept &= twin.isna()

    final = table.loc[kept, [*TEXT, *NUMBERS, *SCAN_FACTS, *covariates, "scan"]]
    scans = intake.scans[intake.scans["position"].isin(final["scan"])]
    sources = [
        "simulated folder" if about["description"] == EXAMPLE_DATA else source
        for about, source in zip(
            intake.cohorts.values(), filter(None, (data.source, data.second.source)), strict=False
        )
    ]
    has = who_has(intake)[kept]
    has = has.loc[:, has.any() | has.empty]  # a filter may leave nobody who has a view
    described = " and ".join(about["description"] for about in intake.cohorts.values())
    is_simulated = "simulated" in "+".join(sources)
    cohort = Cohort(
        table=final.reset_index(drop=True),
        excluded=pd.concat(excluded, ignore_index=True),
        atlases={name: atlas for name, atlas in intake.atlases.items() if name in has},
        source="+".join(sources),
        description=data.name + f" ({described})" * is_simulated if data.name else described,
        matrix_atlases=list(scans["atlas"][scans["time_points"].isna()].unique()),
        fingerprint=_fingerprint(final, scans, intake),
        unfiltered=table[list(IDENTIFIERS)],
        classes=data.classes,
        covariates=covariates,
        repeats=[list(ids) for _, ids in final["subject"].groupby(same_scan) if len(ids) > 1],
        notes=[*intake.notes, *notes],
        measures={name: taken.columns for name, taken in intake.measures.items() if name in has},
        lacking={name: list(final["subject"][~own]) for name, own in has.items() if not own.all()},
    )
    wanted = ~listed & table["other_group"].isna()
    return cohort, _faults(intake, cell_faults, set(table.index[wanted]))


def _faults(intake: Intake, cells: dict[str, list[schema.Fault]], wanted: set[int]) -> list[str]:
    """Once for all the subjects that share a cause."""
    found = []
    for cohort, about in intake.cohorts.items():
        name = about["table_name"] + " (second cohort)" * (cohort != "first")
        own = [fault for fault in cells.get(cohort, []) if fault.place in wanted]
        found += [f"{name}, {line}" for line in schema.by_cause(own)]
    rows = intake.table.dropna(subset="fault")
    files = [
        (place, f"row {row}: {fault}") for place, row, fault in rows[["row", "fault"]].itertuples()
    ]
    files += intake.scans.dropna(subset="fault")[["position", "fault"]].to_numpy().tolist()
    alike = defaultdict(list)
    for place, fault in files:
        if place in wanted:
            cause = re.sub(r"\(.*\)|[\d,.]+", "", fault.partition(": ")[2])
            alike[cause].append((fault, intake.table.at[place, "subject"]))
    for (fault, _), *others in alike.values():
        found.append(fault + f". Likewise for {schema.some(s for _, s in others)}" * bool(others))
    return found


def _prefixed(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    is_second = table["cohort"] == "second"
    marked = {name: table[name].map(f"{SECOND}{{}}".format, na_action="ignore") for name in columns}
    return table.assign(**{c: np.where(is_second, marked[c], table[c]) for c in columns})


def _identified(table: pd.DataFrame, copies: list[list[int]]) -> pd.DataFrame:
    """Give every row its IDENTIFIERS, and keep the second cohort's names apart."""
    site = table["site"].map(lambda name: ONLY_SITE if pd.isna(name) else name)
    stated = table["institution"].groupby([table["cohort"], site]).transform(_first_known)
    named = stated.where(stated.notna(), site)
    in_abide = named.map(institution_of)  # the same institution in either cohort
    table = _prefixed(
        table.assign(site=site, institution=named), ["subject", "site", "institution"]
    )
    person, group = people_and_groups(table, copies)
    institution = in_abide.where(in_abide.notna(), table["institution"])
    return table.assign(institution=institution, person=person, group=group)


def _first_known(cells: pd.Series) -> pd.Series:
    return pd.Series(next(iter(cells.dropna()), None), cells.index, dtype=object)


def _with_scan_facts(table: pd.DataFrame, scans: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Add what the files said. A missing TR is the site's, where the rest of it agree on one."""
    by_scan = scans.drop(columns=["atlas", "digest", "fault"]).astype(float).groupby("position")
    facts = by_scan.first().reindex(table.index)
    # One unreadable or empty atlas spoils the subject.
    worst = by_scan["empty_share"].max().mask(by_scan["empty_share"].count() < by_scan.size())
    tr = facts["tr"].where(facts["tr"].between(*schema.RANGES["tr"][:2])).fillna(table["tr"])
    at_site = tr.groupby(table["site"])
    low, high = at_site.transform("min"), at_site.transform("max")
    filled = tr.isna() & facts["time_points"].notna() & (high - low <= SAME_TR * low)
    tr = tr.mask(filled, at_site.transform("median"))
    notes = [
        f"The TR was missing for {len(own):,}{f' at {site}' * (site != ONLY_SITE)}, and was taken "
        f"to be the {own.iloc[0]:g} s of everyone else at the site."
        for site, own in tr[filled].groupby(table["site"])
    ]
    return table.assign(
        tr=tr,
        motion=table["motion"].fillna(facts["motion"]),
        runs=facts["runs"].fillna(0).astype(int),
        minutes=(facts["time_points"] * tr / 60).round(4),
        empty_share=worst.reindex(table.index),
    ), notes


def _with_covariates(table: pd.DataFrame, names: list[str]) -> tuple[pd.DataFrame, dict[str, str]]:
    """Each under its own name, and their kinds. Two values are a category, even as numbers."""
    kinds, columns = {}, {}
    for name in names:
        if name in table:
            raise InputError(
                f"data.covariates: {name} is a column of asdcli's own; take it off that list, or "
                "give the table's column another name"
            )
        cells = table[covariate_column(name)]
        numbers = pd.to_numeric(cells, errors="coerce").replace([np.inf, -np.inf], np.nan)
        words = cells[numbers.isna()].dropna()
        if numbers.nunique() > MOST_LEVELS and 0 < len(words) < numbers.count():
            shown, row = schema.some(map(repr, words.unique())), table.at[words.index[0], "row"]
            raise InputError(
                f"data.covariates: {name} holds numbers, but also {shown} (row {row}); write a "
                "number there, or leave it blank"
            )
        is_number = numbers.count() == cells.count() and numbers.nunique() > 2
        kinds[name], columns[name] = ("number", numbers) if is_number else ("category", cells)
    return table.assign(**columns), kinds


def _fingerprint(table: pd.DataFrame, scans: pd.DataFrame, intake: Intake) -> str:
    labels = {name: atlas.to_dict() for name, atlas in intake.atlases.items()}
    parts = (table.to_csv(lineterminator="\n", index=False), json.dumps(labels), *scans["digest"])
    tables = (name + taken.digest for name, taken in intake.measures.items())
    return hashlib.sha256("\n".join([*parts, *tables]).encode()).hexdigest()
