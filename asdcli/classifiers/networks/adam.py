import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim.adam import adam


class FlatAdam:
    """Torch's fused Adam, on all the weights as one vector.

    `torch.optim.Adam` imports torch's compiler in each fresh worker, and pays for each small
    tensor at each step. See `benchmarks.by_hand adam`.
    """

    def __init__(self, weights: list[torch.nn.Parameter], weight_decay: float) -> None:
        self.weights, self.weight_decay = weights, weight_decay
        self.vector = parameters_to_vector(weights).detach()
        vector_to_parameters(self.vector, weights)  # each is now a view of the vector
        self.mean, self.square = torch.zeros_like(self.vector), torch.zeros_like(self.vector)
        self.steps = self.vector.new_zeros(())

    def step(self, loss: Tensor, rate: float) -> None:
        gradients = torch.autograd.grad(loss, self.weights, materialize_grads=True)
        adam(
            [self.vector],
            [torch.cat([gradient.flatten() for gradient in gradients])],
            [self.mean],
            [self.square],
            [],
            [self.steps],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )
