"""FreeSurfer's measures, under the same names whether from its `.stats` files or its tables."""

import re
from pathlib import Path

from asdcli.cohort.ids import MARKER
from asdcli.errors import InputError
from asdcli.inputs.formats import text

STATS = ("aseg", "lh.aparc", "rh.aparc", "lh.aparc.a2009s", "rh.aparc.a2009s")
NO_MEASURES = ("h.curv.stats", "h.w-g.pct.stats")  # beside those, with no volume or thickness
# The first cell of a table from `aparcstats2table`, and of one from `asegstats2table`.
CORNER = re.compile(r"[lr]h\.(?P<parcellation>[\w.]+)\.[a-z.]+|Measure:(?P<measure>\w+)", re.I)
USUAL = ("aparc", "volume")  # names from any other parcellation or measure say which it is
SURFACE = {"SurfArea": "area", "ThickAvg": "thickness", "GrayVol": "volume"}
WHOLE_HEMISPHERE = {"WhiteSurfArea": "area", "MeanThickness": "thickness"}
RENAMED = {  # in FreeSurfer 5.1, and since
    "Thalamus-Proper": "Thalamus",
    "_and_": "&",
    "CorticalWhiteMatterVol": "CerebralWhiteMatterVol",
    "IntraCranialVol": "eTIV",
    "EstimatedTotaleTIV": "eTIV",
    "ICV": "eTIV",
}


def measure_name(column: str, origin: str) -> str:
    """`origin` is a parcellation or, for a segmentation, what was measured."""
    for earlier, later in RENAMED.items():
        column = column.replace(earlier, later)
    is_whole_brain = origin.startswith("aparc") and not column.startswith(("lh_", "rh_"))
    return column if origin in USUAL or is_whole_brain else f"{column} ({origin})"


def subject_of(path: Path) -> tuple[Path, str]:
    """A `.stats` file's subjects folder, and its subject's id."""
    folder = path.absolute().parents[1 if path.parent.name == "stats" else 0]
    if MARKER.fullmatch(folder.name):  # a session's, inside its person's
        return folder.parents[1], f"{folder.parent.name}_{folder.name}"
    return folder.parent, folder.name


def read_stats(path: Path) -> dict[str, str]:
    """One subject's cells: volumes, and for a surface its areas and thicknesses too."""
    text.check_file(path)
    lines = text.read_text(path).splitlines()
    header = next((line.split()[2:] for line in lines if line.startswith("# ColHeaders")), [])
    rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    totals = [line.split(", ") for line in lines if line.startswith("# Measure ")]
    whole = {total[1]: total[-2] for total in totals if len(total) > 3}
    stated = next((line.split()[-1] for line in lines if line.startswith("# NRows")), len(rows))
    is_cut = str(stated) != str(len(rows)) or any(len(row) != len(header) for row in rows)
    if not totals + rows or (rows and "StructName" not in header) or is_cut:
        raise InputError("it is not a whole FreeSurfer .stats file")
    regions = [dict(zip(header, row, strict=True)) for row in rows]
    if "SurfArea" not in header:
        cells = {r["StructName"]: r.get("Volume_mm3", "") for r in regions} | whole
        return {measure_name(name, "volume"): cell for name, cell in cells.items()}
    side, _, parcellation = path.stem.partition(".")
    cells = {
        f"{side}_{region['StructName']}_{measure}": region.get(column, "")
        for column, measure in SURFACE.items()
        for region in regions
    }
    cells |= {f"{side}_{n}_{m}": whole[n] for n, m in WHOLE_HEMISPHERE.items() if n in whole}
    return {measure_name(name, parcellation): cell for name, cell in cells.items()}
