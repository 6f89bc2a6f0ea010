"""Everything that is wrong with a cohort's folder, found before any training."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli import params
from asdcli._util import layout
from asdcli._util.parallel import LOCAL
from asdcli._util.ranking import auc
from asdcli.analysis.comparisons import ALPHA, permutation_p
from asdcli.arrays import Array
from asdcli.atlases.catalogue import BUILT_IN
from asdcli.cohort import schema
from asdcli.cohort.schema import some
from asdcli.cohort.table import NUMBERS, Cohort, is_case, named
from asdcli.errors import InputError
from asdcli.inputs import screening
from asdcli.inputs.intake import Intake, take_in
from asdcli.inputs.region_tables import named_atlases
from asdcli.inputs.sources import folder as folder_source

FEW_SUBJECTS = 20  # of one diagnosis
SMALL_SITE = 10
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
    "no signal": "Extract their series again",
}
CONFOUND_ADVICE = {
    "site": "Keep harmonize.fit_on at all, and judge models by within-site AUC",
    "motion": "Set validate.max_motion, and read the report's low-motion scores",
    "age": "Match the groups with validate.min_age and max_age",
    "sex": "See whether results hold with validate.sex set",
}


@dataclass
class Findings:
    summary: str = ""
    errors: list[str] = field(default_factory=list)  # each bars training
    warnings: list[str] = field(default_factory=list)
    next_step: str = ""

    def __str__(self) -> str:
        parts = [self.summary]
        if self.errors:
            parts.append(f"To mend before training:{schema.listed(self.errors)}")
        if self.warnings:
            parts.append(f"Worth a look:{schema.listed(self.warnings)}")
        if not self.errors:
            parts.append(f"The cohort is ready to train on. {self.next_step}")
        return "\n\n".join(filter(None, parts))


def check_folder(folder: Path) -> Findings:
    """Uses the atlases and codes in ./params.yaml, if there is one, but not its filters."""
    data = params.load(layout.PARAMS).data if layout.PARAMS.exists() else None
    atlases = named_atlases(data.atlases if data else dict.fromkeys(BUILT_IN))
    findings = Findings(next_step=_next_step(folder, data))
    try:
        roster = folder_source.roster(
            folder, atlases, data.coding.model_dump() if data else {}, str(folder)
        )
        findings.errors += [
            f"{roster.table_name}, {f}" for f in schema.training_faults(roster.table)
        ]
        intake, faults = take_in({"first": roster}, atlases, None, LOCAL)
    except InputError as error:
        findings.errors.append(str(error))
        return findings
    findings.errors += faults
    cohort = screening.screen(intake, screening.NO_FILTERS, "folder", second_is_test=False)
    if findings.errors and cohort.table.empty:  # counts would only echo the errors
        return findings
    findings.errors = findings.errors or screening.shortfalls(cohort, [])
    findings.summary = screening.summary(cohort)
    findings.warnings += _left_out(cohort)
    if len(cohort.table):
        table = cohort.table
        findings.warnings += [*_makeup(table), *_scans(table, intake), *_confounds(table)]
    return findings


def _next_step(folder: Path, data: params.Data | None) -> str:
    if data is None:
        return "`asdcli init FOLDER` makes a project to train in."
    in_use = [Path(part.path).resolve() for part in (data, data.second) if part.source == "folder"]
    if folder.resolve() in in_use:
        return "Run `dvc repro`."
    return f"In params.yaml, set data.source to folder and data.path to {folder}; then `dvc repro`."


def _left_out(cohort: Cohort) -> Iterator[str]:
    for reason, rows in cohort.excluded.groupby("reason"):
        if reason in REMEDIES:
            yield f"Left out for {reason}: {some(rows['subject'])}. {REMEDIES[reason]}."


def _makeup(table: pd.DataFrame) -> Iterator[str]:
    counts = named(table["diagnosis"], params.Classes()).value_counts()
    if counts.min() < FEW_SUBJECTS:
        yield (
            f"The {counts.idxmin()} group has only {counts.min()}, so scores will be uncertain. "
            "split.folds can be no more than that; consider pooling with ABIDE I as data.second."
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
    if unknown["tr"]:
        yield "Without a `tr` for everyone, the multi-view models do without their band-pass."


def _scans(table: pd.DataFrame, intake: Intake) -> Iterator[str]:
    scans = table.merge(intake.scans, left_on="scan", right_on="position")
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
    repeated = scans[scans.duplicated(["atlas", "shape"], keep=False)]
    for subjects in repeated.groupby(["atlas", "shape"])["subject"].agg(tuple).unique():
        yield f"The same scan: {some(subjects)}. Splits keep them together."


def _confounds(table: pd.DataFrame) -> Iterator[str]:
    for name, advice in CONFOUND_ADVICE.items():
        known = table[table[name].notna()]
        if known["diagnosis"].nunique() < 2 or known[name].nunique() < 2:
            continue
        score, p = _association(known[name], is_case(known))
        if p < ALPHA:
            chance = f"p = {p:.3f}" if p >= 0.001 else "p < 0.001"
            yield f"{name.title()} predicts the diagnosis (AUC {score:.2f}, {chance}). {advice}."


def _association(values: pd.Series, cases: Array) -> tuple[float, float]:
    """How well one variable ranks the diagnoses in this sample, and a permutation p-value."""
    if values.dtype == object:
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
