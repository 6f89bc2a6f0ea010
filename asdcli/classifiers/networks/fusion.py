import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention


class PhenotypeFusion(nn.Module):
    """A = graph ⊕ ReLU(W phenotypes + b), weighted by softmax(AᵀA / √D)."""

    def __init__(self, phenotypes: int, width: int) -> None:
        super().__init__()
        self.extractor = nn.Sequential(nn.Linear(phenotypes, width), nn.ReLU())

    def forward(self, graph: Tensor, phenotypes: Tensor) -> Tensor:
        joined = torch.cat([graph, self.extractor(phenotypes)], dim=1)
        tokens, scale = joined[:, None, :, None], joined.shape[1] ** -0.5  # each number is one
        return scaled_dot_product_attention(tokens, tokens, tokens, scale=scale).flatten(1)
