"""Every fast path against eli5, with scikit-learn's AUC and the classifier's ordinary scoring."""

from dataclasses import replace

import numpy as np
import pytest
from eli5.permutation_importance import get_score_importances
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from asdcli._util import methods
from asdcli._util.ranking import auc_of_rows
from asdcli.atlases.edges import edge_of_pair
from asdcli.classifiers.base import Classifier, Inputs, Runtime
from asdcli.classifiers.families.network import NetworkClassifier
from asdcli.classifiers.tabnet import Tabnet
from asdcli.importance import shuffling, tabnet
from asdcli.importance.networks import Forward
from asdcli.importance.shuffling import Shuffler, fast_path
from asdcli.importance.trial import Group, Trial

REGIONS, EDGES, TRAIN, TEST, SEED, SHUFFLES = 8, 28, 80, 31, 7, 2
SETTINGS = {
    "linear_svm": {},
    "logistic": {},
    "ridge": {"age_functions": 3},
    "mlp": {"width": 3, "learning_rate": 0.02},
    "rbf_svm": {},
    "xgboost": {"trees": 12},
    "random_forest": {"trees": 6},  # so few that most scores are tied
    "tabnet": {"epochs": 8},
}
GRAPHS = {
    "gnn": {"epochs": 5, "width": 8, "learning_rate": 0.02},
    "gat": {"epochs": 5, "width": 8, "learning_rate": 0.02},
    "region_gnn": {"epochs": 5, "learning_rate": 0.02},
}


class NearestMean(Classifier):
    """A user's own classifier, which no fast path knows."""

    def fit(self, inputs, cases, runtime):
        return {"means": np.array([inputs.table[cases == side].mean(0) for side in (0, 1)])}

    def score(self, state, inputs):
        return np.linalg.norm(inputs.table[:, None] - state["means"], axis=2) @ [1, -1]


def create(name, **changes):
    if name == "own":
        return NearestMean()
    return methods.create(Classifier, name, (SETTINGS | GRAPHS)[name] | changes, name)


def make_trial(classifier, pca=False, phenotypes=0, kept=None, width=EDGES):
    rng = np.random.default_rng(0)
    count = TRAIN + TEST
    cases = rng.random(count) < 0.45
    edges = (rng.normal(1, 1, (count, width)) + 0.4 * cases[:, None]).astype(np.float32)
    graph = rng.normal(0, 0.3, edges.shape).astype(np.float32)
    traits = (rng.random((count, phenotypes)) + 0.3 * cases[:, None]).astype(np.float32)
    age = rng.uniform(6, 45, count)
    axes = np.linalg.qr(rng.normal(size=(width, 6)))[0].astype(np.float32) if pca else None
    places = None
    if kept is not None:
        column_of = np.full(EDGES + 1, -1)
        column_of[kept] = np.arange(len(kept))
        edges, places = edges[:, kept], column_of[edge_of_pair(REGIONS)]

    def inputs(rows):
        given = edges[rows] if axes is None else edges[rows] @ axes
        weights = graph[rows] if classifier.graph_kind else None
        return Inputs(given, traits[rows], age[rows], weights, places)

    train, test = slice(TRAIN), slice(TRAIN, None)
    state = classifier.fit(inputs(train), cases[train], Runtime())
    return Trial(classifier, state, inputs(test), cases[test], edges[test], axes)


def by_eli5(trial, layout=None):
    """`layout` lists each group's columns, which eli5 can take only side by side, as a slice."""
    graph = trial.inputs.graph
    whole = trial.edges if graph is None else np.hstack([trial.edges, graph])
    width = trial.edges.shape[1]
    layout = [[column] for column in range(width)] if layout is None else layout
    sources = np.concatenate(layout).astype(int)
    ends = np.cumsum([0, *map(len, layout)])
    spread = whole[:, sources]

    def auc(shuffled, cases):
        moved, table = (shuffled != spread).any(axis=0), whole.copy()
        table[:, sources[moved]] = shuffled[:, moved]
        edges = table[:, :width] if trial.projection is None else table @ trial.projection
        inputs = replace(
            trial.inputs, edges=edges, graph=None if graph is None else table[:, width:]
        )
        return roc_auc_score(cases, trial.classifier.score(trial.state, inputs))

    slices = list(map(slice, ends[:-1], ends[1:], strict=True))
    drops = get_score_importances(auc, spread, trial.cases, SHUFFLES, slices, SEED)[1]
    assert np.count_nonzero(drops) >= 3
    return np.mean(drops, axis=0)


def assert_same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-12)


