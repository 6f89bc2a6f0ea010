"""The inputs that DVC doesn't watch for us, since it would hash a whole derivatives tree."""

import os
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from asdcli._util import download, fingerprint, layout
from asdcli.bundle.load import SHIPPED_NAME
from asdcli.bundle.start import start_folder, start_key
from asdcli.errors import InputError
from asdcli.params import Data

NEVER_A_COHORT = (Path(".git"), Path(".dvc"), Path("dvc.lock"), layout.CHECKPOINTS, layout.LOCKBOX)


def cohort_folders(data: Data) -> set[Path]:
    """Wherever the settings say that subjects' data lies, whether or not this run reads it."""
    has_abide = "abide1" in (data.source, data.second.source)
    return {Path(data.path), Path(data.second.path), *[download.abide_folder()] * has_abide}


def cohort_files(data: Data, outputs: list[Path]) -> dict[Path, list[Path]]:
    """Each cohort of the user's own, with the files that will be read from it."""
    used = _beside_abide(data) if "abide1" in (data.source, data.second.source) else {}
    for key, cohort in (("data.path", data), ("data.second.path", data.second)):
        if cohort.source != "folder":
            continue
        from asdcli.inputs.sources.folder import used_files

        folder = _fetched(Path(cohort.path))
        real = folder.resolve()
        for output in filter(real.is_relative_to, map(Path.resolve, outputs)):
            raise InputError(
                f"{key}: {folder} lies in {os.path.relpath(output)}, which a run deletes. "
                "Move the cohort, to data/cohort for example"
            )
        if not folder.is_dir():
            raise InputError(f"{key}: there is no folder {folder}")
        # A cohort's folder may hold the project, whose runs are no change to the cohort.
        own = [path.resolve() for path in (*outputs, *NEVER_A_COHORT)]
        skipped = tuple(
            f"{folder / path.relative_to(real)}{os.sep}" for path in own if real in path.parents
        )
        used[folder] = used.get(folder, []) + [
            f for f in used_files(folder, data) if not f"{f}{os.sep}".startswith(skipped)
        ]
    return used


def _beside_abide(data: Data) -> dict[Path, list[Path]]:
    """Its tables of measures and its atlases from other preprocessing, by their folders."""
    from asdcli.inputs.folders import scans_in
    from asdcli.inputs.sources import abide1

    used: dict[Path, list[Path]] = defaultdict(list)
    for files in filter(None, abide1.measure_files(data).values()):
        used[Path(os.path.commonpath([file.parent for file in files]))] += files
    for atlas, origin in data.abide1.per_atlas.items():
        if origin.folder and (home := abide1.folder(data.abide1, atlas)).is_dir():
            used[home] += [file.path for file in scans_in(home, [atlas])]
    return dict(used)


def state(data: Data, cohorts: dict[Path, list[Path]]) -> str:
    """A hash of the atlases' own files, and of each scan's and table's size and time of change."""
    atlases = []
    for name, file in data.atlases.items():
        if file and not _fetched(Path(file)).is_file():
            raise InputError(f"data.atlases.{name}: there is no region table or image at {file}")
        atlases.append(file and Path(file).read_bytes().hex())
    files = [file for used in cohorts.values() for file in used]
    stamps = _stamps({str(file): file for file in files})
    if "abide1" in (data.source, data.second.source):
        from asdcli.inputs.sources import abide1

        homes = {abide1.folder(data.abide1, atlas) for atlas in data.atlases}
        files = [download.abide_folder() / abide1.TABLE, *(f for h in homes for f in h.glob("*"))]
        stamps += _stamps({file.name: file for file in files})  # its place differs by machine
    return fingerprint.digest(atlases, stamps)


def start_state(start_from: str) -> str:
    """A hash of the bundle that a recipe starts from."""
    folder = start_folder(start_from)
    if folder.resolve().is_relative_to(layout.MODELS.resolve()):
        raise InputError(
            f"start_from: {folder} lies in {layout.MODELS}, which a run rewrites with models of "
            "this cohort. If it was trained on other people, copy it elsewhere and name the copy"
        )
    try:
        return start_key(_fetched(folder))
    except InputError as error:
        raise InputError(f"start_from is `{SHIPPED_NAME}` or a model's folder: {error}") from None


def _stamps(files: dict[str, Path]) -> list[tuple[str, int, int]]:
    stamps = []
    for name, file in sorted(files.items()):
        with suppress(OSError):  # `ingest` says what is missing
            about = file.stat()
            stamps.append((name, about.st_size, about.st_mtime_ns))
    return stamps


def _fetched(path: Path) -> Path:
    """A queued experiment starts without `dvc add`ed data that its stages don't depend on."""
    if not path.exists():
        for pointer in filter(Path.is_file, (Path(f"{p}.dvc") for p in (path, *path.parents))):
            subprocess.run([sys.executable, "-m", "dvc", "checkout", str(path)], check=False)
            if not path.exists():
                raise InputError(f"{path} is not in DVC's cache: run `dvc pull {pointer}`")
    return path
