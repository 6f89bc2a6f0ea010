"""Finding the table of subjects and the scans in a folder, as a person or a pipeline left it."""

import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from asdcli._util import layout
from asdcli.errors import InputError
from asdcli.inputs.formats import grid, sheets, text
from asdcli.inputs.formats.text import naming
from asdcli.inputs.names import ScanFile, describe

EXAMPLE = "asdcli example"  # as its dataset_description.json names the maker
TABLE_NAMES = (r"participants", r".*phenotyp.*|subjects|participants.*|ndar_subject\d*")
# Folders of a BIDS dataset that hold no series: beside the subjects' folders, and inside them.
BESIDE_SUBJECTS = ("atlases", "code", "logs", "phenotype", "sourcedata", "work")
INSIDE_SUBJECTS = ("anat", "dwi", "figures", "fmap", "log", "perf")
FREESURFER = ("label", "mri", "scripts", "stats", "surf", "tmp", "touch", "trash")
PIPELINES = {  # told by a file's name, where no dataset_description.json says
    "XCP-D": r"_stat-(mean|pearsoncorrelation)_",
    "HALFpipe": r"_feature-",
    "giga_connectome": r"_desc-denoise",
    "C-PAC": r"desc-Mean|_rois_\w+\.1D",
    "DPARSF": r"^ROI(Signals|Correlation)",
    "CONN": r"^ROI_Subject",
    "AFNI": r"\.netts$|(?i:roistats)",
}


def table_in(folder: Path) -> Path | None:
    """The folder's own table or, for BIDS derivatives, that of the dataset that they lie in."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    datasets = [p.parent for p in (folder, *folder.resolve().parents) if p.name == "derivatives"]
    is_whole = bool(datasets) and next(folder.glob("sub-*/"), None) is not None
    return next(filter(None, map(_own_table, [folder, *datasets[:1] * is_whole])), None)


def describes_subjects(path: Path) -> bool:
    """Whether it is named as a folder's table of subjects is, or as one of sessions or scans."""
    names = "|".join([*TABLE_NAMES, r"(?:.*_)?(?:sessions|scans)"])
    return bool(re.fullmatch(rf"(?:{names})\.\w+", path.name.lower()))


def _own_table(folder: Path) -> Path | None:
    names = sorted(e.name for e in os.scandir(folder) if e.name.lower().endswith(sheets.SUFFIXES))
    for pattern in TABLE_NAMES:
        named = [n for n in names if re.fullmatch(rf"(?![.~])(?:{pattern})\.\w+", n.lower())]
        if len(named) > 1:
            raise InputError(f"{folder} holds {' and '.join(named)}; keep one table of subjects")
        if named:
            return folder / named[0]
    return None


def scans_in(
    folder: Path, atlases: Sequence[str], measures: Collection[Path] = ()
) -> Iterator[ScanFile]:
    """Every file under a folder that could be a scan, of any atlas. None of them is opened.

    `measures` are files that are known to be something else.
    """
    tables = {os.path.realpath(path) for path in measures if path.suffix != ".stats"}
    table_names = {path.name for path in measures}
    top, known = os.fspath(folder), tuple(atlases)
    seen: set[tuple[int, int]] = set()
    outputs: set[str] = set()
    layout_paths = [path for path in vars(layout).values() if isinstance(path, Path)]
    for parent, children, names in os.walk(top, followlinks=True):
        status = Path(parent).stat()
        if (identity := (status.st_dev, status.st_ino)) in seen:  # a link back up the tree
            children.clear()
            continue
        seen.add(identity)
        within = parent[len(top) :].lstrip(os.sep)
        passed = BESIDE_SUBJECTS * any(child.startswith("sub-") for child in children)
        passed += INSIDE_SUBJECTS * ("sub-" in within) + ("RealignParameter",)
        passed += FREESURFER * ("stats" in children and "mri" in children)
        if "dvc.yaml" in names:  # the cohort's folder may hold the project
            outputs |= {os.path.normpath(parent / path) for path in layout_paths}
        passed += tuple(
            c for c in children if outputs and os.path.normpath(Path(parent, c)) in outputs
        )
        children[:] = sorted(
            c for c in children if c not in passed and not c.startswith((".", "__"))
        )
        for name in sorted(name for name in names if name.lower().endswith(grid.SUFFIXES)):
            if name in table_names and os.path.realpath(Path(parent, name)) in tables:
                continue
            if name[0] != "." and (found := describe(parent, within, name, known)):
                yield found


def read_sidecar(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    with naming(path):
        text.check_file(path)
        try:
            return dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"it is not a JSON sidecar ({error})") from None


def pipeline_of(file: ScanFile) -> str:
    """The program that seems to have written a scan, or ''."""
    by_name = (name for name, sign in PIPELINES.items() if re.search(sign, file.name))
    return _maker(file.path) or next(by_name, "")


def is_example(scan: Path) -> bool:
    """Whether it lies in a study that `asdcli example` simulated."""
    return _maker(scan.absolute()).startswith(EXAMPLE)


def _maker(scan: Path) -> str:
    for parent in scan.parents[:4]:
        with suppress(InputError, LookupError, TypeError):
            maker = read_sidecar(parent / "dataset_description.json")["GeneratedBy"][0]
            return f"{maker['Name']} {maker.get('Version', '')}".strip()
    return ""


def region_table_in(folder: Path, atlas: str) -> Path | None:
    """The dseg.tsv that a pipeline saved for an atlas."""
    places = ("", "atlases/**/", "sourcedata/atlases/**/", "derivatives/*/atlases/**/")
    tables = (path for place in places for path in sorted(folder.glob(f"{place}*dseg.tsv")))
    entity = re.compile(rf"(atlas|seg)-{re.escape(atlas)}_", re.IGNORECASE)
    return next((path for path in tables if entity.search(path.name)), None)
