"""From everyone who was read to the cohort: checks, filters, groups, and who is left out why."""

import hashlib
import json
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from asdcli.cohort import schema
from asdcli.cohort.table import CATEGORIES, IDENTIFIERS, NUMBERS, SCAN_FACTS, TEXT, Cohort
from asdcli.errors import InputError
from asdcli.inputs.abide import institution_of
from asdcli.inputs.intake import Intake
from asdcli.inputs.roster import EXCLUDED_COLUMNS, exclusions
from asdcli.params import Filters, unknown

ONLY_SITE = "site"
SECOND = "second:"  # before the second cohort's ids, sites and groups
NO_FILTERS = Filters()

Verdict = tuple[pd.Series, str, object]  # who fails, the reason, and the detail


def cell_faults(intake: Intake) -> list[str]:
    return [
        f"{intake.cohorts[cohort]['table_name']}{'' if cohort == 'first' else ' (second cohort)'}, "
        f"{fault}"
        for cohort, rows in intake.table.groupby("cohort")
        for fault in schema.training_faults(rows.set_index("row"))
    ]


def screen(intake: Intake, filters: Filters, source: str, second_is_test: bool) -> Cohort:
    """Apply the filters to a table whose cells have been checked."""
    table = _identified(schema.typed(intake.table)).assign(scan=np.arange(len(intake.table)))
    by_scan = intake.scans.groupby("position")
    table["empty_share"] = by_scan["empty_share"].agg(lambda shares: np.max(shares.to_numpy()))
    signal = intake.scans[intake.scans["empty_share"] < 1]
    copies = [(scan.position, (scan.atlas, scan.shape)) for scan in signal.itertuples()]
    table["same_scan"] = _linked(len(table), copies)
    families = table["group"].dropna().items()
    table["group"] = table["subject"].to_numpy()[_linked(len(table), [*copies, *families])]

    excluded = [_prefixed(intake.excluded, ["subject", "site"])[EXCLUDED_COLUMNS]]
    kept = pd.Series(True, table.index)
    for fails, reason, detail in _verdicts(table, filters):
        excluded.append(exclusions(table, reason, detail)[fails & kept])
        kept &= ~fails
    if second_is_test:
        trained = table[kept & (table["cohort"] == "first")].groupby("same_scan")["subject"].first()
        twin = table["same_scan"].map(trained).where(table["cohort"] == "second")
        detail = "the same scan as " + twin.astype(str)
        excluded.append(exclusions(table, "also in the first cohort", detail)[twin.notna() & kept])
        kept &= twin.isna()

    table = table.assign(runs=1, minutes=by_scan["time_points"].min() * table["tr"] / 60)
    final = table.loc[kept, [*TEXT, *NUMBERS, *SCAN_FACTS, "scan"]].reset_index(drop=True)
    scans = intake.scans[intake.scans["position"].isin(final["scan"])]
    return Cohort(
        table=final,
        excluded=pd.concat(excluded, ignore_index=True),
        atlases=intake.atlases,
        source=source,
        description=" and ".join(about["description"] for about in intake.cohorts.values()),
        has_series=bool(scans["time_points"].notna().all()),
        fingerprint=_fingerprint(final, scans, intake),
        unfiltered=table[list(IDENTIFIERS)],
    )


