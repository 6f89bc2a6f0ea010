from typing import Any

import torch
from torch import Tensor, nn


class GraphConv(nn.Module):
    """hᵢ = W₁xᵢ + W₂ Σⱼ aᵢⱼxⱼ + b, on an undirected graph: torch-geometric's `DenseGraphConv`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.lin_rel = nn.Linear(inputs, outputs)
        self.lin_root = nn.Linear(inputs, outputs, bias=False)
        for linear in self.lin_rel, self.lin_root:  # so that a seed gives that library's start
            linear.reset_parameters()

    def forward(self, nodes: Tensor, adjacency: Tensor) -> Tensor:
        joined = torch.cat([nodes, SymmetricProduct.apply(adjacency, nodes)], dim=2)
        weights = torch.cat([self.lin_root.weight, self.lin_rel.weight], dim=1)
        return nn.functional.linear(joined, weights, self.lin_rel.bias)

    def projection(self) -> Tensor:
        """W₁ and W₂, side by side."""
        return torch.cat([self.lin_root.weight, self.lin_rel.weight]).T

    def propagate(self, projected: Tensor, adjacency: Tensor) -> Tensor:
        """`forward`, from `nodes @ projection()`: a first layer narrows its nodes first."""
        own, sent = projected.chunk(2, dim=2)
        received = SymmetricProduct.apply(adjacency, sent)
        return received.add_(own).add_(self.lin_rel.bias.to(own.dtype))


class SymmetricProduct(torch.autograd.Function):
    """A @ x, whose gradient needs no transposed copy of A. See `benchmarks.by_hand symmetric`."""

    @staticmethod
    def forward(context: Any, matrices: Tensor, factor: Tensor) -> Tensor:
        context.matrices = matrices
        return matrices @ factor

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, context.matrices @ gradients[0]
