"""Everything that is wrong with a cohort's folder, found before any training."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asdcli import params
from asdcli._util import layout
from asdcli._util.parallel import LOCAL
from asdcli._util.ranking import auc
from asdcli.analysis.comparisons import ALPHA, permutation_p
from asdcli.arrays import Array
from asdcli.atlases.atlas import UNKNOWN, Atlas
from asdcli.cohort import schema
from asdcli.cohort.ids import id_key, person_in
from asdcli.cohort.schema import some
from asdcli.cohort.table import NUMBERS, Cohort, is_case, named
from asdcli.errors import InputError
from asdcli.inputs import reading
from asdcli.inputs.abide import with_abide1_ids
from asdcli.inputs.intake import Intake, take_in
from asdcli.inputs.screening import screen
from asdcli.inputs.sources import folder as folder_source
from asdcli.model import recipes

FEW_SUBJECTS = 20  # of one diagnosis
SMALL_SITE = 10
SMALL_COHORT = 300  # people; fewer do better to start from the shipped model
IMBALANCE = 3  # subjects of one diagnosis to each of the other
SHORT_SCAN = 70  # time points
MANY_EMPTY = 0.1  # of an atlas's regions
HIGH_MOTION = 0.5  # mm
PERMUTATIONS = 2000
REMEDIES = {
    "no scan": "Add their files, or remove their rows",
    "no row in the table": "Add their rows, or check that the ids are spelled alike",
    "missing atlas": "Add the missing files",
    "no diagnosis": "Fill it in",
    "other task": "data.task picks another task",
    "other session": "data.session picks the session",
    "other run": "data.run picks the run",
    "other variant": "data.variant picks the variant",
    "no signal": "Extract their series again",
}
CONFOUND_ADVICE = {
    "site": "Keep harmonize.fit_on at all, and judge models by within-site AUC",
    "motion": "Set validate.max_motion, and read the report's low-motion scores",
    "minutes": "Set validate.min_minutes, and read the report's check of scan length",
    "age": "Match the groups with validate.min_age and max_age",
    "sex": "See whether results hold with validate.sex set",
}


@dataclass
class Findings:
    understood: dict[str, str] = field(default_factory=dict)
    summary: str = ""
    errors: list[str] = field(default_factory=list)  # each bars training
    warnings: list[str] = field(default_factory=list)
    next_step: str = ""

    def __str__(self) -> str:
        facts = (f"{name + ':':17}{text}" for name, text in self.understood.items() if text)
        parts = ["\n".join(facts), self.summary]
        if self.errors:
            parts.append(f"To mend before training:{schema.listed(self.errors)}")
        if self.warnings:
            parts.append(f"Worth a look:{schema.listed(self.warnings)}")
        if not self.errors:
            parts.append(f"The cohort is ready to train on. {self.next_step}")
        return "\n\n".join(filter(None, parts))


def check_folder(folder: Path, picks: Mapping[str, Any] | None = None) -> Findings:
    """Reads as ./params.yaml says, if there is one, but applies no filter.

    `picks` are settings under `data` that take the place of the file's.
    """
    project = params.load(layout.PARAMS) if layout.PARAMS.exists() else None
    own = {"source": "folder", "second": params.Second(), **(picks or {})}
    data = (project.data if project else params.Data()).model_copy(update=own)
    findings = Findings(
        next_step=_next_step(folder, project.data if project else None, picks or {})
    )
    try:
        roster = folder_source.roster(folder, data, str(folder))
        intake = take_in({"first": roster}, None, LOCAL)
        ids = {*intake.table["key"], *intake.table["subject"].dropna().map(person_in).map(id_key)}
        listed = (
            [name for name in project.filters.exclude if id_key(name) in ids] if project else []
        )
        needs = recipes.atlases_needed(project or params.Params())
        cohort, findings.errors = screen(intake, data, params.Filters(exclude=listed), needs)
    except InputError as error:
        findings.errors.append(str(error))
        return findings
    table = cohort.table
    findings.understood = _understood(roster.understood, cohort)
    if findings.errors and table.empty:  # counts would only echo the errors
        return findings
    findings.errors = findings.errors or [*reading.shortfalls(cohort, []), *_missing_trs(cohort)]
    if project and folder.resolve() == Path(project.data.path).resolve() and not findings.errors:
        findings.errors = list(dict.fromkeys(_unmet_needs(cohort, project)))
    findings.summary = reading.summary(cohort)
    findings.warnings += _left_out(cohort)
    if len(table):
        findings.warnings += _scans(table, intake)
    if len(table) and not findings.errors:  # the make-up of half a cohort would mislead
        findings.next_step += _transfer_hint(cohort, project)
        findings.warnings += [*_makeup(cohort), *_confounds(cohort)]
    return findings


def _understood(found: dict[str, str], cohort: Cohort) -> dict[str, str]:
    table = cohort.table

    def spread(column: str, unit: str) -> str:
        known = table[column].dropna()
        if known.empty:
            return "unknown" * bool(len(table))
        values = " to ".join(dict.fromkeys(f"{value:.3g}" for value in known.agg(["min", "max"])))
        lacking = len(table) - len(known)
        return f"{values} {unit}" + f"; unknown for {lacking:,}" * bool(lacking)

    def about(atlas: Atlas) -> str:
        networks = len(set(atlas.networks) - {UNKNOWN})
        return f"{atlas.name} ({atlas.size} regions{f', {networks} networks' * bool(networks)})"

    first = {
        "Pipeline": found["Pipeline"],
        "Variant": found["Variant"],
        "Atlases": ", ".join(map(about, cohort.atlases.values())),
        "Other atlases": found["Other atlases"] and f"{found['Other atlases']} (not read)",
        "Tables": ", ".join(f"{name} ({some(own)})" for name, own in cohort.measures.items()),
        "People": f"{table['person'].nunique():,}" * bool(len(table)),
        "Sessions": found["Sessions"],
        "Runs": f"{table['runs'].sum():,}" * bool(len(table)),
        "TR": spread("tr", "s"),
        "Data kept": spread("minutes", "minutes"),
        "Motion": spread("motion", "mm"),
        "Age": spread("age", "years"),
    }
    return first | {key: text for key, text in found.items() if key not in first}


def _unmet_needs(cohort: Cohort, project: params.Params) -> Iterator[str]:
    """Of the recipes that take a table, which some can't let a subject lack."""
    for name in project.models if cohort.measures and project.filters == params.Filters() else ():
        try:
            recipes.resolve(project, name).views(cohort)
        except InputError as error:
            yield f"{name}: {error}"


