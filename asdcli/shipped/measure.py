"""What the model card reports: scores, the effect of preprocessing, and the checks' verdicts."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd

from asdcli._util.progress import track
from asdcli.analysis.intervals import Sampling, intervals
from asdcli.analysis.metrics import THRESHOLD, by_model, summarize
from asdcli.atlases.atlas import Atlas
from asdcli.bundle.contents import Bundle
from asdcli.cohort.folds import Fold
from asdcli.cohort.scans import Scan
from asdcli.errors import InputError
from asdcli.model.score import Score
from asdcli.predict.checks import TooLittle, checkers, mirror_order
from asdcli.shipped.fits import VIEWS, Trainer
from asdcli.shipped.forms import UNFITTED, Form, Scans

PUBLISHED = "As published"
SPOILT_EVERY = 5  # one scan in this many is also checked in each spoilt form


def held_out(
    trainer: Trainer, folds: list[Fold], scans: Scans, forms: dict[str, Form]
) -> pd.DataFrame:
    """Predictions for each test subject by each fit, as published and in each of these forms."""
    found = []
    for fold in track(folds, len(folds), "Folds"):
        models, (published, blind) = trainer.fit(fold), trainer.data.subjects(fold.test)
        tested = trainer.data.table.iloc[fold.test][["subject", "site", "diagnosis"]]
        for name, form in [(PUBLISHED, None), *forms.items()]:
            features = scans.features(blind, VIEWS, form) if form else published
            for variant, model in models.items():
                score = model.score(features, blind)
                place = {"model": variant.name, "form": name, "repeat": 0, "fold": fold.number}
                found.append(
                    tested.assign(**place, score=score, probability=model.probability(score))
                )
    return pd.concat(found, ignore_index=True)


def scores(
    rows: pd.DataFrame, table: pd.DataFrame, folds: list[Fold], scheme: Literal["kfold", "site"]
) -> dict[str, Score]:
    """By fit."""
    size = float(np.mean([len(fold.train) for fold in folds]))
    sampling = Sampling(table.set_index("subject")["group"], scheme == "site", size)
    measured = intervals(rows[rows["form"] == PUBLISHED], sampling)
    return {name: Score.of(scheme, own) for name, own in by_model(measured)}


def preprocessing(rows: pd.DataFrame) -> dict[str, Any]:
    """By fit and form: the AUC, the share called autistic, and the share of calls that change."""
    found: dict[str, Any] = defaultdict(dict)
    for name, own in by_model(rows):
        before = own["probability"][own["form"] == PUBLISHED].to_numpy() > THRESHOLD
        for form, part in own.groupby("form", sort=False):
            called = part["probability"].to_numpy() > THRESHOLD
            values = (summarize(part)["auc"].iloc[0], called.mean(), (called != before).mean())
            keys = ("auc", "called", "changed")
            found[name][form] = {k: round(float(v), 4) for k, v in zip(keys, values, strict=True)}
    return found


def verdicts(bundle: Bundle, table: pd.DataFrame, scans: Scans, seed: int) -> dict[str, Any]:
    """By kind of input and atlas: how many scans were tried, and how many refused, by cause."""
    rng = np.random.default_rng(seed)
    found: dict[str, Any] = defaultdict(lambda: defaultdict(Counter))
    for name, checker in checkers(bundle).items():
        for number, (position, tr) in enumerate(zip(table["scan"], table["tr"], strict=True)):
            real = scans.scan(name, position, tr)
            tried = {PUBLISHED: real}
            tried |= {k: scans.scan(name, position, tr, form) for k, form in UNFITTED.items()}
            if number % SPOILT_EVERY == 0:
                tried |= _spoilt(real, checker.atlas, rng)
            for kind, scan in tried.items():
                found[kind][name]["tried"] += 1
                try:
                    checker.check(scan, tr)
                except InputError as error:
                    is_about_size = isinstance(error, TooLittle)
                    found[kind][name]["length or coverage" if is_about_size else "pattern"] += 1
    return found


def _spoilt(scan: Scan, atlas: Atlas, rng: np.random.Generator) -> Iterator[tuple[str, Scan]]:
    places = np.arange(atlas.size)
    yield "Noise", Scan(rng.standard_normal(scan.values.shape, np.float32))
    for kind, order in {
        "Regions shuffled": rng.permutation(places),
        "Left and right swapped": mirror_order(atlas),
        "Columns shifted by 1": np.roll(places, 1),
        "Columns shifted by 2": np.roll(places, -2),
        "Odd columns before even": np.argsort(places % 2, kind="stable"),
    }.items():
        yield kind, Scan(scan.values[:, order])
