"""Batch normalization over all nodes, then each graph's largest value in each channel."""

from typing import Any

import torch
from torch import Tensor, nn


def normalized_max(nodes: Tensor, norm: nn.Module) -> Tensor:
    """g = maxᵢ BatchNorm(hᵢ)."""
    if norm.training:
        return _InTraining.apply(nodes, norm.weight, norm.bias, norm)
    return norm(nodes.flatten(0, 1)).view_as(nodes).amax(dim=1).float()


class _InTraining(torch.autograd.Function):
    """The nodes that aren't picked count only through the batch's mean and variance.

    So their gradient is an affine function of their values, one for each channel. See
    `benchmarks.by_hand normalized_max`.
    """

    @staticmethod
    def forward(context: Any, nodes: Tensor, scale: Tensor, shift: Tensor, norm: Any) -> Tensor:
        running = norm.running_mean, norm.running_var
        normalized, mean, inverse_sd = torch.native_batch_norm(
            nodes.flatten(0, 1), scale, shift, *running, True, norm.momentum, norm.eps
        )
        picks = _largest(normalized.view_as(nodes))[:, None]
        picked = (nodes.gather(1, picks)[:, 0] - mean) * inverse_sd
        context.save_for_backward(nodes, picks, picked, mean, inverse_sd, scale)
        return torch.addcmul(shift, picked, scale)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        nodes, picks, picked, mean, inverse_sd, scale = context.saved_tensors
        (gradient,), flat, gain = gradients, nodes.flatten(0, 1), scale * inverse_sd
        on_scale, on_shift, share = (gradient * picked).sum(0), gradient.sum(0), gain / -len(flat)
        # With given statistics, batch normalization is that affine map in a single pass.
        affine = share * on_scale * inverse_sd, share * on_shift, mean, torch.ones_like(mean)
        output = torch.native_batch_norm(flat, *affine, False, 0.0, 0.0)[0].view_as(nodes)
        output.scatter_add_(1, picks, (gradient * gain).to(output.dtype)[:, None])
        return output, on_scale, on_shift, None


def _largest(nodes: Tensor) -> Tensor:
    # As a channels-last image this takes torch's vectorized kernel, which `argmax` lacks.
    image = nodes[:, None].permute(0, 3, 1, 2)
    _, picks = nn.functional.max_pool2d(image, (1, nodes.shape[1]), return_indices=True)
    return picks.flatten(1)
