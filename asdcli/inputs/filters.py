"""The `validate` settings: who is left out of the cohort, and why."""

from collections.abc import Iterator

import pandas as pd

from asdcli.cohort.ids import id_key
from asdcli.errors import InputError
from asdcli.inputs.roster import OTHER_GROUP
from asdcli.params import Filters, unknown

Verdict = tuple[pd.Series, str, object]  # who fails, the reason, and the detail
LIMITS = (
    ("sex", "sex", pd.Series.ne),
    ("eyes", "eyes", pd.Series.ne),
    ("min_age", "age", pd.Series.lt),
    ("max_age", "age", pd.Series.gt),
    ("max_motion", "motion", pd.Series.gt),
    ("min_minutes", "minutes", pd.Series.lt),
    ("max_empty_share", "empty_share", pd.Series.gt),
)


def is_listed(table: pd.DataFrame, ids: list[str], absent: pd.Series) -> pd.Series:
    """For `validate.exclude`. An id stands for a subject, or for all the sessions of a person."""
    keys = table[["subject", "person"]].map(id_key, na_action="ignore")
    known = {*keys.to_numpy().ravel(), *absent.dropna().map(id_key)}
    for name in ids:
        if id_key(name) not in known:
            problem = unknown("subject", name, list(table["subject"].dropna()))
            raise InputError(f"validate.exclude: {problem.partition('; choose from')[0]}")
    return keys.isin(set(map(id_key, ids))).any(axis=1)


def verdicts(table: pd.DataFrame, filters: Filters) -> Iterator[Verdict]:
    yield table["other_group"].notna(), OTHER_GROUP, table["other_group"]
    yield table["diagnosis"].isna(), "no diagnosis", "its cell is empty"
    yield table["empty_share"].isna(), "unreadable scan", ""
    yield table["empty_share"] == 1, "no signal", "no region of its scan varies"
    if filters.sites is not None:
        yield ~_at_sites(table, filters.sites), "site filter", "not in validate.sites"
    for setting, column, fails in LIMITS:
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
