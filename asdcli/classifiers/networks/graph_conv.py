from typing import Any

import torch
from torch import Tensor
from torch_geometric.nn import DenseGraphConv


class GraphConv(DenseGraphConv):
    """hᵢ = W₁xᵢ + Σⱼ aᵢⱼW₂xⱼ + b, on an undirected graph."""

    def projection(self) -> Tensor:
        return torch.cat([self.lin_root.weight, self.lin_rel.weight]).T

    def propagate(self, projected: Tensor, adjacency: Tensor) -> Tensor:
        if self.training:
            return _InTraining.apply(projected, adjacency, self.lin_rel.bias)
        own, sent = projected.chunk(2, dim=2)
        return (adjacency @ sent).add_(own).add_(self.lin_rel.bias)

    def forward(self, nodes: Tensor, adjacency: Tensor) -> Tensor:
        return self.propagate(nodes @ self.projection(), adjacency)


class _InTraining(torch.autograd.Function):
    """The adjacency is symmetric, so the gradient needs no transposed copy of it."""

    @staticmethod
    def forward(context: Any, projected: Tensor, adjacency: Tensor, bias: Tensor) -> Tensor:
        context.adjacency, context.layout = adjacency, (projected.shape, projected.stride())
        own, sent = projected.chunk(2, dim=2)
        output = torch.add(own, bias.to(own.dtype), out=own.new_empty(own.shape))
        return output.baddbmm_(adjacency, sent)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, Tensor]:
        (gradient,) = gradients
        output = gradient.new_empty_strided(*context.layout)
        own, sent = output.chunk(2, dim=2)
        own.copy_(gradient)
        sent.copy_(context.adjacency @ gradient)
        return output, None, gradient.sum(dim=(0, 1))
