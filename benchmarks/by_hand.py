"""`python -m benchmarks.by_hand [NAME ...]`: what each hand-written part of the networks buys.

Each row swaps one part for the library's plain form. The two take turns on one core, on random
inputs of CC200's size, and the figure is the median ratio of their processor times.
"""

import argparse
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from pytorch_tabnet.tab_network import TabNetNoEmbeddings
from torch import Tensor
from torch_geometric.nn import DenseGATConv

from asdcli.arrays import Array
from asdcli.atlases.edges import column_of_pair
from asdcli.classifiers.base import Inputs, Runtime
from asdcli.classifiers.families.network import NetworkClassifier
from asdcli.classifiers.gat import Gat
from asdcli.classifiers.gnn import Gnn
from asdcli.classifiers.networks import graph_conv, node_features, pooled, training
from asdcli.classifiers.networks.attention import GraphAttention
from asdcli.classifiers.networks.base import Network
from asdcli.classifiers.networks.processor import has_bfloat16
from asdcli.classifiers.networks.tabnet import TabNet
from asdcli.classifiers.tabnet import Tabnet
from asdcli.errors import InputError, reported
from asdcli.importance.networks import Forward
from asdcli.importance.tabnet import Masks
from asdcli.importance.trial import Trial
from asdcli.params import unknown

SUBJECTS, REGIONS, EDGES, TURNS = 256, 200, 2500, 40
TEST_SUBJECTS, SHUFFLED_EDGES = 64, 64

Swap = Callable[[], AbstractContextManager[Any]]
Times = Array  # turns by sides, ours first


def sample(edges: int) -> tuple[Inputs, Array]:
    rng, pairs = np.random.default_rng(0), REGIONS * (REGIONS - 1) // 2
    kept = np.sort(rng.choice(pairs, edges, replace=False))
    values, graph = (rng.standard_normal((SUBJECTS, n), np.float32) for n in (edges, pairs))
    phenotypes, places = rng.random((SUBJECTS, 30), np.float32), column_of_pair(REGIONS, kept)
    inputs = Inputs(0.3 * values, phenotypes, np.zeros(SUBJECTS), 0.03 * graph, places)
    return inputs, np.arange(SUBJECTS) % 2 == 0


def in_turn(ours: Callable[[], Any], plain: Callable[[], Any], swap: Swap = nullcontext) -> Times:
    def seconds(call: Callable[[], Any], context: Swap) -> float:
        with context():
            start = time.process_time()
            call()
            return time.process_time() - start

    return np.array([(seconds(ours, nullcontext), seconds(plain, swap)) for _ in range(TURNS)])


def epochs(classifier: NetworkClassifier, *swapped: Any) -> Times:
    """Of training as it is, and with an owner's attribute replaced."""
    inputs, cases = sample(EDGES)
    classifier = classifier.model_copy(update={"epochs": TURNS})
    ours, plain = (classifier.fit_by_epoch(inputs, cases, Runtime(bfloat16=True)) for _ in "ab")
    return in_turn(ours.__next__, plain.__next__, partial(patch.object, *swapped))


def compiled() -> Times:
    """`torch.compile` in place of the hand-written gradients. It needs a C++ compiler."""
    loss = torch.compile(Network.loss)

    def plain(*given: Any) -> Tensor:
        with (
            patch.object(graph_conv, "SymmetricProduct", _Product),
            patch.object(pooled, "normalized_max", _norm_then_max),
        ):
            return loss(*given)

    return epochs(Gnn(), Network, "loss", plain)


def tabnet_importance() -> Times:
    inputs, cases = sample(EDGES)
    state, rows = Tabnet().fit(inputs, cases, Runtime()), slice(TEST_SUBJECTS)
    test = replace(inputs, **{k: getattr(inputs, k)[rows] for k in ("edges", "phenotypes", "age")})
    trial = Trial(Tabnet(), state, replace(test, graph=None), cases[rows], test.edges)
    shuffled = slice(0, SHUFFLED_EDGES), trial.by_column[:SHUFFLED_EDGES, ::-1]
    ours, plain = (partial(kind(trial).singly, *shuffled) for kind in (Masks, Forward))
    return in_turn(ours, plain)


class _Product:
    apply = staticmethod(torch.matmul)


class _TorchAdam:
    def __init__(self, weights: list[torch.nn.Parameter], weight_decay: float) -> None:
        self.optimizer = torch.optim.Adam(weights, weight_decay=weight_decay, fused=True)

    def step(self, loss: Tensor, rate: float) -> None:
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()


def _norm_then_max(nodes: Tensor, norm: torch.nn.Module) -> Tensor:
    return norm(nodes.flatten(0, 1)).view_as(nodes).max(dim=1).values.float()


def _library_attention(layer: GraphAttention, projected: Tensor, _: Tensor) -> Tensor:
    settings = {"heads": 1, "out_channels": len(layer.bias), "dropout": 0.0, "concat": True}
    unprojected = patch.object(layer.lin, "forward", lambda nodes: nodes)
    with unprojected, patch.multiple(layer, create=True, **settings):
        complete = projected.new_ones(1, REGIONS, REGIONS)
        return DenseGATConv.forward(layer, projected, complete, add_loop=False)


def _library_tabnet(network: TabNet, tensors: list[Tensor], cases: Tensor) -> Tensor:
    library: TabNetNoEmbeddings = network.tabnet
    if not library.encoder.group_attention_matrix.numel():
        library.encoder.group_attention_matrix = torch.eye(library.input_dim)
    logits, entropy = library(*tensors)
    return torch.nn.functional.cross_entropy(logits, cases.long()) - network.sparsity * entropy


ROWS: dict[str, Callable[[], Times]] = {
    "symmetric": lambda: epochs(Gnn(), graph_conv, "SymmetricProduct", _Product),
    "kept_columns": lambda: epochs(Gnn(), node_features, "SPARSE_SHARE", 0),
    "normalized_max": lambda: epochs(Gnn(), pooled, "normalized_max", _norm_then_max),
    "attention": lambda: epochs(Gat(), GraphAttention, "propagate", _library_attention),
    "adam": lambda: epochs(Gnn(), training, "FlatAdam", _TorchAdam),
    "tabnet": lambda: epochs(Tabnet(), TabNet, "loss", _library_tabnet),
    "tabnet_importance": tabnet_importance,
    "compile": compiled,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.by_hand", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(ROWS)}")
    names = parser.parse_args().names or [name for name in ROWS if name != "compile"]
    for name in set(names) - set(ROWS):
        raise InputError(unknown("row", name, list(ROWS)))
    torch.set_num_threads(1)
    print(f"Pooled graph networks train in {'bfloat16' if has_bfloat16() else 'float32'}.\n")
    print("| Part | Ours, ms | Plain over ours | Plain's first turn, s |\n|---|---:|---:|---:|")
    for name in names:
        ours, plain = ROWS[name]().T
        ratio, milliseconds = np.median(plain[1:] / ours[1:]), 1000 * np.median(ours[1:])
        print(f"| `{name}` | {milliseconds:.1f} | {ratio:.2f} | {plain[0]:.2f} |", flush=True)


if __name__ == "__main__":
    with reported():
        main()
