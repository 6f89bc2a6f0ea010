"""Training steps on a GPU, where starting each small operation takes longer than running it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

Step = Callable[[Tensor, float], None]  # takes a batch's rows, and the learning rate


class Replayed:
    """A step that is recorded once for each size of batch and rate, as a CUDA graph."""

    def __init__(self, step: Step) -> None:
        self.step, self.stream = step, torch.cuda.Stream()
        self.records: dict[tuple[int, float], tuple[Tensor, torch.cuda.CUDAGraph]] = {}

    def __call__(self, rows: Tensor, rate: float) -> None:
        if record := self.records.get((len(rows), rate)):
            recorded_rows, graph = record
            recorded_rows.copy_(rows)
            graph.replay()
            return
        rows, graph = rows.clone(), torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream):
            self.step(rows, rate)  # recording runs nothing, and needs the libraries warm
            torch.cuda.synchronize()
            graph.capture_begin()
            try:
                self.step(rows, rate)
            finally:
                graph.capture_end()
        self.records = {key: kept for key, kept in self.records.items() if key[1] == rate}
        self.records[len(rows), rate] = rows, graph


@contextmanager
def repeatable() -> Iterator[None]:
    """A GPU otherwise adds up gradients in any order, and no two runs give the same network."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # older torch insists on it
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("warn")
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(before)
