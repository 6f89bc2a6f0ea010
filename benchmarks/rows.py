"""The table's rows: what each is compared with, and the ratio that it aims for."""

from collections.abc import Callable
from typing import NamedTuple

from asdcli.classifiers.networks.device import has_bfloat16
from benchmarks import end_to_end, extract, gnn, importance, rfe, tangent
from benchmarks.timing import Comparison
from benchmarks.workload import Workload


class Row(NamedTuple):
    peer: str
    target: int
    compare: Callable[[Workload], Comparison]


ROWS = {
    "rfe": Row("scikit-learn `RFE(SVC)`", 35, rfe.compare),
    "gnn_dense": Row("torch-geometric `DenseGraphConv`", 4 if has_bfloat16() else 2, gnn.dense),
    "importance_linear": Row("eli5, linear `SVC`", 20_000, importance.linear),
    "importance_rbf": Row("eli5, RBF `SVC`", 5_000, importance.radial),
    "importance_other": Row("eli5, MLP, XGBoost and PCA", 60, importance.other),
    "tangent": Row("nilearn `ConnectivityMeasure`", 10, tangent.compare),
    "extract": Row("nilearn `NiftiLabelsMasker`", 4, extract.compare),
    "end_to_end": Row("a plain script", 100, end_to_end.compare),
}
