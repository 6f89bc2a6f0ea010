from typing import Any

import torch
from torch import Tensor
from torch_geometric.nn import DenseGraphConv


class GraphConv(DenseGraphConv):
    """hᵢ = W₁xᵢ + Σⱼ aᵢⱼW₂xⱼ + b, on an undirected graph.

    Projecting comes first, since it narrows the nodes ahead of the costly sum.
    """

    def forward(self, nodes: Tensor, adjacency: Tensor) -> Tensor:
        return self.propagate(nodes @ self.projection(), adjacency)

    def projection(self) -> Tensor:
        """W₁ and W₂, side by side."""
        return torch.cat([self.lin_root.weight, self.lin_rel.weight]).T

    def propagate(self, projected: Tensor, adjacency: Tensor) -> Tensor:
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