def _missing_trs(cohort: Cohort) -> Iterator[str]:
    lacks = cohort.table["tr"].isna()
    if cohort.has_series and lacks.any() and not lacks.all():
        yield (
            f"There is no TR for {some(cohort.table['subject'][lacks])}, and their site has no "
            "single one to lend them. The band-pass needs everyone's: fill in the `tr` column."
        )


def _next_step(folder: Path, data: params.Data | None, picks: Mapping[str, Any]) -> str:
    lines = [
        f"\n  {name}: {json.dumps(value, ensure_ascii=False)}" for name, value in picks.items()
    ]
    also = f" Put this under `data` in params.yaml too:{''.join(lines)}" * bool(lines)
    if data is None:
        return f"`asdcli init FOLDER` makes a project to train in.{also}"
    in_use = [Path(part.path).resolve() for part in (data, data.second) if part.source == "folder"]
    if folder.resolve() in in_use:
        return f"Run `dvc repro`.{also}"
    step = f"In params.yaml, set data.source to folder and data.path to {folder}; then `dvc repro`."
    return step + also


def _transfer_hint(cohort: Cohort, project: params.Params | None) -> str:
    people = cohort.table["person"].nunique()
    is_used = project and any(project.recipes[name].get("start_from") for name in project.models)
    if people >= SMALL_COHORT or cohort.simulated or is_used or with_abide1_ids(cohort.table).any():
        return ""
    return (
        f"\n\n{people} people are few to learn from. Add `transfer` to `models` in params.yaml: it "
        "builds on the shipped model, which has learnt autism from a thousand, and trusts it only "
        "as far as it suits your cohort."
    )


def _left_out(cohort: Cohort) -> Iterator[str]:
    for reason, rows in cohort.excluded.groupby("reason"):
        if reason in REMEDIES:
            yield f"Left out for {reason}: {some(rows['subject'])}. {REMEDIES[reason]}."


