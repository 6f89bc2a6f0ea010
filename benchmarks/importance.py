"""Permutation importance against eli5 on the stock estimators."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from eli5.permutation_importance import get_score_importances
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from asdcli._util import methods
from asdcli.arrays import Array
from asdcli.classifiers.base import Classifier, Inputs, Runtime
from asdcli.classifiers.xgboost import Xgboost
from asdcli.importance.shuffling import Shuffler
from asdcli.importance.trial import Trial
from benchmarks.timing import Comparison, once, timed
from benchmarks.workload import Workload

Scorer = Callable[[Array], Array]

SUBJECTS, TEST_SHARE, COMPONENTS, SEED = 588, 0.2, 100, 0  # the second study's
SLOW_COLUMNS, QUICK_COLUMNS = 30, 300  # that eli5 is timed on
EQUAL_SHARE = 0.9  # of the columns with any drop: rounding can swap a pair of near-equal scores
OTHERS = [("mlp", False), ("xgboost", False)]
OTHERS += [(name, True) for name in ("linear_svm", "rbf_svm", "mlp", "xgboost", "tabnet")]


def linear(workload: Workload) -> Comparison:
    return _Fold(workload).compare("linear_svm", False, SLOW_COLUMNS)


def radial(workload: Workload) -> Comparison:
    return _Fold(workload).compare("rbf_svm", False, SLOW_COLUMNS)


def other(workload: Workload) -> Comparison:
    fold = _Fold(workload)
    results = {
        name + " under PCA" * pca: fold.compare(name, pca, QUICK_COLUMNS) for name, pca in OTHERS
    }
    worst = min(results.values(), key=lambda result: result.ratio)
    faults = [f"{name}: {result.check}" for name, result in results.items() if not result.agrees]
    ratios = ", ".join(f"{name} {result.ratio:,.0f}×" for name, result in results.items())
    return replace(
        worst,
        agrees=not faults,
        check="; ".join(faults) or worst.check,
        method=f"{worst.method} The worst of: {ratios}.",
    )


def by_eli5(score: Scorer, edges: Array, cases: Array, columns: int) -> tuple[Array, float]:
    """The drops of the first columns, and the time that all would take."""

    def auc(shuffled: Array, truth: Array) -> float:
        return roc_auc_score(truth, score(shuffled))

    (_, (drops,)), seconds = once(
        lambda: get_score_importances(auc, edges, cases, 1, range(columns), SEED)
    )
    return drops, seconds * (edges.shape[1] + 1) / (columns + 1)


class _Fold:
    def __init__(self, workload: Workload) -> None:
        cases = workload.project.data.cases
        rows = np.random.default_rng(SEED).permutation(len(cases))[:SUBJECTS]
        test, train = np.split(rows, [round(TEST_SHARE * len(rows))])
        self.train, self.test = workload.inputs(workload.recipe("second_study"), train, test)
        self.trained_on, self.tested_on = cases[train], cases[test]

    def compare(self, name: str, under_pca: bool, columns: int) -> Comparison:
        train, test, edges, pca = self.train, self.test, self.test.edges, None
        if under_pca:
            pca = PCA(min(COMPONENTS, len(train.edges) - 1), random_state=SEED).fit(train.edges)
            train, test = (replace(own, edges=pca.transform(own.edges)) for own in (train, test))
        classifier = methods.create(Classifier, name, {}, name)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            state = classifier.fit(train, self.trained_on, Runtime(SEED))
            axes = np.ascontiguousarray(pca.components_.T) if pca else None
            trial = Trial(classifier, state, test, self.tested_on, edges, axes)
            stock = _stock(trial, train, self.trained_on)

        score = (lambda table: stock(pca.transform(table))) if pca else stock
        peer, peer_s = by_eli5(score, edges, self.tested_on, columns)
        ours, ours_s = timed(lambda: Shuffler(replace(trial), 1, SEED).edge_drops()[:columns])
        moved = np.maximum(np.abs(ours), np.abs(peer)) > 1e-9
        equal = int((np.abs(ours - peer)[moved] < 1e-9).sum())
        return Comparison(
            ours_s,
            peer_s,
            equal >= max(1, EQUAL_SHARE * moved.sum()),
            f"{equal} of {moved.sum()} non-zero importances are equal",
            f"One shuffle of {edges.shape[1]:,} edges on {len(edges)} test subjects. Ours in full; "
            f"the peer is scaled from {columns} edges.",
        )


def _stock(trial: Trial, train: Inputs, cases: Array) -> Scorer:
    """The library's own estimator, with the same fit as the trial's."""
    classifier = trial.classifier
    if isinstance(classifier, Xgboost):
        booster = classifier.booster(train, cases, Runtime(SEED))
        booster.set_param({"nthread": 0})
        return booster.inplace_predict
    if classifier.name == "tabnet":
        return _stock_tabnet(trial)
    if classifier.name == "mlp":
        network = MLPClassifier(random_state=SEED).fit(train.edges, cases)
        return lambda table: network.predict_proba(table)[:, 1]
    kernel = classifier.name.removesuffix("_svm")
    return SVC(kernel=kernel).fit(train.edges, cases).decision_function


def _stock_tabnet(trial: Trial) -> Scorer:
    import torch
    from pytorch_tabnet.tab_network import TabNetNoEmbeddings

    torch.set_num_threads(1)  # more would contend with the PCA's threads, and double its time
    network = TabNetNoEmbeddings(trial.inputs.edges.shape[1], 2).eval()
    weights = {key: trial.state[f"network.tabnet.{key}"] for key in network.state_dict()}
    network.load_state_dict({key: torch.tensor(values) for key, values in weights.items()})
    return torch.no_grad()(lambda table: network(torch.from_numpy(table))[0].diff()[:, 0].numpy())
