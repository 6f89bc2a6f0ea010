import numpy as np
import torch
from torch import Tensor, nn

from asdcli.arrays import Array


class Rows(nn.Module):
    """Turn vectors of edges into square matrices, whose rows are the nodes' features."""

    places: Tensor

    def __init__(
        self, places: Array, absent: float, diagonal: float, columns: Array | None = None
    ) -> None:
        """`places` is regions by regions: the column of each pair, or -1 where it has none.

        With `columns`, each row has only its own row of those.
        """
        super().__init__()
        self.regions = len(places)
        self.extras = (absent, diagonal)
        edges = np.triu(places, k=1).max() + 1
        places = np.where(places < 0, edges, places)
        np.fill_diagonal(places, edges + 1)
        places = places if columns is None else np.take_along_axis(places, columns, axis=1)
        self.register_buffer("places", torch.tensor(places), persistent=False)

    def forward(self, edges: Tensor) -> Tensor:
        padded = torch.cat([edges, edges.new_tensor(self.extras).expand(len(edges), 2)], dim=1)
        return padded.index_select(1, self.places.flatten()).view(-1, *self.places.shape)
