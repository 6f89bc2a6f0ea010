"""A network, and its weights as plain arrays."""

from collections.abc import Callable
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from asdcli.arrays import Array, State

PREFIX = "network."
SCORING_BATCH = 32


class Network(nn.Module):
    """`forward` takes the tensors from `expand` and returns each subject's log odds of autism."""

    has_large_products = False  # and so gains from `processor.quick_products`

    def expand(self, *rows: Tensor) -> tuple[Tensor, ...]:
        """The work on a subject's data that no weight enters, so that training does it once."""
        return rows

    def loss(self, tensors: list[Tensor], cases: Tensor) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(self(*tensors).float(), cases)

    def state(self) -> State:
        return {PREFIX + k: v.detach().cpu().numpy().copy() for k, v in self.state_dict().items()}

    def restored(self, state: State) -> Self:
        weights = {k.removeprefix(PREFIX): v for k, v in state.items() if k.startswith(PREFIX)}
        self.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
        return self.eval()

    def score(self, arrays: tuple[Array, ...]) -> Array:
        return self.in_batches(self, arrays).astype(np.float64)

    @torch.inference_mode()
    def in_batches(self, function: Callable[..., Tensor], arrays: tuple[Array, ...]) -> Array:
        batches = zip(*(torch.tensor(a).split(SCORING_BATCH) for a in arrays), strict=True)
        return torch.cat([function(*self.expand(*batch)) for batch in batches]).numpy()
