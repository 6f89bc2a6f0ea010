from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from asdcli.classifiers.base import Inputs
from asdcli.classifiers.families.network import GraphClassifier
from asdcli.connectivity.views import Kind
from asdcli.params import Count, NonNegative, Positive

if TYPE_CHECKING:
    from asdcli.classifiers.networks.base import Network


class RegionGnn(GraphClassifier):
    """Expects centred edges, as the `normalize` step leaves them."""

    width: Count = 8
    """The number of hidden units for each region."""
    message_passing: bool = True
    """Whether regions exchange one round of messages."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.2
    """The dropout rate in training."""
    epochs: Count = 10
    learning_rate: Positive = 0.01
    weight_decay: NonNegative = 0.0001
    halve_every: Count = 3

    graph_settings = ("message_passing",)
    structure = "region_graph"

    @property
    def graph_kind(self) -> Kind | None:
        return "pearson" if self.message_passing else None

    def build(self, inputs: Inputs) -> Network:
        from asdcli.classifiers.networks.region import RegionNetwork
        from asdcli.classifiers.networks.rows import Rows

        assert inputs.places is not None
        rows = Rows(inputs.places, absent=0.0, diagonal=0.0)
        phenotypes = inputs.phenotypes.shape[1]
        return RegionNetwork(rows, phenotypes, self.width, self.message_passing, self.dropout)

    def describe(self) -> str:
        passing = "one round of" if self.message_passing else "no"
        return (
            f"The classifier was a graph network with its own weights for each region and "
            f"{passing} message passing, trained with Adam for {self.epochs} epochs."
        )
