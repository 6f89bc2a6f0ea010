"""Leaks, made on purpose for the leakage study. Only scores leave this module, never a model.

Each shortcut gives the test subjects' scores: a row for each candidate that it picks the best of.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from asdcli.arrays import Array
from asdcli.classifiers.families.network import NetworkClassifier
from asdcli.cohort.folds import Fold
from asdcli.fitting.crossval import Job
from asdcli.fitting.steps import prepare
from asdcli.model.fitted import Model

Shortcut = Callable[[Job, Fold], Array]
RFE_SIZES = range(500, 5001, 500)


def honest(job: Job, fold: Fold) -> Array:
    return job.run(fold).scores[None]


def steps_on_everyone(job: Job, fold: Fold) -> Array:
    everyone = np.union1d(fold.train, fold.test)
    return _score(job, fold, prepare(job.recipe, job.views, job.data, everyone)[0])[None]


def diagnosis_as_covariate(job: Job, fold: Fold) -> Array:
    """ComBat on everyone, told to keep the effect of diagnosis.

    No step can be given a diagnosis when it is applied, so it travels in the column for sex.
    """
    table = job.data.table.assign(sex=np.where(job.data.cases, "male", "female"))
    recipe = job.recipe.choose({"harmonize.covariates": ["age", "sex"]})
    return steps_on_everyone(replace(job, recipe=recipe, data=replace(job.data, table=table)), fold)


def every_rfe_size(job: Job, fold: Fold) -> Array:
    fitted, _ = prepare(job.recipe, job.views, job.data, fold.train, job.store)

    def keeping(size: int) -> Model:
        recipe = job.recipe.choose({"rfe.keep": size})
        pairs = zip(fitted.chains, recipe.chains(job.views), strict=True)
        chains = tuple(replace(chain, steps=steps) for chain, (_, steps) in pairs)
        return replace(fitted, recipe=recipe, chains=chains)

    return np.array([_score(job, fold, keeping(size)) for size in RFE_SIZES])


def every_epoch(job: Job, fold: Fold) -> Array:
    network = cast(NetworkClassifier, job.recipe.classifier)
    model, inputs = prepare(job.recipe, job.views, job.data, fold.train, job.store)
    test = model.inputs(*job.data.subjects(fold.test))
    states = list(network.fit_by_epoch(inputs, job.data.cases[fold.train], job.runtime_in(fold)))
    return np.array([network.score(state, test) for state in states])


def _score(job: Job, fold: Fold, model: Model) -> Array:
    train, test = (model.inputs(*job.data.subjects(rows)) for rows in (fold.train, fold.test))
    classifier = model.recipe.classifier
    state = classifier.fit(train, job.data.cases[fold.train], job.runtime_in(fold))
    return classifier.score(state, test)
