"""The nodes' features, and their product with a first layer's weights."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from asdcli.arrays import Array
from asdcli.classifiers.networks.rows import Rows

SPARSE_SHARE = 0.6  # of the regions: with a fuller row, the whole product is quicker
SLOTS_AT_ONCE = 16


class NodeFeatures(nn.Module):
    """After selection a node has values in a few columns, and in the same ones for every subject.

    Only those are stored, and each node's meet the weights of its own columns.
    """

    columns: Tensor  # nodes by slots
    slots: Tensor  # all of them, in order of their columns
    starts: Tensor  # of each column's run in `slots`

    def __init__(self, places: Array, absent: float) -> None:
        super().__init__()
        self.regions, self.absent = len(places), absent
        unused = (places < 0) & ~np.eye(self.regions, dtype=bool)
        fullest = (~unused).sum(axis=1).max()
        self.sparse = fullest <= SPARSE_SHARE * self.regions
        # A shorter row is made up with absent pairs.
        columns = np.argsort(unused, axis=1, kind="stable")[:, : fullest + -fullest % SLOTS_AT_ONCE]
        self.rows = Rows(places, absent, diagonal=1.0, columns=columns if self.sparse else None)
        slots = np.argsort(columns, axis=None, kind="stable")
        starts = np.searchsorted(columns.ravel()[slots], np.arange(self.regions))
        for name, values in {"columns": columns, "slots": slots, "starts": starts}.items():
            self.register_buffer(name, torch.tensor(values), persistent=False)

    def forward(self, edges: Tensor) -> Tensor:
        return self.rows(edges) - self.absent if self.sparse else self.rows(edges)

    def project(self, stored: Tensor, weights: Tensor) -> Tensor:
        """The whole matrices' product with `weights`."""
        if not self.sparse:
            return stored @ weights
        by_node = _Lookup.apply(weights.to(stored.dtype), self)
        output = torch.bmm(stored.transpose(0, 1).contiguous(), by_node).transpose(0, 1)
        return output + self.absent * weights.sum(dim=0).to(output) if self.absent else output


class _Lookup(torch.autograd.Function):
    """`weights[features.columns]`. Its gradient is summed by column, which beats scattering it."""

    @staticmethod
    def forward(context: Any, weights: Tensor, features: NodeFeatures) -> Tensor:
        context.runs = features.slots, features.starts
        return nn.functional.embedding(features.columns, weights.contiguous())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        (slots, starts), by_slot = context.runs, gradients[0].flatten(0, 1)
        return nn.functional.embedding_bag(slots, by_slot, starts, mode="sum"), None