def _makeup(cohort: Cohort) -> Iterator[str]:
    table = cohort.table
    counts = named(table["diagnosis"], cohort.classes).value_counts()
    if counts.min() < FEW_SUBJECTS:
        yield (
            f"The {counts.idxmin()} group has only {counts.min()}, so scores will be uncertain. "
            "split.folds can be no more than that."
        )
    if counts.max() >= IMBALANCE * counts.min():
        yield (
            f"There are {counts.max() / counts.min():.1f} {counts.idxmax()} subjects to each "
            f"{counts.idxmin()}. Read balanced accuracy and AUC, not accuracy."
        )
    sites = table.groupby("site")["diagnosis"].agg(["size", "nunique"])
    if len(sites) == 1:
        yield "There is one site, so nothing shows how a model fares at another scanner."
    else:
        if len(small := sites.index[sites["size"] < SMALL_SITE]):
            yield (
                f"Sites with under {SMALL_SITE} subjects: {some(small)}. Check their spelling; "
                "harmonization can learn little about them."
            )
        if len(alike := sites.index[sites["nunique"] == 1]):
            yield (
                f"Sites with one diagnosis: {some(alike)}. Site and diagnosis can't be told "
                "apart there; validate.sites can leave them out."
            )
    unknown = table[["sex", "eyes", "handedness", *NUMBERS]].isna().sum()
    if unknown.any():
        shown = (f"{name} ({'all' if n == len(table) else n})" for name, n in unknown.items() if n)
        yield f"Unknown: {', '.join(shown)}. None is required; fill in what you have."
    if unknown["tr"] == len(table) and cohort.has_series:
        yield "Without a `tr`, the multi-view models do without their band-pass."


def _scans(table: pd.DataFrame, intake: Intake) -> Iterator[str]:
    scans = table.merge(
        intake.scans[["position", "time_points", "empty_share"]],
        left_on="scan",
        right_on="position",
    )
    concerns = {
        f"Scans under {SHORT_SCAN} time points, which give noisy connectivity": (
            scans["time_points"].astype(float) < SHORT_SCAN,
            "Use longer runs, or censor less",
        ),
        f"Scans with over {MANY_EMPTY:.0%} of their regions empty": (
            scans["empty_share"] > MANY_EMPTY,
            "Check their registration, or set validate.max_empty_share",
        ),
        f"Subjects with motion above {HIGH_MOTION} mm": (
            scans["motion"] > HIGH_MOTION,
            "validate.max_motion leaves them out",
        ),
        "Correlation matrices, which can't be band-passed": (
            scans["time_points"].isna(),
            "Give series if you have them",
        ),
    }
    for concern, (applies, remedy) in concerns.items():
        if applies.any():
            yield f"{concern}: {some(scans['subject'][applies].unique())}. {remedy}."


def _confounds(cohort: Cohort) -> Iterator[str]:
    table = cohort.table.drop_duplicates("group")  # relatives and sessions aren't independent
    covariates = dict.fromkeys(cohort.covariates, "Read the report's scores for its subgroups")
    for name, advice in (CONFOUND_ADVICE | covariates).items():
        known = table[table[name].notna()]
        if known["diagnosis"].nunique() < 2 or known[name].nunique() < 2:
            continue
        score, p = _association(known[name], is_case(known))
        if p < ALPHA:
            chance = f"p = {p:.3f}" if p >= 0.001 else "p < 0.001"
            title = "Scan length" if name == "minutes" else name[0].upper() + name[1:]
            yield f"{title} predicts the diagnosis (AUC {score:.2f}, {chance}). {advice}."


def _association(values: pd.Series, cases: Array) -> tuple[float, float]:
    """How well one variable ranks the diagnoses in this sample, and a permutation p-value."""
    if not pd.api.types.is_numeric_dtype(values):
        levels = pd.factorize(values)[0]
        sizes = np.bincount(levels)
        scores = (np.bincount(levels, cases) / sizes)[levels]

        def strength(labels: Array) -> float:  # rises with the chi-squared statistic
            return float((np.bincount(levels, labels) ** 2 / sizes).sum())
    else:
        scores = values.rank().to_numpy() - (len(values) + 1) / 2

        def strength(labels: Array) -> float:  # rises with the rank-sum statistic
            return abs(float(scores[labels].sum()))

    shuffle = np.random.default_rng(0).permutation
    null = np.array([strength(shuffle(cases)) for _ in range(PERMUTATIONS)])
    area = float(auc(cases, scores))
    return max(area, 1 - area), permutation_p(strength(cases) - 1e-9, null)
