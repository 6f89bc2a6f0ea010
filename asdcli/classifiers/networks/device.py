"""Where a network trains, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from asdcli.errors import InputError


def chosen_device(name: str) -> torch.device:
    """From `compute.device`: `auto` takes a GPU only if it works."""
    if name == "cpu":
        return torch.device("cpu")
    if (fault := _gpu_fault()) and name == "cuda":
        raise InputError(f"compute.device is cuda, but {fault}. Set it to cpu or auto")
    return torch.device("cpu" if fault else "cuda")


def free_bytes(name: str) -> int | None:
    """On the GPU that `compute.device` stands for, if it stands for one."""
    return torch.cuda.mem_get_info()[0] if chosen_device(name).type == "cuda" else None


def has_bfloat16() -> bool:
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return bool(torch.cpu._is_avx512_bf16_supported())  # older torch has no public way to ask


@contextmanager
def quick_products() -> Iterator[None]:
    """On AMD's processors oneDNN multiplies in float32 up to three times as fast as MKL.

    Torch hands it the work only with leave to round to bfloat16. It takes that leave on Intel's
    matrix units alone, and a trial makes sure that it doesn't here.
    """
    able: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    if not able.get("avx512_bf16") or able.get("amx_bf16"):
        yield
        return
    backend: Any = torch.backends.mkldnn
    before, backend.matmul.fp32_precision = backend.matmul.fp32_precision, "bf16"
    try:
        fine = torch.full((2, 128, 128), 1 + 2.0**-12)
        if not torch.equal(fine @ torch.eye(128).repeat(2, 1, 1), fine):
            backend.matmul.fp32_precision = before
        yield
    finally:
        backend.matmul.fp32_precision = before


def _gpu_fault() -> str | None:
    if not torch.cuda.is_available():
        return "torch finds no GPU"
    try:  # torch also counts a card that is full, taken, or too old for this build
        probe = torch.ones(2, 2, device="cuda")
        (probe @ probe).sum().item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        reason = str(error).partition("\n")[0]
        return f"torch can't use the GPU ({reason})"
    return None
