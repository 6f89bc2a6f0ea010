"""Indirect signs that a model was trained on these subjects, since a bundle names none."""

from collections.abc import Iterator, Sequence

from asdcli.cohort.table import CASE
from asdcli.inputs.abide import FIRST_RELEASE
from asdcli.inputs.names import id_key
from asdcli.inputs.subjects import Subject
from asdcli.predict.predictor import Predictor
from asdcli.predict.results import quoted_score

ABIDE1_IDS = range(50002, 51608)


def signs_of_overlap(predictor: Predictor, subjects: Sequence[Subject]) -> Iterator[str]:
    data = predictor.bundle.data
    keys = [id_key(subject.id) for subject in subjects]
    if count := sum(key in predictor.training_ids for key in keys):
        yield f"{count:,} of these subjects have the id of one that this project trained it on"
    sites = [subject.phenotypes.get("site") for subject in subjects]
    in_abide1 = sum(
        number.isdecimal()
        and int(number[:9]) in ABIDE1_IDS
        and bool(site is None or FIRST_RELEASE.fullmatch(site.upper()))
        for site, number in zip(sites, (key.rpartition("_")[2] for key in keys), strict=True)
    )
    if in_abide1 and "abide1" in data.source:
        yield f"{in_abide1:,} of these subjects seem to be ABIDE I's, which it was trained on"
    cases = sum(subject.phenotypes.get("diagnosis") == CASE for subject in subjects)
    ages = [subject.phenotypes["age"] for subject in subjects if "age" in subject.phenotypes]
    makeup = (len(subjects), cases, (min(ages), max(ages)) if ages else None)
    if makeup == (data.subjects, round(data.prevalence * data.subjects), data.ranges.get("age")):
        yield "this cohort has the size, diagnoses and age range of the model's training set"


def best_expected_auc(predictor: Predictor) -> float:
    """The top of the highest interval that the model's fits quote, and 1 if they quote none."""
    scores = (quoted_score(fit.scores) for fit in predictor.bundle.models)
    return max((s.intervals["auc"][1] for s in scores if s and "auc" in s.intervals), default=1.0)
