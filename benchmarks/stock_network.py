"""The first study's network as torch-geometric's documentation would have it written."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from torch_geometric.nn import DenseGraphConv

from asdcli.arrays import Array, State
from asdcli.atlases.edges import to_matrices
from asdcli.classifiers.base import Inputs
from asdcli.classifiers.gnn import Gnn
from asdcli.classifiers.networks.base import PREFIX

Graphs = tuple[Tensor, Tensor, Tensor]  # node features, edge weights and phenotypes, by subject


def graphs(inputs: Inputs) -> Graphs:
    assert inputs.graph is not None and inputs.places is not None
    nodes = np.where(inputs.places < 0, 0, inputs.edges[:, inputs.places])
    nodes += np.eye(len(inputs.places), dtype=np.float32)
    arrays = nodes, to_matrices(np.abs(inputs.graph), 0), inputs.phenotypes
    first, second, third = (torch.from_numpy(np.ascontiguousarray(a, np.float32)) for a in arrays)
    return first, second, third


class StockFusion(nn.Module):
    def __init__(self, phenotypes: int, width: int) -> None:
        super().__init__()
        self.extractor = nn.Sequential(nn.Linear(phenotypes, width), nn.ReLU())

    def forward(self, graph: Tensor, phenotypes: Tensor) -> Tensor:
        joined = torch.cat([graph, self.extractor(phenotypes)], dim=1)[:, None, :, None]
        scale = joined.shape[2] ** -0.5
        return scaled_dot_product_attention(joined, joined, joined, scale=scale).flatten(1)


class StockNetwork(nn.Module):
    def __init__(self, settings: Gnn, example: Graphs) -> None:
        super().__init__()
        self.settings = settings
        layer, width = DenseGraphConv, settings.width
        self.first, self.second = layer(example[0].shape[2], width), layer(width, width)
        self.norms = nn.ModuleList([nn.BatchNorm1d(width), nn.BatchNorm1d(width)])
        self.fusion = StockFusion(example[2].shape[1], width)
        self.head = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 2))

    def with_weights(self, state: State) -> Self:
        self.load_state_dict({key: torch.tensor(state[PREFIX + key]) for key in self.state_dict()})
        return self

    def forward(self, nodes: Tensor, adjacency: Tensor, phenotypes: Tensor) -> Tensor:
        count, regions, _ = nodes.shape
        for layer, norm in zip((self.first, self.second), self.norms, strict=True):
            output = layer(nodes, adjacency)
            nodes = norm(output.flatten(0, -2)).relu().view(count, regions, -1)
        return self.head(self.fusion(nodes.max(dim=1).values, phenotypes))

    def optimizer(self) -> torch.optim.Adam:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        return torch.optim.Adam(self.parameters(), rate, weight_decay=decay)

    def epoch(
        self, optimizer: torch.optim.Adam, data: Graphs, cases: Array, batches: Sequence[Tensor]
    ) -> float:
        """Train on these batches of rows, and return their mean loss."""
        self.train()
        targets, total = torch.from_numpy(cases).long(), 0.0
        for rows in batches:
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(self(*(part[rows] for part in data)), targets[rows])
            loss.backward()
            optimizer.step()
            total += loss.item()
        return total / len(batches)

    @torch.no_grad()
    def score(self, data: Graphs, count: int | None = None) -> Array:
        """Log odds of the first `count` subjects."""
        return self.eval()(*(part[:count] for part in data)).diff()[:, 0].numpy()
