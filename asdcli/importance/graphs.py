"""Graph networks. A group's edges lie in a few rows of a matrix and in their mirror image.

So products with the shuffled matrices are the unshuffled ones plus a thin correction. Each class
here takes over its network's first product, and leaves the rest to the network itself.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from asdcli.arrays import Array
from asdcli.atlases.edges import edge_ends
from asdcli.classifiers.networks.processor import quick_products
from asdcli.importance.networks import Forward
from asdcli.importance.trial import Group, Trial

SUBJECTS_AT_ONCE = 32  # their matrices stay in the processor's cache for all of the groups
ISOLATED = 1e-6  # a region's weights that sum to less are the rounding error of a correction


@dataclass(frozen=True, eq=False)
class Change:
    """To symmetric matrices, one per subject: `values` in `rows`, plus the transpose of that."""

    rows: Tensor
    values: Tensor  # subjects by rows by regions

    def added(self, product: Tensor, factor: Tensor) -> Tensor:
        """The matrices' `product` with `factor`, after the change. It is changed in place."""
        picked = factor[..., self.rows, :].expand(len(product), -1, -1)
        product.baddbmm_(self.values.mT, picked)
        return product.index_add_(1, self.rows, self.values @ factor)


class Footprint:
    """Where some columns lie in the matrix. Each goes to the row of its busier end."""

    def __init__(self, columns: Array, ends: Array, regions: int) -> None:
        first, second = ends[:, columns]
        degree = np.bincount(ends[:, columns].ravel(), minlength=regions)
        owner = np.where(degree[first] >= degree[second], first, second)
        rows, places = np.unique(owner, return_inverse=True)
        self.columns, self.rows, self.regions = columns, torch.from_numpy(rows), regions
        self.cells = places * regions + (first + second - owner)

    def change(self, table: Array, subjects: slice, donors: Array) -> Change:
        values = np.zeros((len(donors), len(self.rows) * self.regions), np.float32)
        new = table[donors[:, None], self.columns]
        values[:, self.cells] = new - table[subjects].take(self.columns, axis=1)
        return Change(
            self.rows, torch.from_numpy(values).unflatten(1, (len(self.rows), self.regions))
        )


@dataclass(frozen=True, eq=False)
class Adjacency:
    """Stands in for the shuffled matrices, which the networks only ever multiply by."""

    matrices: Tensor
    change: Change

    def __matmul__(self, factor: Tensor) -> Tensor:
        return self.change.added(self.matrices @ factor, factor)


Rescore = Callable[[Change, Adjacency], Tensor]


class Graphs(Forward):
    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        assert trial.inputs.places is not None
        self.regions = len(trial.inputs.places)
        self.graph_ends = np.array(edge_ends(self.regions))
        columns = trial.inputs.places[edge_ends(self.regions)]
        self.ends = self.graph_ends[:, np.argsort(columns)[(columns < 0).sum() :]]
        graph = trial.inputs.graph
        self.weights = np.empty((trial.subjects, 0)) if graph is None else self.weigh(graph)
        self.rest: Any = self.classifier.restore(trial.state, trial.inputs).requires_grad_(False)
        self.take_over()
        self.scores = self.jointly([Group(np.empty(0, int))], np.arange(trial.subjects)[None])[0]

    def weigh(self, graph: Array) -> Array:
        return np.abs(graph)

    def take_over(self) -> None:
        """Take the first product's weights from `self.rest`."""
        raise NotImplementedError

    def rescorer(self, edges: Tensor, phenotypes: Tensor) -> Rescore:
        raise NotImplementedError

    @torch.inference_mode()
    @quick_products()
    def jointly(self, groups: list[Group], orders: Array) -> Array:
        inputs, scores = self.trial.inputs, np.empty(orders.shape)
        in_nodes = [Footprint(group.columns, self.ends, self.regions) for group in groups]
        in_graph = [Footprint(group.graph, self.graph_ends, self.regions) for group in groups]
        for start in range(0, self.trial.subjects, SUBJECTS_AT_ONCE):
            batch = slice(start, start + SUBJECTS_AT_ONCE)
            matrices = torch.tensor(self.weights[batch])
            matrices = self.rest.weights(matrices) if matrices.numel() else matrices
            rescore = self.rescorer(
                *map(torch.tensor, (inputs.edges[batch], inputs.phenotypes[batch]))
            )
            for place, donors in enumerate(orders[:, batch]):
                change = in_nodes[place].change(inputs.edges, batch, donors)
                adjacency = Adjacency(matrices, in_graph[place].change(self.weights, batch, donors))
                scores[place, batch] = rescore(change, adjacency).numpy()
        return scores


class Pooled(Graphs):
    def take_over(self) -> None:
        self.projection = self.rest.first.projection().contiguous()

    def rescorer(self, edges: Tensor, phenotypes: Tensor) -> Rescore:
        features = self.rest.features
        projected = features.project(features(edges), self.projection).contiguous()

        def rescore(change: Change, adjacency: Adjacency) -> Tensor:
            changed = change.added(projected.clone(), self.projection)
            return self.rest.decide(self.rest.embed_projected(changed, adjacency, phenotypes))

        return rescore


class Regions(Graphs):
    def weigh(self, graph: Array) -> Array:
        return np.square(graph.clip(0))

    def take_over(self) -> None:
        self.embedding = self.rest.embedding.data
        self.rest.embedding.data = torch.eye(self.embedding.shape[2]).repeat(self.regions, 1, 1)

    def rescorer(self, edges: Tensor, phenotypes: Tensor) -> Rescore:
        embedded = torch.einsum("sij,ijk->sik", self.rest.rows(edges), self.embedding)

        def rescore(change: Change, adjacency: Adjacency) -> Tensor:
            rows, values = change.rows, change.values
            hidden = embedded + torch.einsum("sji,ijk->sik", values, self.embedding[:, rows])
            hidden.index_add_(1, rows, torch.einsum("sij,ijk->sik", values, self.embedding[rows]))
            return self.rest(hidden, _Averaging(adjacency), phenotypes)

        return rescore


@dataclass(frozen=True, eq=False)
class _Averaging:
    """The adjacency with each row scaled to sum to one."""

    adjacency: Adjacency

    def __matmul__(self, factor: Tensor) -> Tensor:
        product = self.adjacency @ nn.functional.pad(factor, (0, 1), value=1.0)
        sums = product[..., -1:]
        return torch.where(sums > ISOLATED, product[..., :-1] / sums, 0)
