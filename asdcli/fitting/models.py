"""Fitting one recipe on one training set: tuning, calibration, and the fit itself."""

from dataclasses import replace
from typing import Any

import numpy as np

from asdcli._util.logistic import UNCALIBRATED, fit_calibration
from asdcli._util.ranking import auc
from asdcli.arrays import Array
from asdcli.classifiers.base import Runtime
from asdcli.cohort.folds import Fold
from asdcli.connectivity.views import View
from asdcli.fitting.dataset import Dataset
from asdcli.fitting.steps import NO_STORE, StepStore, prepare
from asdcli.model.fitted import Model
from asdcli.model.recipes import Recipe


def fit_model(
    recipe: Recipe,
    views: list[View],
    data: Dataset,
    fold: Fold,
    runtime: Runtime,
    store: StepStore = NO_STORE,
) -> Model:
    """Reads `fold.train` and its inner folds, never `fold.test`.

    Every step is refitted inside each inner fold. Selection would otherwise have seen the
    validation subjects, and even harmonization ties each subject to the rest of its site.
    """
    choices = recipe.choices()
    candidates = [recipe.choose(choice) for choice in choices]
    best, calibration, inner_auc = 0, UNCALIBRATED, None
    if splits := fold.inner_splits(recipe.inner):
        scores = [_validate(candidates, views, data, split, runtime, store) for split in splits]
        truths = [data.cases[validation] for _, validation in splits]
        aucs = [
            [auc(truth, row) for row in rows] for truth, rows in zip(truths, scores, strict=True)
        ]
        # Related subjects can leave an inner fold with one diagnosis, where AUC is undefined.
        mean_aucs = np.nan_to_num(aucs, nan=0.5).mean(axis=0)
        best, inner_auc = int(mean_aucs.argmax()), float(mean_aucs.max())
        if recipe.calibration != "none":
            calibration = fit_calibration(np.hstack(scores)[best], np.concatenate(truths))
    model, inputs = prepare(candidates[best], views, data, fold.train, store)
    state = candidates[best].classifier.fit(inputs, data.cases[fold.train], runtime)
    return replace(
        model, state=state, calibration=calibration, choice=choices[best], inner_auc=inner_auc
    )


def _validate(
    candidates: list[Recipe],
    views: list[View],
    data: Dataset,
    split: tuple[Array, Array],
    runtime: Runtime,
    store: StepStore,
) -> Array:
    """Candidates by validation subjects. Those with the same steps share their inputs."""
    train, validation = split
    scores = np.empty((len(candidates), len(validation)))
    alike: dict[Any, list[int]] = {}
    for place, candidate in enumerate(candidates):
        alike.setdefault(repr(candidate.chains(views)), []).append(place)
    for places in alike.values():
        model, inputs = prepare(candidates[places[0]], views, data, train, store)
        held_out = model.inputs(*data.subjects(validation))
        for place in places:
            classifier = candidates[place].classifier
            state = classifier.fit(inputs, data.cases[train], runtime)
            scores[place] = classifier.score(state, held_out)
    return scores
