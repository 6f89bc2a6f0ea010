import math
from typing import Any

import torch
from torch import Tensor, nn


class PhenotypeFusion(nn.Module):
    """A = graph ⊕ ReLU(W phenotypes + b), weighted by softmax(AᵀA / √D). No part is negative."""

    def __init__(self, phenotypes: int, width: int) -> None:
        super().__init__()
        self.extractor = nn.Sequential(nn.Linear(phenotypes, width), nn.ReLU())

    def forward(self, graph: Tensor, phenotypes: Tensor) -> Tensor:
        return _SelfAttention.apply(torch.cat([graph, self.extractor(phenotypes)], dim=1))


class _SelfAttention(torch.autograd.Function):
    """Output i is the mean of aⱼ under pᵢⱼ ∝ exp(aᵢaⱼ / √D), so its slopes are moments as well."""

    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        scaled = values / values.shape[1] ** 0.5
        # Shifting by the largest keeps exponents at or below zero. exp2 is far quicker than exp.
        below = (values - values.amax(dim=1, keepdim=True)) / math.log(2)
        weights = (below[:, :, None] * scaled[:, None]).exp2_()  # subjects by j by i
        powers = torch.stack([torch.ones_like(values), values, values * values], dim=1)
        total, first, second = (powers @ weights).unbind(1)
        mean = first / total
        context.save_for_backward(values, scaled, weights, total, mean, second)
        return mean

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        values, scaled, weights, total, mean, second = context.saved_tensors
        share = gradients[0] / total
        slope = share * scaled
        constant, linear = (torch.stack([share - slope * mean, slope], dim=1) @ weights.mT).unbind(
            1
        )
        as_query = (share * second - gradients[0] * mean * mean) / values.shape[1] ** 0.5
        return as_query + constant + linear * values
