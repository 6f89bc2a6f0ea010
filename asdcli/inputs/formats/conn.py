"""The CONN toolbox's MATLAB files: `ROI_Subject*_Condition*` series and `resultsROI_*` matrices."""

import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from asdcli.arrays import Array
from asdcli.errors import InputError
from asdcli.inputs.formats.base import Grid, as_table
from asdcli.inputs.formats.variables import Load

NOT_A_REGION = re.compile(
    r"(Gr[ae]y Matter|White Matter|CSF( Matter)?|realignment|scrubbing)$|Q[AC]_|Effect of"
)
FILE_NAME = re.compile(r"^.*\.cluster0*(?=\d+$)|^[^.]*\.")
SEEDS = "networks"  # CONN adds these 32 to every project, and they are no atlas


def wrote(matrices: Mapping[str, bool]) -> bool:
    has_cells = "data" in matrices and not matrices["data"]
    return "names" in matrices and (has_cells or {"Z", "names2"} <= matrices.keys())


def scan(matrices: Mapping[str, bool], load: Load) -> Grid:
    names = load("names")
    if "Z" in matrices:
        return _matrix(load("Z"), names, load("names2"))
    cells = load("data")
    labels = _regions([n if c.shape[1] == 1 else "" for n, c in zip(names, cells, strict=True)])
    series = as_table(np.hstack([cells[place] for place in labels]))
    series[~_is_wanted(matrices, load, len(series))] = np.nan
    sessions = np.ravel(load("data_sessions")) if "data_sessions" in matrices else None
    if sessions is not None:
        _standardize_each(series, sessions)
    return Grid(series, list(labels.values()), runs=sessions)


def _matrix(fisher_z: Array, sources: list[str], targets: list[str]) -> Grid:
    labels = _regions(sources)
    places = np.ix_(list(labels), [targets.index(sources[place]) for place in labels])
    square = np.tanh(as_table(fisher_z)[places])
    np.fill_diagonal(square, 1)
    return Grid(square, list(labels.values()))


def _regions(names: list[str]) -> dict[int, str]:
    """The regions' labels by their place. CONN names one `FILE.LABEL` or `FILE.cluster007`.

    The file's name stays only where it has to tell several atlases apart.
    """
    by_file: dict[str, list[int]] = defaultdict(list)
    for place, name in enumerate(names):
        if name and not NOT_A_REGION.match(name):
            by_file[name.partition(".")[0] if "." in name else ""].append(place)
    for minor in ("", SEEDS):  # single seeds and covariates have no file in their names
        if len(by_file) > 1:
            by_file.pop(minor, None)
    if not by_file:
        raise InputError("it is a CONN file with no regions, only tissues and covariates")
    labels = {place: names[place] for places in by_file.values() for place in places}
    if len(by_file) > 1:
        return labels
    return {place: FILE_NAME.sub("", label) for place, label in labels.items()}


def _is_wanted(matrices: Mapping[str, bool], load: Load, volumes: int) -> Array:
    """The volumes of the file's condition or, in the file of all of them, of the resting ones."""
    conditions = []
    if "conditionweights" in matrices:
        conditions = [load("conditionweights")]
    elif {"conditionsweights", "conditionsnames"} <= matrices.keys():
        named = zip(load("conditionsnames"), load("conditionsweights"), strict=False)
        conditions = [weights for name, weights in named if "rest" in name.lower()]
    # A condition's first weights are its blocks, convolved with the haemodynamic response.
    blocks = [np.ravel(each[0]) > 0 for each in conditions if len(each) and each[0].size == volumes]
    return np.any(blocks, axis=0) if blocks else np.ones(volumes, bool)


def _standardize_each(series: Array, sessions: Array) -> None:
    """CONN puts runs end to end. On one scale, each counts by its length."""
    is_kept = ~np.isnan(series).all(axis=1)
    numbers = np.unique(sessions[is_kept])
    for number in numbers if len(numbers) > 1 else ():
        own = is_kept & (sessions == number)
        spread = series[own].std(axis=0)
        series[own] = (series[own] - series[own].mean(axis=0)) / np.where(spread > 0, spread, 1)
