"""The nodes' features, and their product with a first layer's weights."""

import numpy as np
import torch
from torch import Tensor, nn

from asdcli.arrays import Array
from asdcli.classifiers.networks.rows import Rows

SPARSE_SHARE = 0.6  # of the regions: with a fuller row, the whole product is quicker
SLOTS_AT_ONCE = 16


class NodeFeatures(nn.Module):
    """After selection a node has values in a few columns, and in the same ones for every subject.

    Only those are stored, and each node's meet the weights of its own columns. See
    `benchmarks.by_hand kept_columns`.
    """

    columns: Tensor  # nodes by slots

    def __init__(self, places: Array, absent: float) -> None:
        super().__init__()
        self.regions, self.absent = len(places), absent
        unused = (places < 0) & ~np.eye(self.regions, dtype=bool)
        fullest = (~unused).sum(axis=1).max()
        self.sparse = bool(fullest <= SPARSE_SHARE * self.regions)
        # A shorter row is made up with absent pairs.
        columns = np.argsort(unused, axis=1, kind="stable")[:, : fullest + -fullest % SLOTS_AT_ONCE]
        self.rows = Rows(places, absent, diagonal=1.0, columns=columns if self.sparse else None)
        self.register_buffer("columns", torch.tensor(columns), persistent=False)

    def forward(self, edges: Tensor) -> Tensor:
        return self.rows(edges) - self.absent if self.sparse else self.rows(edges)

    def project(self, stored: Tensor, weights: Tensor) -> Tensor:
        """The whole matrices' product with `weights`."""
        if not self.sparse:
            return stored @ weights
        by_node = weights.to(stored.dtype).contiguous().index_select(0, self.columns.flatten())
        by_node = by_node.unflatten(0, self.columns.shape)
        output = torch.bmm(stored.transpose(0, 1).contiguous(), by_node).transpose(0, 1)
        return output + self.absent * weights.sum(dim=0).to(output) if self.absent else output
