"""Where a network trains, and in what precision."""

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
