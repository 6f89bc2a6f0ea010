from typing import TYPE_CHECKING

from asdcli.classifiers.families.pooled import PooledClassifier
from asdcli.connectivity.views import Kind

if TYPE_CHECKING:
    from asdcli.classifiers.networks.pooled import Layer


class Gnn(PooledClassifier):
    edge_weights: Kind = "partial"
    """The measure of connectivity whose absolute value weights the graph's edges."""

    graph_settings = ("edge_weights",)
    layer_name = "GraphConv"
    reference = "Morris et al. (2019), AAAI 33:4602"

    @property
    def graph_kind(self) -> Kind:
        return self.edge_weights

    def layer(self) -> type[Layer]:
        from asdcli.classifiers.networks.graph_conv import GraphConv

        return GraphConv
