"""Tangent-space connectivity against nilearn's."""

import numpy as np
from nilearn.connectome import ConnectivityMeasure
from threadpoolctl import threadpool_limits

from asdcli._util import layout
from asdcli.arrays import Array
from asdcli.atlases.edges import to_edges
from asdcli.cohort.scans import ScanStore
from asdcli.connectivity.series import standardize
from asdcli.connectivity.views import View, edges
from asdcli.steps.base import Training
from asdcli.steps.tangent import Tangent
from benchmarks.timing import Comparison, timed
from benchmarks.workload import Workload

SUBJECTS = 200
TOLERANCE = 5e-3  # the features' own spread is about 0.08


def compare(workload: Workload) -> Comparison:
    store, data = ScanStore(workload.folder / layout.SCANS, "cc200"), workload.project.data
    rows = np.flatnonzero([not store[place].empty.any() for place in data.table["scan"]])
    rows = np.random.default_rng(0).permutation(rows)[:SUBJECTS]
    scans = [store[place] for place in data.table["scan"].iloc[rows]]
    training, step = Training(data.blind(rows), data.cases[rows]), Tangent()

    def run() -> Array:
        shrunk = np.array([edges(scan, View("cc200", "tangent")) for scan in scans])
        return step.apply(step.fit(shrunk, training), shrunk, training.table)

    with threadpool_limits(1):  # as in the pipeline
        ours, ours_s = timed(run)
    series = [standardize(scan.values.astype(np.float64)) for scan in scans]
    peer, peer_s = timed(lambda: ConnectivityMeasure(kind="tangent").fit_transform(series))
    difference = np.abs(ours - to_edges(peer)).max()
    return Comparison(
        ours_s,
        peer_s,
        bool(difference < TOLERANCE),
        f"the largest difference in a feature is {difference:.1e}",
        f"From series to features for {len(scans)} subjects with no empty region; in full.",
    )
