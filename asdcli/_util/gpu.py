"""The GPU: whether it works, how many workers it holds, and lending it to one task."""

import os
import sys
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

from asdcli._util.forking import in_forks
from asdcli.arrays import Array
from asdcli.errors import InputError

CONTEXT_BYTES = 1.5e9  # CUDA's own, and a batch's activations, in each process
MEMORY_SHARE = 0.8  # of what is free

_device = ContextVar("device", default="cpu")


def device() -> str:
    """For torch: `cuda` inside a task that has the GPU, and otherwise `cpu`."""
    return _device.get()


def seats(setting: str, task_bytes: float, forks: bool = False) -> int:
    """How many workers the card holds under `compute.device`. With none, take the processor."""
    if setting == "cpu":
        return 0
    import torch  # noqa: F401  # here, so that the workers inherit it

    ask = partial(_free_bytes, setting)
    (free,) = in_forks([ask], 1) if forks else [ask()]  # CUDA here would prevent forking
    return max(int(MEMORY_SHARE * free / (CONTEXT_BYTES + task_bytes)), int(setting == "cuda"))


def lent[Result](setting: str, task: Callable[[], Result]) -> Result:
    """The task's result, from the GPU if it works. A task must be safe to start again."""
    if not _is_usable(setting):
        return task()
    import torch

    token = _device.set("cuda")
    try:
        return task()
    except torch.cuda.OutOfMemoryError:
        if setting == "cuda":
            raise InputError(
                "the GPU ran out of memory. Lower compute.workers, or set compute.device to auto"
            ) from None
    finally:
        _device.reset(token)
    torch.cuda.empty_cache()
    print("The GPU ran out of memory, so one fit starts again on the processor", file=sys.stderr)
    return task()


def placed(values: Array) -> Any:
    """On this task's device, where NumPy's operators still apply."""
    if device() == "cpu":
        return values
    import torch

    return torch.tensor(values, device=device())


def fetched(values: Any) -> Array:
    return np.asarray(values if device() == "cpu" else values.cpu())


def _free_bytes(setting: str) -> int:
    import torch

    return torch.cuda.mem_get_info()[0] if _is_usable(setting) else 0


def _is_usable(setting: str) -> bool:
    fault = "it is switched off" if setting == "cpu" else _fault()
    if fault and setting == "cuda":
        raise InputError(f"compute.device is cuda, but {fault}. Set it to cpu or auto")
    return not fault


def _fault() -> str | None:
    import torch

    if not torch.cuda.is_available():
        return "torch finds no GPU"
    # cuBLAS repeats its sums only with this, and reads it at its first product.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    try:  # torch also counts a card that is full, taken, or too old for this build
        probe = torch.ones(2, 2, device="cuda")
        (probe @ probe).sum().item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        reason = str(error).partition("\n")[0]
        return f"torch can't use the GPU ({reason})"
    return None
