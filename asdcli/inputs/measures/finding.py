"""The files that an entry of `data.measures` stands for."""

import glob
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from asdcli.inputs.folders import describes_subjects
from asdcli.inputs.formats import sheets
from asdcli.inputs.measures.freesurfer import NO_MEASURES, STATS


def measure_files(pattern: str, roots: Iterable[Path]) -> list[Path]:
    """Under the first of `roots` that has any. A folder stands for its tables or its subjects."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111
    for root in roots:
        # A name that exists is no pattern, whatever brackets it has.
        is_name = (root / pattern).exists()
        names = [pattern] if is_name else glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
        files = {file for name in names for file in _within(root / name)}
        # A wide pattern also takes in the participants table, with all its clinical scores.
        files -= {f for f in files if f.parent == root and describes_subjects(f)} - {root / pattern}
        if files:
            return sorted(files)
    return []


def all_files(measures: Mapping[str, str], roots: Iterable[Path]) -> dict[str, list[Path]]:
    roots = list(roots)
    return {name: measure_files(pattern, roots) for name, pattern in measures.items()}


def _within(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        files = [path] * (not path.name.lower().endswith((".json", *NO_MEASURES)))
    else:
        ups = ("", "*/", "*/ses-*/")
        files = [file for up in ups for name in STATS for file in _stats(path, up, name)]
        files = files or [file for file in path.iterdir() if file.suffix.lower() in sheets.SUFFIXES]
    return (file for file in files if not file.name.startswith((".", "~$")))


def _stats(folder: Path, subjects: str, name: str) -> Iterator[Path]:
    return folder.glob(f"{subjects}stats/{name}.stats")
