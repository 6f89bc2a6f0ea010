"""What the model card reports: scores, the effect of preprocessing, and the checks' verdicts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from asdcli._util import layout
from asdcli._util.parallel import LOCAL
from asdcli._util.progress import track
from asdcli.analysis.intervals import Sampling, intervals
from asdcli.analysis.metrics import THRESHOLD, by_model, summarize
from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.bundle.contents import Bundle
from asdcli.cohort.folds import Fold
from asdcli.cohort.scans import Scan, ScanStore
from asdcli.cohort.table import is_case, read_own_csv
from asdcli.connectivity.series import Context, after
from asdcli.connectivity.store import ViewStore
from asdcli.connectivity.views import OTHER_FORMS
from asdcli.errors import InputError
from asdcli.fitting.crossval import Job
from asdcli.fitting.project import Project
from asdcli.model.fitted import Batch, Model, ViewSource
from asdcli.model.recipes import Recipe
from asdcli.model.score import Score
from asdcli.predict.checks import TooLittle, checkers, mirror_order

PUBLISHED = "As published"
WORDS = {
    "ideal_filter": "Filter A",
    "butterworth_filter": "Filter B",
    "gsr_voxels": "GSR A",
    "gsr_regions": "GSR B",
    "gsr_other_atlas": "GSR C",
    "gsr_median": "GSR D",
}
UNFITTED = (("butterworth_filter",), ("gsr_median",), ("gsr_median", "butterworth_filter"))
# By the card's name for each. The other fitted forms are nobody's preprocessing.
FORMS = {PUBLISHED: ()} | {
    ", ".join(WORDS[step] for step in form): form
    for form in (*OTHER_FORMS, *UNFITTED)
    if set(form) <= set(WORDS)
}
NOISE_LENGTH = 150  # time points, in place of a matrix
SPOILT_EVERY = 5  # one scan in this many is also checked in each spoilt form


def held_out(
    project: Project, name: str, recipe: Recipe, forms: Mapping[str, tuple[str, ...]]
) -> pd.DataFrame:
    """Predictions for each test subject, in each form, by each model that `train` left."""
    job, store = project.job(recipe), ViewStore.open(layout.CONNECTIVITY)
    found: list[pd.DataFrame] = []
    for view in (replace(view, before=form) for view in job.views for form in forms.values()):
        store.ensure(view, project.cohort, layout.SCANS, LOCAL)
    for fold in track(project.folds.outer, len(project.folds.outer), "Scoring other forms"):
        models = project.trained_variants(name, recipe, fold)
        source = project.data.subjects(fold.test)[0]
        for label, form in forms.items():
            own = {view: source[replace(view, before=form)] for view in job.views}
            found += predicted(project, job, fold, models, fold.test, own, label)
    return pd.concat(found, ignore_index=True)


def predicted(
    project: Project,
    job: Job,
    fold: Fold,
    models: list[Model],
    rows: Array,
    source: ViewSource,
    form: str,
) -> Iterator[pd.DataFrame]:
    subjects = Batch(source, project.data.blind(rows))
    tested = project.data.table.iloc[rows][["subject", "site", "diagnosis"]]
    for variant, model in zip(job.variants, models, strict=True):
        score = subjects.score(model)
        place = {"model": variant.name, "form": form, "repeat": 0, "fold": fold.number}
        yield tested.assign(**place, score=score, probability=model.probability(score))


def rows(predictions: pd.DataFrame, project: Project) -> dict[str, Any]:
    """What the card's table of atlases says of these subjects, by model."""
    predictions = predictions.assign(form=PUBLISHED)
    called = (predictions["probability"] > THRESHOLD).groupby(predictions["model"]).mean()
    return {
        "subjects": predictions["subject"].nunique(),
        "prevalence": round(float(is_case(predictions).mean()), 4),
        "models": {
            name: score.metrics
            | {"interval": score.intervals["auc"], "called": round(called[name], 4)}
            for name, score in scores(predictions, project).items()
        },
    }


def scores(rows: pd.DataFrame, project: Project) -> dict[str, Score]:
    """At unseen institutions, by model."""
    sampling = Sampling.of(project.cohort.table, read_own_csv(layout.SPLIT / "folds.csv"), "site")
    published = by_model(rows[rows["form"] == PUBLISHED])
    return {name: Score.of("site", own, intervals(own, sampling)) for name, own in published}


def preprocessing(rows: pd.DataFrame) -> dict[str, Any]:
    """By model and form: the AUC, the share called autistic, and the share of calls that change."""
    found: dict[str, Any] = defaultdict(dict)
    for name, own in by_model(rows):
        before = own["probability"][own["form"] == PUBLISHED].to_numpy() > THRESHOLD
        for form, part in own.groupby("form", sort=False):
            called = part["probability"].to_numpy() > THRESHOLD
            values = (summarize(part)["auc"].iloc[0], called.mean(), (called != before).mean())
            keys = ("auc", "called", "changed")
            found[name][form] = {k: round(float(v), 4) for k, v in zip(keys, values, strict=True)}
    return found


def verdicts(bundle: Bundle, table: pd.DataFrame, seed: int) -> dict[str, Any]:
    """By kind of input and atlas: how many scans were tried, and how many refused, by cause."""
    rng = np.random.default_rng(seed)
    found: dict[str, Any] = defaultdict(lambda: defaultdict(Counter))
    for name, checker in checkers(bundle).items():
        scans = ScanStore(layout.SCANS, name)
        for number, (position, tr) in enumerate(zip(table["scan"], table["tr"], strict=True)):
            real, forms = scans[position], ((), *UNFITTED)
            tried = {
                k: after(form, real, Context(tr)) for k, form in FORMS.items() if form in forms
            }
            if number % SPOILT_EVERY == 0:
                tried |= spoilt(real, checker.atlas, rng)
            for kind, scan in tried.items():
                found[kind][name]["tried"] += 1
                try:
                    checker.check(scan, tr)
                except InputError as error:
                    is_about_size = isinstance(error, TooLittle)
                    found[kind][name]["length or coverage" if is_about_size else "pattern"] += 1
    return found


def spoilt(scan: Scan, atlas: Atlas, rng: np.random.Generator) -> dict[str, Scan]:
    places = np.arange(atlas.size)
    orders = {
        "Regions shuffled": rng.permutation(places),
        "Left and right swapped": mirror_order(atlas),
        "Columns shifted by 1": np.roll(places, 1),
        "Columns shifted by 2": np.roll(places, -2),
        "Odd columns before even": np.argsort(places % 2, kind="stable"),
    }
    noise = Scan(rng.standard_normal((scan.time_points or NOISE_LENGTH, atlas.size), np.float32))
    return {"Noise": noise} | {
        kind: replace(
            scan, values=(scan.values[order] if scan.is_matrix else scan.values)[:, order]
        )
        for kind, order in orders.items()
    }
