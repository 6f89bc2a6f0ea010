"""How a network multiplies on this machine's processor."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch


def has_bfloat16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def quick_products() -> Iterator[None]:
    """On AMD's processors oneDNN multiplies in float32 up to three times as fast as MKL.

    Torch hands it the work only with leave to round to bfloat16. It takes that leave on Intel's
    matrix units alone, and a trial makes sure that it doesn't here.
    """
    if not has_bfloat16() or torch.cpu.get_capabilities().get("amx_bf16"):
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
