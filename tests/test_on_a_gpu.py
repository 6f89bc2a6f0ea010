"""The GPU against the processor. These skip where there is no card."""

from functools import partial

import numpy as np
import pytest
import torch

from asdcli._util import gpu
from asdcli._util.kernels import inner_products
from asdcli.atlases.edges import edge_of_pair
from asdcli.classifiers.base import Inputs, Runtime
from asdcli.classifiers.gat import Gat
from asdcli.classifiers.gnn import Gnn
from asdcli.classifiers.region_gnn import RegionGnn
from asdcli.classifiers.tabnet import Tabnet
from asdcli.steps.rfe import rank_features

# Counting, unlike `is_available`, leaves the other tests free to fork.
pytestmark = pytest.mark.skipif(not torch.cuda.device_count(), reason="needs a GPU")

SCHEDULE = {"epochs": 6, "halve_every": 2, "batch_size": 16}
NETWORKS = [Gnn(**SCHEDULE), Gat(**SCHEDULE), RegionGnn(**SCHEDULE, dropout=0), Tabnet(**SCHEDULE)]
on_card = partial(gpu.lent, "cuda")


def scores(classifier, regions=30):
    rng, pairs = np.random.default_rng(0), regions * (regions - 1) // 2
    edges, graph, phenotypes = (rng.random((61, n), np.float32) for n in (40, pairs, 3))
    places = np.where(edge_of_pair(regions) < 40, edge_of_pair(regions), -1)
    inputs = Inputs(edges, phenotypes, np.zeros(61), graph, places)
    return classifier.score(classifier.fit(inputs, edges[:, 0] > 0.5, Runtime(seed=1)), inputs)


@pytest.mark.parametrize("classifier", NETWORKS, ids=lambda classifier: classifier.name)
def test_a_network_scores_as_on_the_processor_and_repeats_exactly(classifier):
    torch.cuda.reset_peak_memory_stats()
    first, again = (on_card(partial(scores, classifier)) for _ in "ab")
    assert torch.cuda.max_memory_allocated() > torch.cuda.memory_allocated()
    np.testing.assert_array_equal(first, again)
    np.testing.assert_allclose(first, scores(classifier), atol=0.02 * first.std() + 1e-3)


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-3), (np.float64, 1e-11)])
def test_inner_products_keep_their_precision(dtype, error):
    rows = np.random.default_rng(0).standard_normal((90, 500)).astype(dtype)
    for left, right in [(rows, rows), (rows[:7], rows), (rows[:0], rows), (rows.T, rows.T)]:
        found = on_card(partial(inner_products, left, right))
        assert found.dtype == dtype
        np.testing.assert_allclose(found, left.astype(float) @ right.T, atol=error, rtol=0)


def test_rfe_ranks_as_on_the_processor():
    edges = np.random.default_rng(0).standard_normal((120, 2000), np.float32)
    ranking = partial(rank_features, edges, edges[:, 0] > 0, 0.1, 1.0)
    np.testing.assert_array_equal(on_card(ranking), ranking())
