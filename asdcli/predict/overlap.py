"""Signs that a model was trained on these subjects. They are indirect: a bundle names none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from asdcli._util import layout
from asdcli._util.files import read_json
from asdcli.bundle.contents import Bundle, TrainingData
from asdcli.cohort.ids import id_key, person_in
from asdcli.cohort.table import CASE, read_own_csv
from asdcli.inputs.abide import ABIDE1_IDS, FIRST_RELEASE
from asdcli.inputs.names import key_within
from asdcli.inputs.subjects import Subject
from asdcli.predict.results import quoted_score

TRAINED_ON_ID = "the model was trained on a subject with this id, whose score is far too sure"
TRAINED_ON_ABIDE1 = (
    "this seems to be an id of ABIDE I, which the model was trained on; the score of a training "
    "subject is far too sure"
)


@dataclass(frozen=True, eq=False)
class Trainees:
    """The people that a model was trained on, as far as they are known."""

    by_number: dict[str, set[str]] = field(default_factory=dict)  # ids' keys, by `_number`
    in_abide1: bool = False  # for want of their ids

    @classmethod
    def of(cls, data: TrainingData, roots: Iterable[Path | None]) -> Trainees:
        """From whichever of these projects still holds the training cohort."""
        by_number = defaultdict(set)
        for root in set(filter(None, roots)):
            for key in map(_person, _trained_in(root, data)):
                by_number[_number(key)].add(key)
        return cls(dict(by_number), not by_number and "abide1" in data.source)

    def warning(self, subject: Subject) -> str | None:
        """For a subject who is one of them. Either id may have a prefix that the other lacks."""
        key, site = _person(subject.person), subject.phenotypes.get("site")
        number = _number(key)
        for other in self.by_number.get(number, ()):
            if key == other or key_within(key, {other}) or key_within(other, {key}):
                return TRAINED_ON_ID
        at_abide1 = site is None or FIRST_RELEASE.match(site.upper().replace("MAXMUN", "MAX_MUN"))
        if self.in_abide1 and number.isdecimal() and int(number[:9]) in ABIDE1_IDS and at_abide1:
            return TRAINED_ON_ABIDE1
        return None


def _person(subject: str) -> str:
    return id_key(person_in(subject))


def _number(key: str) -> str:
    """The longest number in an id, which all of its spellings share. The id, if it has none."""
    return max(reversed(re.findall(r"\d+", key)), key=len, default=key)


def _trained_in(root: Path, data: TrainingData) -> set[str]:
    try:
        if read_json(root / layout.VALIDATE / "about.json")["fingerprint"] != data.fingerprint:
            return set()
        table = read_own_csv(root / layout.VALIDATE / "cohort.csv")
        trained = table["subject"].isin(read_own_csv(root / layout.SPLIT / "final.csv")["subject"])
    except FileNotFoundError:  # before the first run, or after one that failed
        return set()
    return set(table[trained].filter(["subject", "person"]).stack().dropna())


def signs_of_overlap(
    data: TrainingData, trainees: Trainees, subjects: Sequence[Subject]
) -> Iterator[str]:
    warnings = list(map(trainees.warning, subjects))
    if count := warnings.count(TRAINED_ON_ID):
        yield f"{count:,} of these subjects have the id of one that this project trained it on"
    if count := warnings.count(TRAINED_ON_ABIDE1):
        yield f"{count:,} of these subjects seem to be ABIDE I's, which it was trained on"
    cases = sum(subject.phenotypes.get("diagnosis") == CASE for subject in subjects)
    ages = [subject.phenotypes["age"] for subject in subjects if "age" in subject.phenotypes]
    makeup = (len(subjects), cases, (min(ages), max(ages)) if ages else None)
    if makeup == (data.subjects, round(data.prevalence * data.subjects), data.ranges.get("age")):
        yield "this cohort has the size, diagnoses and age range of the model's training set"


def best_expected_auc(bundle: Bundle) -> float:
    """The top of the highest interval that the model's fits quote, and 1 if they quote none."""
    scores = (quoted_score(model.scores) for model in bundle.models)
    return max((s.intervals["auc"][1] for s in scores if s and "auc" in s.intervals), default=1.0)
