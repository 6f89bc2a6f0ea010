"""The RFE-GNN's training against torch-geometric's dense layers."""

from functools import partial

import joblib
import numpy as np
import torch

from asdcli._util.parallel import run_tasks
from asdcli.arrays import Array, State
from asdcli.classifiers.base import Inputs, Runtime
from asdcli.classifiers.gnn import Gnn
from asdcli.classifiers.networks.processor import has_bfloat16
from benchmarks.stock_network import Graphs, StockNetwork, graphs
from benchmarks.timing import Comparison, once
from benchmarks.workload import Workload

DENSE_EPOCHS = 10
SCORE_TOLERANCE = 1e-3
# Training magnifies rounding: by the tenth epoch the peer's own loss moves by 0.01 if its first
# weights change in their last bit. So only the early epochs can be compared.
COMPARED_EPOCHS, LOSS_TOLERANCE = 5, 0.01


def dense(workload: Workload) -> Comparison:
    classifier, runtime = setting(workload)
    folds, cases = workload.project.folds.outer, workload.project.data.cases
    inputs = [workload.inputs(workload.recipe("rfe_gnn"), f.train, f.test) for f in folds]
    tasks = [(train, cases[f.train]) for (train, _), f in zip(inputs, folds, strict=True)]

    def cross_validate(fitted: Gnn) -> list[State]:
        return list(run_tasks(partial(_fit, fitted, runtime), tasks, "Training"))

    cross_validate(_brief(classifier))  # neither side is timed on its imports
    states, ours_s = once(lambda: cross_validate(classifier))

    train, targets = tasks[0]
    torch.manual_seed(runtime.seed)  # the same first weights and batches as ours
    data, start = graphs(train), classifier.build(train).state()
    epochs = min(DENSE_EPOCHS, classifier.epochs, classifier.halve_every)
    losses, epoch_s = dense_epochs(classifier, data, targets, epochs, start, runtime.seed)
    drift = np.abs(losses - states[0]["loss"][:epochs])[:COMPARED_EPOCHS].max()
    difference = _score_difference(classifier, states[0], inputs[0][1])
    return Comparison(
        ours_s,
        epoch_s * classifier.epochs * len(folds),
        difference < SCORE_TOLERANCE and drift < LOSS_TOLERANCE,
        f"early losses differ by {drift:.0e}; with the same weights, scores by {difference:.0e}",
        f"{len(folds)} folds of {classifier.epochs} epochs. Ours in full, a fold on each of "
        f"{joblib.cpu_count()} cores, in {_precision(runtime)}; the peer is scaled from the median "
        f"of {epochs} epochs of one fold.",
    )


def setting(workload: Workload) -> tuple[Gnn, Runtime]:
    classifier = workload.recipe("rfe_gnn").classifier
    assert isinstance(classifier, Gnn)
    return classifier, Runtime(bfloat16=workload.settings.train.bfloat16)


def dense_epochs(
    classifier: Gnn, data: Graphs, cases: Array, epochs: int, start: State | None, seed: int
) -> tuple[Array, float]:
    """Each epoch's loss, and the median time of one."""
    network = StockNetwork(classifier, data)
    optimizer = (network.with_weights(start) if start else network).optimizer()
    shuffler, count = torch.Generator().manual_seed(seed), len(cases)

    def epoch() -> float:
        order = torch.randperm(count, generator=shuffler)
        batches = order.tensor_split(-(-count // classifier.batch_size))
        return network.epoch(optimizer, data, cases, batches)

    losses, seconds = np.transpose([once(epoch) for _ in range(epochs)])
    return losses, float(np.median(seconds))


def _fit(classifier: Gnn, runtime: Runtime, task: tuple[Inputs, Array]) -> State:
    return classifier.fit(*task, runtime)


def _brief(classifier: Gnn) -> Gnn:
    return classifier.model_copy(update={"epochs": 1})


def _precision(runtime: Runtime) -> str:
    return "bfloat16" if runtime.bfloat16 and has_bfloat16() else "float32"


def _score_difference(classifier: Gnn, state: State, test: Inputs) -> float:
    data = graphs(test)
    peer = StockNetwork(classifier, data).with_weights(state).score(data)
    return float(np.abs(peer - classifier.score(state, test)).max())
