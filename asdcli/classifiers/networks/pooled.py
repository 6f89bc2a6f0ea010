import torch
from torch import Tensor, nn

from asdcli.atlases.edges import edge_of_pair
from asdcli.classifiers.networks.attention import GraphAttention
from asdcli.classifiers.networks.base import Network
from asdcli.classifiers.networks.fusion import PhenotypeFusion
from asdcli.classifiers.networks.graph_conv import GraphConv
from asdcli.classifiers.networks.node_features import NodeFeatures
from asdcli.classifiers.networks.normalized_max import normalized_max
from asdcli.classifiers.networks.rows import Rows

Layer = GraphConv | GraphAttention


class PooledGraphNetwork(Network):
    """h = ReLU(BatchNorm(layer(x))) twice, g = maxᵢ hᵢ, then fusion and two dense layers."""

    has_large_products = True

    def __init__(
        self,
        layer: type[Layer],
        features: NodeFeatures,
        phenotypes: int,
        width: int,
        relu_logits: bool,
    ) -> None:
        super().__init__()
        self.features = features
        self.weights = Rows(edge_of_pair(features.regions), absent=0.0, diagonal=0.0)
        self.first, self.second = layer(features.regions, width), layer(width, width)
        self.norms = nn.ModuleList([nn.BatchNorm1d(width), nn.BatchNorm1d(width)])
        self.fusion = PhenotypeFusion(phenotypes, width) if phenotypes else None
        self.head = nn.Sequential(
            nn.Linear(2 * width if phenotypes else width, width),
            nn.ReLU(),
            nn.Linear(width, 2),
            nn.ReLU() if relu_logits else nn.Identity(),
        )

    def expand(self, *rows: Tensor) -> tuple[Tensor, ...]:
        edges, graph, phenotypes = rows
        adjacency = self.weights(graph.abs()) if graph.numel() else graph
        return self.features(edges), adjacency, phenotypes

    def forward(self, nodes: Tensor, adjacency: Tensor, phenotypes: Tensor) -> Tensor:
        return self.decide(self.embed(nodes, adjacency, phenotypes))

    def embed(self, nodes: Tensor, adjacency: Tensor, phenotypes: Tensor) -> Tensor:
        projected = self.features.project(nodes, self.first.projection())
        return self.embed_projected(projected, adjacency, phenotypes)

    def embed_projected(self, projected: Tensor, adjacency: Tensor, phenotypes: Tensor) -> Tensor:
        """From the first product on, which importance works out in its own way."""
        nodes = self.first.propagate(projected, adjacency)
        nodes = self.norms[0](nodes.flatten(0, 1)).relu_().view_as(nodes)
        # The ReLU commutes with the maximum, and is far cheaper after it.
        graph = normalized_max(self.second(nodes, adjacency), self.norms[1]).relu()
        with torch.autocast("cpu", enabled=False):
            return self.fusion(graph, phenotypes.float()) if self.fusion else graph

    def decide(self, embedding: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return self.head(embedding).diff()[:, 0]
