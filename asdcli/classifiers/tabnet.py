from typing import TYPE_CHECKING

from asdcli.arrays import Array
from asdcli.classifiers.base import Inputs
from asdcli.classifiers.families.network import NetworkClassifier
from asdcli.params import Count, NonNegative, Positive

if TYPE_CHECKING:
    from asdcli.classifiers.networks.base import Network


class Tabnet(NetworkClassifier):
    width: Count = 8
    """The width of the decision and attention layers."""
    steps: Count = 3
    """The number of decision steps."""
    sparsity: NonNegative = 0.001
    """The penalty that makes each step attend to few features."""
    epochs: Count = 40
    batch_size: Count = 128
    learning_rate: Positive = 0.02
    weight_decay: NonNegative = 0.0

    structure = "tabnet"
    reference = "Arik and Pfister (2021), AAAI 35:6679"

    def build(self, inputs: Inputs) -> Network:
        from asdcli.classifiers.networks.tabnet import TabNet

        return TabNet(inputs.table.shape[1], self.width, self.steps, self.sparsity)

    def arrays(self, inputs: Inputs) -> tuple[Array, ...]:
        return (inputs.table,)

    def describe(self) -> str:
        return f"The classifier was TabNet, trained with Adam for {self.epochs} epochs."
