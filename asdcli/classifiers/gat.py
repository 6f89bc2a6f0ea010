from typing import TYPE_CHECKING

from asdcli.classifiers.families.pooled import PooledClassifier

if TYPE_CHECKING:
    from asdcli.classifiers.networks.pooled import Layer


class Gat(PooledClassifier):
    """With torch-geometric's defaults, as published, attention ignores the edge weights."""

    layer_name = "graph attention"
    reference = "Veličković et al. (2018), ICLR"

    def layer(self) -> type[Layer]:
        from asdcli.classifiers.networks.attention import GraphAttention

        return GraphAttention
