"""Finding the images to extract, each with its confounds and its brain mask."""

import glob
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from asdcli.errors import InputError
from asdcli.inputs.extract.space import CLOSEST_SPACE, is_named_mni
from asdcli.inputs.folders import read_sidecar
from asdcli.inputs.selection import REST

IMAGE = re.compile(r"\.nii(\.gz)?$", re.IGNORECASE)
NOT_THE_RUN = re.compile(r"_(?:space|res|cohort|desc)-.*|_bold$|_echo-[^_]+|_part-mag")
ECHO = re.compile(r"_echo-(\d+)")
TASK = re.compile(r"(?<![^\W_])task-([^\W_]+)")
NOT_BOLD = re.compile(
    r"mask|boldref|sbref|anat|mprage|t1w|t2w|dseg|probseg|atlas|mean|part-phase", re.IGNORECASE
)
PREPROCESSED = "_desc-preproc_bold"
BEST_ECHO_TIME = 0.03  # seconds, as single-echo scans at 3 T have


@dataclass(frozen=True)
class BoldRun:
    name: str  # starts the names of its outputs
    image: Path
    confounds: Path | None
    mask: Path | None


def stem(image: Path) -> str:
    return IMAGE.sub("", image.name)


def sidecar(image: Path) -> dict[str, Any]:
    """An image's JSON file, over those of its task that it inherits from the folders above."""
    own = set(stem(image).split("_"))
    inherited = [
        path
        for folder in reversed(image.absolute().parents[:4])
        for path in sorted(folder.glob("*task-*_bold.json"), key=lambda path: len(path.name))
        if set(path.stem.split("_")) < own
    ]
    paths = (*inherited, image.with_name(f"{stem(image)}.json"))
    return {key: value for path in paths for key, value in read_sidecar(path).items()}


def find_runs(
    paths: Sequence[Path], task: str | None, confounds: Path | None
) -> tuple[list[BoldRun], Counter[str]]:
    """The runs, and how many of each other task the folders hold."""
    files = [path for path in paths if not path.is_dir()]
    for path in files:
        if not IMAGE.search(path.name):
            raise InputError(f"{path}: expected a .nii or .nii.gz image, or a folder")
    runs = _one_per_run({path: stem(path) for path in files}, any_version=False)
    passed_over: Counter[str] = Counter()
    for folder in filter(Path.is_dir, paths):
        found = _runs_in(folder)
        others = {run: other for run in found if (other := other_task(run.image, task))}
        if len(others) == len(found):
            tasks = ", ".join(sorted(set(others.values())))
            raise InputError(f"{folder} has no {task or 'rest'} runs; choose --task from {tasks}")
        runs += [run for run in found if run not in others]
        passed_over.update(others.values())
    if confounds is not None:
        if len(runs) != 1:
            raise InputError(f"--confounds goes with one image, not {len(runs)}")
        runs = [replace(runs[0], confounds=confounds)]
    for name, count in Counter(run.name for run in runs).items():
        if count > 1:
            raise InputError(f"{count} images would all be saved as {name}; give their folder")
    return runs, passed_over


def other_task(image: Path, wanted: str | None) -> str | None:
    """The task that an image's name or sidecar states, if it isn't the one wanted."""
    named = TASK.search(image.name)
    stated = named[1] if named else sidecar(image).get("TaskName")
    if not isinstance(stated, str) or not (label := re.sub(r"[\W_]", "", stated)):
        return None
    wanted = (wanted or "rest").casefold().removeprefix("task-")
    is_wanted = REST.search(label) if wanted == "rest" else label.casefold() == wanted
    return None if is_wanted else label


def _runs_in(folder: Path) -> list[BoldRun]:
    images = sorted(path for path in folder.rglob("[!.]*") if IMAGE.search(path.name))
    images = [image for image in images if "part-phase" not in image.name]
    names = {image: stem(image) for image in images if stem(image).endswith(PREPROCESSED)}
    if names:
        return _one_per_run(names, any_version=True)
    for image in images:
        if not NOT_BOLD.search(name := stem(image)):
            above = () if name.startswith("sub-") else image.parent.relative_to(folder).parts
            names[image] = "_".join([*above, name])
    if not names:
        raise InputError(f"{folder} holds no functional .nii or .nii.gz images")
    return _one_per_run(names, any_version=False)


def _one_per_run(names: dict[Path, str], any_version: bool) -> list[BoldRun]:
    """A run's echoes are never runs of their own, nor with `any_version` its other spaces."""
    versions = defaultdict(list)
    for image, name in names.items():
        run = NOT_THE_RUN.sub("", name)
        versions[run if any_version else (image.parent, ECHO.sub("", name))].append(image)
    chosen = [min(own, key=_preference) for own in versions.values()]
    return [_run(image, NOT_THE_RUN.sub("", names[image])) for image in chosen]


def _preference(image: Path) -> tuple[bool, bool, float, bool]:
    """MNI space, then the echoes' combination or else the best of them, then the closest space."""
    distance = 0.0
    if echo := ECHO.search(image.name):
        seconds = sidecar(image).get("EchoTime", "")
        is_stated = isinstance(seconds, float)
        distance = abs(seconds - BEST_ECHO_TIME) if is_stated else abs(int(echo[1]) - 2)
    return not is_named_mni(image), bool(echo), distance, CLOSEST_SPACE not in image.name


def _run(image: Path, name: str) -> BoldRun:
    """Some versions of fMRIPrep name a run's confounds after one of its echoes, and some don't."""
    run = NOT_THE_RUN.sub("", stem(image))
    tables = [
        path
        for path in sorted(image.parent.glob(f"{glob.escape(run)}_*confounds*.tsv"))
        if NOT_THE_RUN.sub("", path.stem) == run
    ]
    own_echo = ECHO.findall(image.name)
    table = min(tables, key=lambda path: ECHO.findall(path.name) != own_echo, default=None)
    mask = image.name.replace(PREPROCESSED, "_desc-brain_mask")
    masks = (image.with_name(name) for name in (mask, ECHO.sub("", mask)) if mask != image.name)
    return BoldRun(name, image, table, next(filter(Path.is_file, masks), None))
