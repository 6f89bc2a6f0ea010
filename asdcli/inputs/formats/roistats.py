"""The tables of AFNI's `3dROIstats`, which C-PAC's series are too.

They have no ending of their own, so `delimited` tells them by their header.
"""

import re
from pathlib import Path

from asdcli.errors import InputError
from asdcli.inputs.formats.base import Grid
from asdcli.inputs.formats.text import Line

HEADER = re.compile(r'^(.{0,40}?)"?#?(?<![^\W_])(?:NZ)?Mean_\S')
STATISTIC = re.compile(r"#?((?:NZ)?(?:Mean|count|Sigma|Min|Max|Med|Sum|Mod))_(.+)")
BEFORE_THE_MEANS = re.compile(r'[\s#,;|"]*(File\W+Sub-brick\W+|name\t+)?')
QUIET_ROW = re.compile(r"(\t-?\d+\.\d{6})+ *")
NAMES_ALONE = re.compile(r"(#.*[\t,])?\d+(\[.*\])? *")
HEADER_WITHIN = 10  # lines from the top


def table(lines: list[Line], path: Path) -> list[Line] | None:
    """The lines without the names of the image and its volumes, or None for any other table."""
    if path.suffix.lower() in (".1d", ".txt") and QUIET_ROW.fullmatch(lines[0][1]):
        return [(number, line.removeprefix("\t")) for number, line in lines]
    for place, (number, line) in enumerate(lines[:HEADER_WITHIN]):
        if (found := HEADER.match(line)) and BEFORE_THE_MEANS.fullmatch(found[1]):
            rows = lines[place + 1 :]
            return [(number, line[found.end(1) :]), *_without_names(rows, found[1])]
    return None


def _without_names(rows: list[Line], corner: str) -> list[Line]:
    """`corner` is the header's cells above the names. `-1Dformat` gives them their own lines."""
    separator = next((mark for mark in "\t;|," if mark in corner), None)
    count = corner.count(separator) if separator else len(corner.strip("# ").split())
    split = [(number, line.split(separator, count)) for number, line in rows]
    if "File" in corner:
        images = {cells[0] for _, cells in split if len(cells) > count and cells[0].strip(' "')}
        if len(images) > 1:
            raise InputError(f"it joins {len(images)} images; run 3dROIstats on each by itself")
    return [(number, cells[-1]) for number, cells in split if not NAMES_ALONE.fullmatch(cells[-1])]


def means(grid: Grid) -> Grid:
    """The columns of means, named by region alone. `-nzmean` and the like add other columns."""
    found = [STATISTIC.fullmatch(name) for name in grid.columns or []]
    for wanted in ("Mean", "NZMean") if all(found) else ():
        if labels := {at: m[2] for at, m in enumerate(found) if m and m[1] == wanted}:
            return Grid(grid.values[:, list(labels)], list(labels.values()))
    return grid
