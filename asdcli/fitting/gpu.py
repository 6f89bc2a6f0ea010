"""How many workers one graphics card can hold."""

import shutil

import joblib

from asdcli.fitting.crossval import Job
from asdcli.params import Compute

CONTEXT_BYTES = 1.5e9  # CUDA's own, and a batch's activations, in each process
MEMORY_SHARE = 0.8  # of what is free


def within_card(compute: Compute, job: Job) -> Compute:
    """With no more workers than fit, since each puts its whole training set on the card."""
    if not job.recipe.classifier.takes_gpu or compute.device == "cpu" or compute.cluster:
        return compute
    if compute.device == "auto" and not shutil.which("nvidia-smi"):  # spares importing torch
        return compute
    from asdcli.classifiers.networks.device import free_bytes

    if (free := free_bytes(compute.device)) is None:
        return compute
    fit = max(1, int(MEMORY_SHARE * free / (CONTEXT_BYTES + job.peak_bytes)))
    is_few = fit < (compute.workers or 2 * joblib.cpu_count())
    return (
        compute.model_copy(update={"workers": min(fit, joblib.cpu_count())}) if is_few else compute
    )