@pytest.mark.parametrize("phenotypes", [0, 3])
@pytest.mark.parametrize("pca", [False, True])
@pytest.mark.parametrize("name", [*SETTINGS, "own"])
def test_edges_and_groups_equal_eli5(name, pca, phenotypes):
    trial = make_trial(create(name), pca, phenotypes)
    shuffler = Shuffler(trial, SHUFFLES, SEED)
    assert (shuffler.rescorer is None) == (name == "own")
    if shuffler.rescorer:
        shuffler.rescorer.block = 11  # several blocks, and a short last one
    assert_same(shuffler.edge_drops(), by_eli5(trial))
    layout = [[0, 5, 9], [5], list(range(10, 25)), [27, 3, 9, 12], list(range(EDGES))]
    assert_same(shuffler.group_drops([Group(np.array(g)) for g in layout]), by_eli5(trial, layout))


@pytest.mark.parametrize("phenotypes", [0, 3])
@pytest.mark.parametrize("name", GRAPHS)
def test_graph_networks_shuffle_node_features_and_weights_together(name, phenotypes):
    kept = np.flatnonzero(np.arange(EDGES) % 3)
    trial = make_trial(create(name), phenotypes=phenotypes, kept=kept)
    stars = [np.delete(row, region) for region, row in enumerate(edge_of_pair(REGIONS))]
    members = [*stars, np.array([1]), np.array([2, 4, 9, 20]), np.arange(EDGES)]
    weighted = trial.inputs.graph is not None
    groups = [Group(np.flatnonzero(np.isin(kept, m)), m if weighted else m[:0]) for m in members]
    layout = [[*group.columns, *len(kept) + group.graph] for group in groups]
    assert_same(Shuffler(trial, SHUFFLES, SEED).group_drops(groups), by_eli5(trial, layout))


def test_single_edges_of_a_network_without_weights():
    trial = make_trial(create("gat"), kept=np.arange(3, EDGES))
    assert_same(Shuffler(trial, SHUFFLES, SEED).edge_drops(), by_eli5(trial))


@pytest.mark.parametrize("pca", [False, True])
@pytest.mark.parametrize("gamma", [0.01, 5.0])
def test_the_radial_series_holds_for_wide_and_narrow_kernels(gamma, pca):
    trial = make_trial(create("rbf_svm", gamma=gamma), pca)
    values = np.random.default_rng(1).permuted(trial.by_column, axis=1)
    scores = fast_path(trial.classifier)(trial).singly(slice(0, EDGES), values)
    for column in range(EDGES):
        change = np.zeros(trial.edges.shape)
        change[:, column] = values[column].astype(float) - trial.edges[:, column]
        edges = trial.inputs.edges + (change @ trial.projection if pca else change)
        expected = trial.classifier.score(trial.state, replace(trial.inputs, edges=edges))
        np.testing.assert_allclose(scores[column], expected, atol=1e-10)


@pytest.mark.parametrize("name", [*SETTINGS, "own"])
def test_an_empty_group_has_no_importance_and_blocks_change_nothing(name, monkeypatch):
    shuffler = Shuffler(make_trial(create(name)), SHUFFLES, SEED)
    groups = [Group(np.arange(size)) for size in (9, 0, 20, 28)]
    drops = shuffler.group_drops(groups)
    assert drops[1] == 0 and drops[3] > 0
    monkeypatch.setattr(shuffling, "GROUPS_AT_ONCE", 3)
    assert_same(shuffler.group_drops(groups), drops)


SCORES = st.sampled_from([-1e300, -2.5, -1e-200, -0.0, 0.0, 1e-9, 1.0, 1 + 1e-15]) | st.floats(
    width=32, allow_nan=False, allow_infinity=False
)


@given(st.lists(st.tuples(st.booleans(), SCORES, SCORES), max_size=30), SCORES, SCORES)
def test_auc_of_rows_counts_ties_as_scikit_learn_does(rest, case, control):
    cases, *rows = map(np.array, zip((True, case, 0), (False, control, 0), *rest, strict=True))
    assert_same(auc_of_rows(np.array(rows), cases), [roc_auc_score(cases, r) for r in rows])


@pytest.mark.parametrize("pca", [False, True])
@pytest.mark.parametrize("spare", [-2, 0, 60])
def test_tabnet_is_exact_however_few_features_it_keeps_in_view(spare, pca, monkeypatch):
    monkeypatch.setattr(tabnet, "SPARE_UNDER_PCA" if pca else "SPARE", spare)
    trial = make_trial(create("tabnet"), pca, phenotypes=2, width=120)
    values, columns = np.random.default_rng(1).permuted(trial.by_column, axis=1), slice(0, 120)
    in_full = Forward(trial).singly(columns, values)
    np.testing.assert_allclose(tabnet.Masks(trial).singly(columns, values), in_full, atol=1e-4)


@pytest.mark.parametrize("pca", [False, True])
def test_a_network_without_a_fast_path_of_its_own_is_run_in_full(pca):
    class Own(Tabnet):
        structure = NetworkClassifier.structure

    shuffler = Shuffler(make_trial(Own(epochs=8), pca, phenotypes=2), SHUFFLES, SEED)
    assert type(shuffler.rescorer) is Forward
    assert_same(shuffler.edge_drops(), by_eli5(shuffler.trial))
