"""From files to importance: the pipeline's stages against a plain script on the stock libraries."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from nilearn.connectome import ConnectivityMeasure
from sklearn.svm import SVC

from asdcli._util import layout
from asdcli.arrays import Array
from asdcli.atlases.edges import column_of_pair, to_edges
from asdcli.classifiers.base import Inputs
from asdcli.cohort.table import read_own_csv
from asdcli.model.phenotypes import encode, fit_encoding
from benchmarks import gnn, importance, projects, rfe
from benchmarks.multiview import harmonized
from benchmarks.stock_network import StockNetwork, graphs
from benchmarks.timing import Comparison, once, timed
from benchmarks.workload import Workload

# Just the work that the script does too.
SAME_WORK = {
    "models": ["linear_svm", "rfe_gnn"],
    "data.atlases": {"cc200": None},
    "recipes.linear_svm.calibration": "none",
    "recipes.rfe_gnn.calibration": "none",
    "train.final_fit": False,
    "explain.shuffles": 1,
}
STAGES = "plan ingest validate connectivity split harmonize select train explain"
ELI5_COLUMNS, EPOCHS, SCORING_BATCH = 10, 5, 16
# The script fills empty regions more simply, and the least change swaps a tenth of RFE's edges.
LEAST_CORRELATION = 0.9


def compare(workload: Workload) -> Comparison:
    with projects.temporary(workload.changes | SAME_WORK) as folder:
        ours_s = sum(cost.seconds for cost in projects.run_stages(folder, STAGES.split()))
        predictions = read_own_csv(folder / layout.TRAIN / "linear_svm/predictions.csv")
        groups = len(pd.read_csv(folder / layout.EXPLAIN / "rfe_gnn/groups.csv"))
    script = _Script(workload)
    scores = script.run(groups)
    ours = predictions.set_index("subject")["score"][script.table["subject"].iloc[script.fold.test]]
    correlation = np.corrcoef(ours, scores)[0, 1]

    parts = ", ".join(f"{part} {seconds:,.0f} s" for part, seconds in script.seconds.items())
    return Comparison(
        ours_s,
        sum(script.seconds.values()),
        bool(correlation > LEAST_CORRELATION),
        f"the SVMs' scores on the first fold correlate at {correlation:.3f}",
        f"{script.folds} folds of the linear SVM and the RFE-GNN. Ours in full, with each stage's "
        f"start-up. The script is scaled from one fold, its GNN from {EPOCHS} epochs and eli5 from "
        f"{ELI5_COLUMNS} edges: {parts}.",
    )


class _Script:
    """Runs the first fold, and books each part's time for all of them."""

    def __init__(self, workload: Workload) -> None:
        self.workload, self.table = workload, workload.project.cohort.table
        self.fold, self.folds = workload.project.folds.outer[0], len(workload.project.folds.outer)
        self.seconds: dict[str, float] = {}

    def run(self, groups: int) -> Array:
        """The SVM's scores on the fold's test subjects."""
        cases, train, test = self.workload.project.data.cases, self.fold.train, self.fold.test
        views = self.part("reading and connectivity", self.connectivity, times=1)
        pearson, partial = self.part(
            "ComBat", lambda: [harmonized(view, self.table, train) for view in views]
        )
        selector = rfe.stock(self.workload.settings.select)
        self.part("RFE", lambda: selector.fit(pearson[train], cases[train]))
        edges = selector.transform(pearson)
        machine = self.part("SVM", lambda: SVC(kernel="linear").fit(edges[train], cases[train]))
        score = machine.decision_function
        _, eli5_s = importance.by_eli5(score, edges[test], cases[test], ELI5_COLUMNS)
        self.seconds["SVM importance"] = eli5_s * self.folds
        self.network(edges[train], partial[train], selector.get_support(indices=True), groups)
        return score(edges[test])

    def part[Result](
        self, name: str, call: Callable[[], Result], times: int | None = None
    ) -> Result:
        result, seconds = once(call)
        self.seconds[name] = seconds * (times or self.folds)
        return result

    def connectivity(self) -> list[Array]:
        series = self.workload.read_series("cc200")
        with np.errstate(invalid="ignore", divide="ignore"):
            pearson = to_edges(np.array([np.corrcoef(own.T) for own in series]))
        partial = to_edges(ConnectivityMeasure(kind="partial correlation").fit_transform(series))
        return [pearson, partial]

    def network(self, edges: Array, partial: Array, kept: Array, groups: int) -> None:
        classifier, runtime = gnn.setting(self.workload)
        recipe, table = self.workload.recipe("rfe_gnn"), self.table.iloc[self.fold.train]
        encoding = fit_encoding(table, recipe.phenotypes, recipe.impute)
        places = column_of_pair(self.workload.project.cohort.atlases["cc200"].size, kept)
        phenotypes = encode(encoding, table, recipe.phenotypes)
        data = graphs(Inputs(edges, phenotypes, table["age"].to_numpy(), partial, places))
        cases = self.workload.project.data.cases[self.fold.train]

        _, epoch_s = gnn.dense_epochs(classifier, data, cases, EPOCHS, None, runtime.seed)
        self.seconds["GNN"] = epoch_s * classifier.epochs * self.folds
        # A pass over the test subjects for each group. The shuffling itself is left out.
        network = StockNetwork(classifier, data)
        _, batch_s = timed(lambda: network.score(data, SCORING_BATCH))
        passes = len(self.fold.test) / min(SCORING_BATCH, len(cases)) * groups * self.folds
        self.seconds["GNN importance"] = batch_s * passes
