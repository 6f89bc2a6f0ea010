"""A scan as other people's preprocessing would have left it."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import butter, sosfiltfilt

from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.cohort.scans import Scan, ScanStore
from asdcli.connectivity.views import View, band_pass, edges, regress_out


class Form(NamedTuple):
    # None of these signals is the one that the model removes: the mean of standardized regions.
    regressed: Literal["voxels", "regions", "other atlas", "median"] | None = None
    filtered: Literal["ideal", "butterworth"] | None = None


AS_PUBLISHED = Form()
FITTED = {  # the weights are made blind to the mean effect of each of these
    "Filter A": Form(None, "ideal"),
    "GSR A": Form("voxels"),
    "GSR A, filter A": Form("voxels", "ideal"),
    "GSR B": Form("regions"),
    "GSR B, filter A": Form("regions", "ideal"),
    "GSR C": Form("other atlas"),
    "GSR C, filter A": Form("other atlas", "ideal"),
}
UNFITTED = {  # only ever scored
    "Filter B": Form(None, "butterworth"),
    "GSR D": Form("median"),
    "GSR D, filter B": Form("median", "butterworth"),
}


@dataclass(frozen=True, eq=False)
class Scans:
    """A cohort's scans in two atlases."""

    folder: Path
    atlases: dict[str, Atlas]

    def scan(self, atlas: str, position: int, tr: float, form: Form = AS_PUBLISHED) -> Scan:
        series = self._stores[atlas][position].values
        if form.regressed == "regions":
            series = regress_out(series, series.mean(axis=1))
        elif form.regressed == "median":
            signal = np.median(series, axis=1)
            series = regress_out(series, signal - signal.mean())
        elif form.regressed:
            (source,) = {atlas} if form.regressed == "voxels" else set(self.atlases) - {atlas}
            voxels = self.atlases[source].regions["voxels"].to_numpy()
            series = regress_out(series, self._stores[source][position].values @ voxels)
        if form.filtered == "ideal":
            series = band_pass(series, tr)
        elif form.filtered:
            series = sosfiltfilt(_butterworth(tr), series, axis=0)
        return Scan(series.astype(np.float32))

    def features(self, table: pd.DataFrame, views: list[View], form: Form) -> dict[View, Array]:
        subjects = list(zip(table["scan"], table["tr"], strict=True))
        return {
            view: np.array(
                [edges(self.scan(view.atlas, at, tr, form), view, tr) for at, tr in subjects]
            )
            for view in views
        }

    @cached_property
    def _stores(self) -> dict[str, ScanStore]:
        return {name: ScanStore(self.folder, name) for name in self.atlases}


@cache
def _butterworth(tr: float) -> Array:
    return butter(2, (0.009, 0.08), "bandpass", fs=1 / tr, output="sos")