def _prefixed(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    is_second = table["cohort"] == "second"
    marked = {name: table[name].map(f"{SECOND}{{}}".format, na_action="ignore") for name in columns}
    return table.assign(**{c: np.where(is_second, marked[c], table[c]) for c in columns})


def _identified(table: pd.DataFrame) -> pd.DataFrame:
    """Give every row a site and an institution, and keep the second cohort's names apart."""
    site = table["site"].map(lambda name: ONLY_SITE if pd.isna(name) else name)
    stated = table["institution"].groupby([table["cohort"], site]).transform(_first_known)
    named = stated.where(stated.notna(), site)
    in_abide = named.map(institution_of)  # the same institution in either cohort
    table = table.assign(site=site, institution=named)
    table = _prefixed(
        table.assign(person=table["subject"]), ["subject", "person", "site", "institution", "group"]
    )
    return table.assign(institution=in_abide.where(in_abide.notna(), table["institution"]))


def _first_known(cells: pd.Series) -> pd.Series:
    return pd.Series(next(iter(cells.dropna()), None), cells.index, dtype=object)


def _linked(count: int, marks: Sequence[tuple[int, object]]) -> list[int]:
    """For each row, the first row that any chain of shared marks joins it to."""
    leaders = list(range(count))

    def leader(row: int) -> int:
        while leaders[row] != row:
            leaders[row] = leaders[leaders[row]]
            row = leaders[row]
        return row

    first_with: dict[object, int] = {}
    for row, mark in marks:
        low, high = sorted((leader(row), leader(first_with.setdefault(mark, row))))
        leaders[high] = low
    return [leader(row) for row in range(count)]


def _verdicts(table: pd.DataFrame, filters: Filters) -> Iterator[Verdict]:
    yield table["diagnosis"].isna(), "no diagnosis", "its cell is empty"
    yield table["empty_share"].isna(), "unreadable scan", ""
    yield table["empty_share"] == 1, "no signal", "no region of its scan varies"
    if filters.sites is not None:
        yield ~_at_sites(table, filters.sites), "site filter", "not in validate.sites"
    limits = (
        ("sex", "sex", pd.Series.ne),
        ("eyes", "eyes", pd.Series.ne),
        ("min_age", "age", pd.Series.lt),
        ("max_age", "age", pd.Series.gt),
        ("max_motion", "motion", pd.Series.gt),
        ("max_empty_share", "empty_share", pd.Series.gt),
    )
    for setting, column, fails in limits:
        if (limit := getattr(filters, setting)) is None:
            continue
        values, rule = table[column], f"validate.{setting} is {limit}"
        name = "empty regions" if column == "empty_share" else column
        shown = values.map(lambda value: f"{value:.4g}" if isinstance(value, float) else value)
        yield values.isna(), f"unknown {name}", rule
        yield fails(values, limit), f"{name} filter", [f"{value}, and {rule}" for value in shown]


def _at_sites(table: pd.DataFrame, sites: list[str]) -> pd.Series:
    """A name stands for a site, or for all the sites of an institution."""
    known = sorted({*table["site"], *table["institution"]})
    spellings = {name.casefold() for name in known}
    for site in sites:
        if site.casefold() not in spellings:
            raise InputError(f"validate.sites: {unknown('site', site, known)}")
    wanted = {site.casefold() for site in sites}
    return table[["site", "institution"]].map(lambda name: name.casefold() in wanted).any(axis=1)


def _fingerprint(table: pd.DataFrame, scans: pd.DataFrame, intake: Intake) -> str:
    labels = {name: atlas.to_dict() for name, atlas in intake.atlases.items()}
    parts = (table.to_csv(lineterminator="\n"), json.dumps(labels), *scans["digest"])
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def shortfalls(cohort: Cohort, parts: list[str]) -> list[str]:
    """Why nothing could be learnt or tested. Each of `parts`, if any, needs both diagnoses."""
    table = cohort.table
    sets = {f"the {part} cohort": table[table["cohort"] == part] for part in parts}
    left_out = f" (left out: {_reasons(cohort)})" if len(cohort.excluded) else ""
    problems = []
    for name, rows in (sets or {"the cohort": table}).items():
        if rows.empty:
            problems.append(f"no subject is left in {name}{left_out}")
        elif rows["diagnosis"].nunique() < len(CATEGORIES["diagnosis"]):
            only = rows["diagnosis"].iloc[0]
            problems.append(
                f"all {len(rows):,} subjects in {name} have the diagnosis {only}; both autism and "
                f"control are needed{left_out}"
            )
    return problems


def _reasons(cohort: Cohort) -> str:
    counts = cohort.excluded["reason"].value_counts()
    return ", ".join(f"{count:,} {reason}" for reason, count in counts.items())


def summary(cohort: Cohort) -> str:
    table = cohort.table
    counts = ", ".join(f"{(table['diagnosis'] == d).sum():,} {d}" for d in CATEGORIES["diagnosis"])
    sites = table["site"].nunique()
    lines = [
        f"{cohort.description}: {len(table):,} subjects ({counts}) at {sites} "
        f"site{'s' * (sites != 1)}, in {' and '.join(cohort.atlases)}"
    ]
    if len(cohort.excluded):
        lines.append(f"Left out: {_reasons(cohort)}")
    if grouped := int(table["group"].duplicated(keep=False).sum()):
        lines.append(f"{grouped:,} subjects share a scan or a group, and stay together in splits")
    return "\n".join(lines)
