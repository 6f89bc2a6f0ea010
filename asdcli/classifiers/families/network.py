"""What the torch classifiers share. Torch is imported only when one is fitted or scored."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from asdcli.arrays import Array, State
from asdcli.classifiers.base import Classifier, Inputs, Runtime
from asdcli.params import Count, NonNegative, Positive

if TYPE_CHECKING:
    from asdcli.classifiers.networks.base import Network


class NetworkClassifier(Classifier):
    epochs: Count = 100
    """The number of passes over the training set."""
    batch_size: Count = 64
    """The number of subjects in a batch."""
    learning_rate: Positive = 0.001
    """Adam's learning rate at the start."""
    weight_decay: NonNegative = 0.05
    """Adam's weight decay."""
    halve_every: Count = 20
    """The number of epochs between halvings of the learning rate."""

    takes_gpu = is_network = True
    structure = "network"
    takes_bfloat16: ClassVar[bool] = False

    def build(self, inputs: Inputs) -> Network:
        raise NotImplementedError

    def arrays(self, inputs: Inputs) -> tuple[Array, ...]:
        """What the network's `expand` takes, a row per subject."""
        raise NotImplementedError

    def fit(self, inputs: Inputs, cases: Array, runtime: Runtime) -> State:
        (state,) = self.fit_by_epoch(inputs, cases, runtime, every_epoch=False)
        return state

    def fit_by_epoch(
        self, inputs: Inputs, cases: Array, runtime: Runtime, every_epoch: bool = True
    ) -> Iterator[State]:
        from asdcli.classifiers.networks.training import Schedule, train

        schedule = Schedule(*(getattr(self, name) for name in Schedule._fields))
        bfloat16 = runtime.bfloat16 and self.takes_bfloat16
        return train(
            lambda: self.build(inputs),
            self.arrays(inputs),
            cases,
            schedule,
            seed=runtime.seed,
            bfloat16=bfloat16,
            every_epoch=every_epoch,
        )

    def restore(self, state: State, inputs: Inputs) -> Network:
        return self.build(inputs).restored(state)

    def score(self, state: State, inputs: Inputs) -> Array:
        return self.restore(state, inputs).score(self.arrays(inputs))


class GraphClassifier(NetworkClassifier):
    """A network whose nodes are one atlas's regions, each with its row of connectivity."""

    needs_regions = True

    def arrays(self, inputs: Inputs) -> tuple[Array, ...]:
        graph = (
            np.empty((len(inputs.edges), 0), np.float32) if inputs.graph is None else inputs.graph
        )
        return inputs.edges, graph, inputs.phenotypes
