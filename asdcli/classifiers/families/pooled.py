from typing import TYPE_CHECKING, ClassVar

from asdcli.arrays import Array, State
from asdcli.classifiers.base import Inputs
from asdcli.classifiers.families.network import GraphClassifier
from asdcli.params import Count

if TYPE_CHECKING:
    from asdcli.classifiers.networks.pooled import Layer, PooledGraphNetwork


class PooledClassifier(GraphClassifier):
    """The first study's network, around either kind of graph layer."""

    width: Count = 32
    """The number of hidden units in a layer."""
    eliminated_value: float = 0.0
    """The value, in a node's features, of an edge that RFE eliminated."""
    relu_logits: bool = False
    """Apply a ReLU to the two logits, as published. It can freeze both at zero."""

    layer_name: ClassVar[str]
    takes_bfloat16 = True
    structure = "pooled_graph"

    def layer(self) -> type[Layer]:
        raise NotImplementedError

    def build(self, inputs: Inputs) -> PooledGraphNetwork:
        from asdcli.classifiers.networks.node_features import NodeFeatures
        from asdcli.classifiers.networks.pooled import PooledGraphNetwork

        assert inputs.places is not None
        features = NodeFeatures(inputs.places, absent=self.eliminated_value)
        phenotypes = inputs.phenotypes.shape[1]
        return PooledGraphNetwork(self.layer(), features, phenotypes, self.width, self.relu_logits)

    def embed(self, state: State, inputs: Inputs) -> Array:
        """What the dense layers see of each subject."""
        network = self.build(inputs).restored(state)
        return network.in_batches(network.embed, self.arrays(inputs))

    def describe(self) -> str:
        return (
            f"The classifier had two {self.layer_name} layers of width {self.width} with batch "
            "normalization and max pooling, fused by attention with any phenotypes, and was "
            f"trained with Adam for {self.epochs} epochs."
        )
