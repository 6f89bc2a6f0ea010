"""Scores by site, sex, age, IQ and each covariate."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from asdcli.analysis.confounds import covariates
from asdcli.analysis.subsets import MIN_PER_DIAGNOSIS, count_columns
from asdcli.report import words
from asdcli.report.figures import scores
from asdcli.report.page import Block, Figure, Note, Section, Table
from asdcli.report.results import Results

KINDS = {"sex": "Sex: ", "age": "Age: ", "IQ": "IQ: "}
MAX_SITES = 60  # in a figure; the largest are drawn
TOO_FEW = f"A score needs {MIN_PER_DIAGNOSIS} tested subjects of each diagnosis that it concerns."


def section(run: Results) -> Section:
    return Section("Sites and subgroups", [*_sites(run), *_subgroups(run)])


def auc_by_model(
    run: Results, subsets: pd.DataFrame, names: pd.Series, heading: str
) -> pd.DataFrame:
    """A row per subset, as `names` calls it, with its counts and each featured model's AUC."""
    subsets = subsets.assign(name=names)
    counts = subsets.drop_duplicates("name").set_index("name")
    aucs = subsets[subsets["metric"] == "auc"]
    wide = aucs.assign(text=words.estimates(aucs)).pivot(
        index="name", columns="model", values="text"
    )
    shown = wide.reindex(index=counts.index, columns=run.featured)
    case, control = count_columns(run.classes)
    sizes = counts[case].astype(str) + " / " + counts[control].astype(str)
    shown.insert(0, f"Tested {run.unit}s\n{case} / {control}", sizes)
    return shown.reset_index(names=heading)


def _sites(run: Results) -> Iterator[Block]:
    sites = run.evidence.subsets.query("kind == 'site'")
    own = sites[sites["model"] == run.best]
    names = count_columns(run.classes)
    sizes = own.groupby("subset")[names].first().sum(axis=1)
    if len(sizes) == 1:
        yield Note("All test subjects are from one site, so there are no scores by site.")
        return
    own = own[own["subset"].isin(sizes.nlargest(MAX_SITES).index)]
    overall = run.evidence.scores("auc").loc[run.best, "value"]
    caption = (
        f"{run.best} at each site ({' / '.join(names)}), with 95% intervals. The solid line is its "
        f"overall AUC. {TOO_FEW}"
    )
    if run.seen_sites is not None:
        seen = sizes.index.isin(run.seen_sites)
        how_many = "Each" if seen.all() else "Not every" if seen.any() else "No"
        caption += f" {how_many} site was among the training data."
    if len(sizes) > MAX_SITES:
        caption += f" The largest {MAX_SITES} of {len(sizes)} sites are drawn."
    yield Figure(
        "sites",
        caption,
        partial(scores.forest, own, run.classes, overall, run.palette.colour(run.best)),
    )
    caption = f"AUC by site. The file has sensitivity and specificity too.{run.shown_note}"
    yield Table("sites", caption, sites, auc_by_model(run, sites, sites["subset"], "Site"))


def _subgroups(run: Results) -> Iterator[Block]:
    kinds = KINDS | {name: f"{name}: " for name in covariates(run.cohort)}
    groups = run.evidence.subsets[run.evidence.subsets["kind"].isin(kinds)]
    if len(groups):
        names = groups["kind"].map(kinds) + groups["subset"]
        caption = (
            f"AUC by subgroup, with 95% intervals. {TOO_FEW} The file has sensitivity and "
            f"specificity too.{run.shown_note}"
        )
        yield Table("subgroups", caption, groups, auc_by_model(run, groups, names, "Subgroup"))
    absent = [kind for kind in kinds if kind not in set(groups["kind"])]
    if absent:
        named = words.listing(absent, "or")
        yield Note(f"There are no scores by {named}: the test subjects have no such values.")
