"""The one training loop. It runs a fixed number of epochs and never sees a test subject."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from asdcli._util import gpu
from asdcli.arrays import Array, State
from asdcli.classifiers.networks.adam import FlatAdam
from asdcli.classifiers.networks.base import SCORING_BATCH, Network
from asdcli.classifiers.networks.processor import has_bfloat16, quick_products
from asdcli.errors import InputError


class Schedule(NamedTuple):
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    halve_every: int


def train(
    build: Callable[[], Network],
    arrays: tuple[Array, ...],
    cases: Array,
    schedule: Schedule,
    *,
    seed: int,
    bfloat16: bool,
    every_epoch: bool,
) -> Iterator[State]:
    """Train with Adam, and yield the state after each epoch, or only after the last."""
    torch.manual_seed(seed)
    shuffler = torch.Generator().manual_seed(seed)
    place = torch.device(gpu.device())
    on_gpu = place.type == "cuda"
    reduced = bfloat16 and not on_gpu and has_bfloat16()
    network = build().to(place)
    tensors = _expanded(network, arrays, place, torch.bfloat16 if reduced else torch.float32)
    targets = torch.tensor(cases, dtype=torch.float32, device=place)
    optimizer = FlatAdam(list(network.parameters()), schedule.weight_decay)
    batches = min(-(-len(targets) // schedule.batch_size), len(targets) // 2)
    # Reused, so that a batch stays in the processor's cache.
    buffers = [torch.empty_like(tensor[: -(-len(targets) // batches)]) for tensor in tensors]
    losses = []
    is_quicker = network.has_large_products and not reduced
    products = _repeatable() if on_gpu else quick_products() if is_quicker else nullcontext()
    with _without_denormals(), products:
        for epoch in range(schedule.epochs):
            rate = schedule.learning_rate * 0.5 ** (epoch // schedule.halve_every)
            order = torch.randperm(len(targets), generator=shuffler).to(place)
            total = torch.zeros((), device=place)
            # Batches of even size: a last one of a single subject would break batch normalization.
            for rows in order.tensor_split(batches):
                batch = [
                    torch.index_select(tensor, 0, rows, out=buffer[: len(rows)])
                    for tensor, buffer in zip(tensors, buffers, strict=True)
                ]
                with torch.autocast("cpu", torch.bfloat16, enabled=reduced):
                    loss = network.loss(batch, targets[rows])
                optimizer.step(loss, rate)
                total += loss.detach()
            losses.append(float(total) / batches)
            if not np.isfinite(losses[-1]):
                raise InputError(f"training diverged in epoch {epoch + 1}: lower learning_rate")
            if every_epoch or len(losses) == schedule.epochs:
                yield network.state() | {"loss": np.array(losses)}


@contextmanager
def _repeatable() -> Iterator[None]:
    """A GPU otherwise adds up gradients in any order, and no two runs give the same network."""
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("warn")
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(before)


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Weight decay makes them, and they are very slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@torch.no_grad()
def _expanded(
    network: Network, arrays: tuple[Array, ...], place: torch.device, dtype: torch.dtype
) -> list[Tensor]:
    """Filled a batch at a time, so that only the final copy is ever whole in memory."""
    count = len(arrays[0])
    tensors: list[Tensor] = []
    for start in range(0, count, SCORING_BATCH):
        rows = slice(start, start + SCORING_BATCH)
        parts = network.expand(*(torch.tensor(array[rows], device=place) for array in arrays))
        tensors = tensors or [
            part.new_empty((count, *part.shape[1:]), dtype=dtype) for part in parts
        ]
        for tensor, part in zip(tensors, parts, strict=True):
            tensor[rows] = part
    return tensors
