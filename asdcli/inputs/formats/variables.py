"""Which of a file's named arrays is the scan, and which hold its labels and repetition time."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from asdcli.errors import InputError
from asdcli.inputs.formats.base import Grid, as_table, is_tr
from asdcli.inputs.formats.text import quoted

SCAN = ("roisignals", "timeseries", "series", "ts", "roidata", "roicorrelation")  # best first
LABELS = ("labels", "roinumbers", "roilabels", "roinames", "regions", "names", "columns")
TR = ("tr", "repetitiontime")

Load = Callable[[str], Any]


def scan_among(matrices: Mapping[str, bool], load: Load) -> Grid:
    """`matrices` says of each variable whether it is a table of numbers."""
    by_key = {name.lower().replace("_", ""): name for name in matrices}
    tables = [name for name, is_matrix in matrices.items() if is_matrix]
    chosen = [by_key[key] for key in SCAN if by_key.get(key) in tables][:1] or tables
    if len(chosen) != 1:
        found = ", ".join(map(quoted, tables[:8])) or "no matrix"
        raise InputError(
            f"expected one matrix, or one named timeseries or ROISignals, but it holds {found}"
        )
    values = as_table(np.asarray(load(chosen[0])))

    def first(keys: tuple[str, ...]) -> list[Any]:
        found = [by_key[key] for key in keys if key in by_key and by_key[key] not in tables]
        return [np.squeeze(item).tolist() for item in np.ravel(load(found[0]))] if found else []

    seconds = first(TR)
    is_stated = len(seconds) == 1 and isinstance(seconds[0], int | float) and is_tr(seconds[0])
    tr = float(seconds[0]) if is_stated else np.nan
    labels = [_as_label(label) for label in first(LABELS)]
    if len(set(labels)) == len(labels) == values.shape[1]:
        return Grid(values, labels, tr=tr)
    if len(set(labels)) == len(labels) == len(values):
        return Grid(values, None, labels, tr=tr)
    return Grid(values, tr=tr)


def is_matrix(shape: tuple[int, ...]) -> bool:
    return sum(side > 1 for side in shape) == 2


def _as_label(label: object) -> str:
    if isinstance(label, bytes):
        return label.decode(errors="replace").strip()
    return f"{label:.10g}" if isinstance(label, float) else str(label).strip()
