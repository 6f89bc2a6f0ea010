from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from pytorch_tabnet.sparsemax import Sparsemax as LibrarySparsemax
from pytorch_tabnet.tab_network import TabNetNoEmbeddings
from torch_geometric import nn as geometric
from torch_geometric.utils import dense_to_sparse

from asdcli.atlases.edges import edge_of_pair, to_matrices
from asdcli.classifiers.base import Inputs, Runtime
from asdcli.classifiers.gat import Gat
from asdcli.classifiers.gnn import Gnn
from asdcli.classifiers.networks.attention import GraphAttention
from asdcli.classifiers.networks.fusion import PhenotypeFusion
from asdcli.classifiers.networks.graph_conv import GraphConv
from asdcli.classifiers.networks.node_features import NodeFeatures
from asdcli.classifiers.networks.normalized_max import normalized_max
from asdcli.classifiers.networks.processor import quick_products
from asdcli.classifiers.networks.rows import Rows
from asdcli.classifiers.networks.tabnet import TabNet, sparsemax
from asdcli.classifiers.region_gnn import RegionGnn
from benchmarks import stock_network


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def assert_same_values_and_gradients(ours, theirs, source):
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    direction = torch.randn_like(ours)
    gradients = [torch.autograd.grad(out, source, direction)[0] for out in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("spread", [1, 30])
@pytest.mark.parametrize(
    ("dense", "sparse"), [(GraphConv, geometric.GraphConv), (GraphAttention, geometric.GATConv)]
)
def test_a_dense_layer_equals_torch_geometrics_sparse_one(dense, sparse, spread, training):
    nodes = (spread * torch.randn(3, 14, 9)).requires_grad_()
    adjacency = torch.rand(3, 14, 14)
    adjacency = (adjacency + adjacency.mT) * (1 - torch.eye(14))
    ours, theirs = dense(9, 5), sparse(9, 5)
    shapes = {name: value.shape for name, value in ours.state_dict().items()}
    ours.load_state_dict({k: v.view(shapes[k]) for k, v in theirs.state_dict().items()})
    expected = theirs(nodes.flatten(0, 1), *dense_to_sparse(adjacency)).view(3, 14, 5)
    found = ours.train(training)(nodes, adjacency)
    assert_same_values_and_gradients(found / spread, expected / spread, nodes)


@pytest.mark.parametrize(
    "layers", [(GraphConv, geometric.DenseGraphConv), (GraphAttention, geometric.DenseGATConv)]
)
def test_a_seed_starts_a_layer_as_torch_geometric_does(layers):
    starts = []
    for layer in layers:
        torch.manual_seed(3)
        starts.append({**layer(9, 5).state_dict(), "next": torch.rand(1)})
    torch.testing.assert_close(*starts, atol=0, rtol=0)


@pytest.mark.parametrize("spread", [1, 30])
def test_fusion_follows_its_formula(spread):
    fusion, phenotypes = PhenotypeFusion(3, 4).double(), torch.rand(1, 3).double()
    graph = (spread * torch.rand(1, 4).double()).requires_grad_()
    joined = torch.cat([graph, fusion.extractor(phenotypes)], dim=1)
    attention = (joined.T @ joined / 8**0.5).softmax(dim=1)
    assert_same_values_and_gradients(fusion(graph, phenotypes), joined @ attention.T, graph)


def test_the_normalized_maximum_equals_batch_normalization_then_pooling():
    nodes, ours = (3 * torch.randn(5, 11, 6) + 2).requires_grad_(), torch.nn.BatchNorm1d(6)
    torch.nn.init.normal_(ours.weight)  # a negative scale picks the smallest node
    torch.nn.init.normal_(ours.bias)
    theirs = deepcopy(ours)
    found = normalized_max(nodes, ours)
    expected = theirs(nodes.flatten(0, 1)).view_as(nodes).amax(dim=1)
    direction = torch.randn_like(found)
    gradients = [
        torch.autograd.grad(output, [nodes, *norm.parameters()], direction)
        for output, norm in [(found, ours), (expected, theirs)]
    ]
    torch.testing.assert_close(
        (found, gradients[0], ours.running_mean, ours.running_var),
        (expected, gradients[1], theirs.running_mean, theirs.running_var),
    )


def some_places(regions, share, seed):
    kept = np.random.default_rng(seed).random(regions * (regions - 1) // 2) < share
    kept[0] = True
    return np.append(np.where(kept, kept.cumsum() - 1, -1), -1)[edge_of_pair(regions)], kept.sum()


@pytest.mark.parametrize("absent", [0.0, -1.0])
@pytest.mark.parametrize(("regions", "share"), [(9, 0.1), (40, 0), (40, 0.1), (40, 0.3), (40, 1)])
def test_stored_features_project_as_the_whole_matrices_do(regions, share, absent):
    places, count = some_places(regions, share, seed=regions)
    edges, weights = torch.randn(3, count), torch.randn(regions, 5, requires_grad=True)
    features = NodeFeatures(places, absent)
    assert features.sparse == (share < 1)
    expected = Rows(places, absent, diagonal=1.0)(edges) @ weights
    assert_same_values_and_gradients(features.project(features(edges), weights), expected, weights)


@pytest.mark.parametrize("share", [0.1, 1])
def test_every_weights_gradient_equals_the_stock_networks(share):
    places, count = some_places(30, share, seed=0)
    whole, cases = graphs(regions=30)
    inputs = replace(whole, edges=whole.edges[:, :count], places=places)
    ours, data = Gnn().build(inputs), stock_network.graphs(inputs)
    theirs = stock_network.StockNetwork(Gnn(), data).with_weights(ours.state())
    tensors, targets = ours.expand(*map(torch.tensor, Gnn().arrays(inputs))), torch.tensor(cases)
    ours.loss(tensors, targets.float()).backward()
    torch.nn.functional.cross_entropy(theirs(*data), targets.long()).backward()
    found, expected = ({k: v.grad for k, v in n.named_parameters()} for n in (ours, theirs))
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-3)


def test_eliminated_pairs_are_zero_in_the_node_features():
    places = np.array([[-1, 0, -1], [0, -1, 1], [-1, 1, -1]])
    rows = Rows(places, absent=0.0, diagonal=1.0)(torch.tensor([[0.5, 0.25]]))
    assert rows[0].tolist() == [[1, 0.5, 0], [0.5, 1, 0.25], [0, 0.25, 1]]
    edges = torch.rand(2, 10)
    whole = Rows(edge_of_pair(5), absent=0.0, diagonal=0.0)(edges)
    np.testing.assert_array_equal(whole, to_matrices(edges.numpy(), 0))


@pytest.mark.parametrize("spread", [0.001, 1])
def test_sparsemax_equals_the_librarys_however_wide_the_support(spread):
    logits = (spread * torch.randn(6, 700, dtype=torch.float64)).requires_grad_()
    values, places = sparsemax(logits, gain=1.3)
    found = torch.zeros_like(logits).scatter(1, places, values)
    assert_same_values_and_gradients(found, LibrarySparsemax()(1.3 * logits), logits)


def test_tabnet_equals_the_librarys():
    ours, theirs = TabNet(40, 8, 3, sparsity=0.1), TabNetNoEmbeddings(40, 2)
    theirs.load_state_dict(ours.tabnet.state_dict())
    table, cases = torch.randn(32, 40, requires_grad=True), torch.arange(32) % 2
    logits, mask_loss = theirs(table)
    expected = torch.nn.functional.cross_entropy(logits, cases) - 0.1 * mask_loss
    assert_same_values_and_gradients(ours.loss([table], cases.float()), expected, table)


def graphs(count=20, regions=8):
    rng, pairs = np.random.default_rng(0), regions * (regions - 1) // 2
    edges, graph, phenotypes = (rng.random((count, n), np.float32) for n in (pairs, pairs, 3))
    inputs = Inputs(edges, phenotypes, np.zeros(count), graph, edge_of_pair(regions))
    return inputs, np.arange(count) % 2 == 0


@pytest.mark.parametrize("classifier", [Gnn(), Gat(), RegionGnn()])
def test_a_graph_network_leaves_no_tensor_behind_on_another_device(classifier):
    """Torch's `meta` device refuses a processor's tensors, as a GPU does."""
    places, count = some_places(30, 0.1, seed=0)
    whole, cases = graphs(regions=30)
    inputs = replace(whole, edges=whole.edges[:, :count], places=places)
    network = classifier.build(inputs).to("meta")
    tensors = network.expand(*(torch.tensor(a, device="meta") for a in classifier.arrays(inputs)))
    network.loss(tensors, torch.tensor(cases, device="meta").float()).backward()
    assert {weight.grad.device.type for weight in network.parameters()} == {"meta"}


def test_quick_products_keep_single_precision_and_leave_torch_as_it_was():
    first, second = torch.randn(8, 200, 200), torch.randn(8, 200, 32)
    before = first @ second
    with quick_products():
        quick = first @ second
    torch.testing.assert_close(quick.double(), first.double() @ second.double(), atol=2e-4, rtol=0)
    assert torch.equal(first @ second, before)


def test_training_equals_torchs_adam_and_step_schedule():
    inputs, cases = graphs()
    classifier = Gnn(epochs=6, halve_every=2, learning_rate=0.01)  # one batch, so no order matters
    found = classifier.fit(inputs, cases, Runtime(seed=5))["loss"]

    torch.manual_seed(5)
    network = classifier.build(inputs)
    tensors = network.expand(*map(torch.tensor, classifier.arrays(inputs)))
    optimizer = torch.optim.Adam(network.parameters(), 0.01, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 2, 0.5)
    for loss_found in found:
        optimizer.zero_grad()
        loss = network.loss(tensors, torch.tensor(cases).float())
        loss.backward()
        optimizer.step()
        schedule.step()
        assert loss_found == pytest.approx(loss.item(), abs=1e-4)


@pytest.mark.parametrize("bfloat16", [False, True])
def test_a_seed_repeats_exactly_and_another_differs(bfloat16):
    inputs, cases = graphs(65)
    classifier = Gnn(epochs=2)
    states = [classifier.fit(inputs, cases, Runtime(seed, bfloat16)) for seed in (1, 1, 2)]
    first, again, other = (classifier.score(state, inputs) for state in states)
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
