"""SVM-RFE against scikit-learn's."""

from dataclasses import replace

import numpy as np
from sklearn.feature_selection import RFE
from sklearn.svm import SVC

from asdcli import params
from asdcli.steps.base import Training
from asdcli.steps.rfe import Rfe
from benchmarks.timing import Comparison, timed
from benchmarks.workload import Workload


def stock(settings: params.Select) -> RFE:
    machine = SVC(kernel="linear", C=settings.C)
    return RFE(machine, n_features_to_select=settings.keep, step=settings.step)


def compare(workload: Workload) -> Comparison:
    fold, data = workload.project.folds.outer[0], workload.project.data
    recipe, settings = workload.recipe("linear_svm"), workload.settings.select
    inputs, _ = workload.inputs(replace(recipe, steps=recipe.steps[:-1]), fold.train, fold.test)
    edges, cases = inputs.edges, data.cases[fold.train]

    step, training = Rfe(**settings.model_dump()), Training(data.blind(fold.train), cases)
    ours, ours_s = timed(lambda: step.kept(step.fit(edges, training)))
    peer, peer_s = timed(lambda: stock(settings).fit(edges, cases).get_support(indices=True))
    return Comparison(
        ours_s,
        peer_s,
        np.array_equal(ours, peer),
        f"{len(np.intersect1d(ours, peer)):,} of {len(peer):,} selected edges are the same",
        f"One fit on {len(edges):,} subjects, {edges.shape[1]:,} edges to {len(peer):,}; in full.",
    )
