"""The table's rows: what each is compared with, and the ratio that it aims for."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks import end_to_end, extract, gnn, importance, multiview, rfe, tangent
from benchmarks.timing import Comparison
from benchmarks.workload import Workload


class Row(NamedTuple):
    peer: str
    target: int
    compare: Callable[[Workload], Comparison]
    float32_target: int | None = None  # where it is lower without bfloat16


ROWS = {
    "end_to_end": Row("a plain script, with `DenseGraphConv`", 20, end_to_end.compare, 12),
    "gnn_dense": Row("torch-geometric `DenseGraphConv`", 6, gnn.dense, 3),
    "multiview": Row("nilearn, neuroHarmonize and `RidgeClassifierCV`", 10, multiview.from_files),
    "permutations": Row("scikit-learn `permutation_test_score`", 100, multiview.permutations),
    "extract": Row("nilearn `NiftiLabelsMasker`", 4, extract.compare),
    # The rest only guard against slowing down.
    "rfe": Row("scikit-learn `RFE(SVC)`", 25, rfe.compare),
    "importance_linear": Row("eli5, linear `SVC`", 10_000, importance.linear),
    "importance_rbf": Row("eli5, RBF `SVC`", 5_000, importance.radial),
    "importance_other": Row("eli5, MLP, XGBoost and PCA", 40, importance.other),
    "tangent": Row("nilearn `ConnectivityMeasure`", 10, tangent.compare),
}
