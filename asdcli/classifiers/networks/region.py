import torch
from torch import Tensor, nn

from asdcli.atlases.edges import edge_of_pair
from asdcli.classifiers.networks.base import Network
from asdcli.classifiers.networks.rows import Rows


class RegionNetwork(Network):
    """hᵢ = Wᵢxᵢ, then hᵢ + tanh(U Σⱼ aᵢⱼhⱼ), then Σᵢ vᵢ·hᵢ: every region has its own W and v.

    A region's row of connectivity means something different in each region, so sharing weights and
    pooling, as graph networks for molecules do, discards most of the signal.
    """

    def __init__(
        self, rows: Rows, phenotypes: int, width: int, messages: bool, dropout: float
    ) -> None:
        super().__init__()
        self.rows, self.dropout = rows, dropout
        self.weights = Rows(edge_of_pair(rows.regions), absent=0.0, diagonal=0.0)
        # Starting at zero leaves no random projection of 20,000 edges for training to undo.
        self.embedding = nn.Parameter(torch.zeros(rows.regions, rows.regions, width))
        self.readout = nn.Parameter(torch.randn(rows.regions, width) / width**0.5)
        self.message = nn.Linear(width, width, bias=False) if messages else None
        self.phenotype_weights = nn.Parameter(torch.zeros(phenotypes))
        self.bias = nn.Parameter(torch.zeros(()))

    def expand(self, *rows: Tensor) -> tuple[Tensor, ...]:
        edges, graph, phenotypes = rows
        if self.message:
            graph = nn.functional.normalize(self.weights(graph.clamp(min=0).square()), p=1, dim=2)
        return self.rows(edges), graph, phenotypes

    def forward(self, nodes: Tensor, adjacency: Tensor, phenotypes: Tensor) -> Tensor:
        hidden = torch.bmm(nodes.transpose(0, 1), self.embedding).transpose(0, 1)
        if self.message:
            hidden = hidden + torch.tanh(self.message(adjacency @ hidden))
        hidden = nn.functional.dropout(hidden, self.dropout, self.training)
        return (
            (hidden * self.readout).sum(dim=(1, 2))
            + phenotypes @ self.phenotype_weights
            + self.bias
        )
