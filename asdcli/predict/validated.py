"""A frozen model's scores on a cohort, in the form that the report's sections read."""

import re
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from asdcli.analysis.baselines import cross_validated
from asdcli.analysis.confounds import AGE, Confound, confounds
from asdcli.analysis.evidence import Evidence
from asdcli.analysis.intervals import Sampling
from asdcli.bundle.contents import Bundle
from asdcli.cohort.table import CATEGORIES, NUMBERS, Cohort
from asdcli.inputs.roster import EXCLUDED_COLUMNS, NO_ROW
from asdcli.inputs.subjects import Subject
from asdcli.params import Evaluate
from asdcli.predict.evaluation import Evaluation
from asdcli.predict.validation import Validation
from asdcli.report.results import Results

REASONS = {  # a refusal's own words, and a short reason that names no subject or file
    r"has no row for this subject": NO_ROW,
    r"^row \d+: no series file|does not exist|no such file": "no scan",
    r"^row \d+, ": "a bad cell in the table",
    r"^too short": "scan too short",
    r"^too many empty": "too many empty regions",
    r"^it looks like no brain": "scan unlike the training scans",
    r"regions seem to be": "regions in another order",
    r"^its preprocessing": "preprocessed unlike the training scans",
    r"^the model needs": "lacks an input that the model needs",
}
OTHER_REASON = "scan could not be read or scored"


@dataclass(frozen=True, eq=False)
class Validated(Results):
    validation: Validation
    evaluation: Evaluation
    settings: Evaluate

    is_frozen = True

    @property
    def bundle(self) -> Bundle:
        return self.validation.predictor.bundle

    @property
    def models(self) -> list[str]:
        return [self.bundle.name]

    @cached_property
    def cohort(self) -> Cohort:
        validation, known = self.validation, self._known
        table = known.reindex(columns=list(CATEGORIES)).astype(object)
        table = table.join(known.reindex(columns=[*NUMBERS, "minutes"]).astype(float))
        table = table.assign(**self.evaluation.rows[["subject", "person", "group", "runs", "site"]])
        kinds = {}
        for name in validation.predictor.data.covariates:
            cells = known.reindex(columns=[name])[name].astype(object)
            numbers = pd.to_numeric(cells, errors="coerce").where(lambda n: n.abs() < float("inf"))
            is_number = numbers.count() == cells.count() and numbers.nunique() > 2
            kinds[name], table[name] = ("number", numbers) if is_number else ("category", cells)
        excluded = [
            (subject.id, subject.phenotypes.get("site"), _reason(subject, error), error)
            for subject, error in validation.unscored
        ]
        return Cohort(
            table,
            pd.DataFrame(excluded, columns=EXCLUDED_COLUMNS),
            atlases={},
            source="folder",
            description="the validation cohort",
            matrix_atlases=[] if table["minutes"].notna().all() else list(self.bundle.atlases),
            fingerprint="",
            classes=self.evaluation.classes,
            covariates=kinds,
            repeats=validation.repeated,
        )

    @cached_property
    def confounds(self) -> list[Confound]:
        site, motion, *others = confounds(self.cohort)
        return [site, motion, AGE, *others]

    @cached_property
    def evidence(self) -> Evidence:
        own, table = self.evaluation.rows.assign(model=self.bundle.name), self.subjects
        baselines = cross_validated(table, self.confounds)
        sampling = Sampling(table.set_index("subject")["group"])
        return Evidence.of(own, baselines, self.cohort, sampling, self.settings, {}, self.confounds)

    @property
    def seen_sites(self) -> None:
        """A name doesn't tell whether a scanner is one that the model was trained on."""

    def uses_imaging(self, model: str) -> bool:
        return bool(self.bundle.atlases)

    def phenotypes_of(self, model: str) -> list[str]:
        inputs = (
            name for _, attempt in self.validation.scored for name in attempt.prediction.inputs
        )
        facts = set(self._known) - {"tr", "site"}
        return [name for name in dict.fromkeys(inputs) if name in facts]

    @cached_property
    def _known(self) -> pd.DataFrame:
        return pd.DataFrame(attempt.known for _, attempt in self.validation.scored)


def _reason(subject: Subject, error: str) -> str:
    if subject.left_out:
        return subject.left_out
    if error == subject.bad_cells.get("diagnosis", "no diagnosis"):
        return "unreadable diagnosis" if "diagnosis" in subject.bad_cells else error
    found = (reason for words, reason in REASONS.items() if re.search(words, error))
    return next(found, OTHER_REASON)
