"""Finding the images to extract, each with its confounds and its brain mask."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from asdcli.errors import InputError

IMAGE = re.compile(r"\.nii(\.gz)?$", re.IGNORECASE)
AFTER_THE_RUN = re.compile(r"_(?:space|res|cohort|desc)-.*|_bold$")
SPACE = re.compile(r"_space-([^_]+)")
CLOSEST_SPACE = "MNI152NLin6Asym"  # FSL's template, on which the built-in atlases are drawn
NOT_BOLD = re.compile(r"mask|boldref|anat|mprage|t1w|t2w|dseg|probseg|atlas|mean", re.IGNORECASE)


@dataclass(frozen=True)
class Run:
    name: str  # starts the names of its outputs
    image: Path
    confounds: Path | None
    mask: Path | None


def stem(image: Path) -> str:
    return IMAGE.sub("", image.name)


def find_runs(paths: Sequence[Path], task: str | None, confounds: Path | None) -> list[Run]:
    runs = []
    for path in paths:
        if path.is_dir():
            runs += _runs_in(path, task)
        elif not IMAGE.search(path.name):
            raise InputError(f"{path}: expected a .nii or .nii.gz image, or a folder")
        else:
            runs.append(_run(path, stem(path)))
    if confounds is not None:
        if len(runs) != 1:
            raise InputError(f"--confounds goes with one image, not {len(runs)}")
        runs = [Run(runs[0].name, runs[0].image, confounds, runs[0].mask)]
    for name, count in Counter(run.name for run in runs).items():
        if count > 1:
            raise InputError(f"{count} images would all be saved as {name}; give their folder")
    return runs


def _run(image: Path, name: str) -> Run:
    def beside(*names: str) -> Path | None:
        return next((path for n in names if (path := image.with_name(n)).is_file()), None)

    run = AFTER_THE_RUN.sub("", stem(image))
    tables = (f"{run}_desc-confounds_{kind}.tsv" for kind in ("timeseries", "regressors"))
    mask = image.name.replace("_desc-preproc_bold", "_desc-brain_mask")
    return Run(
        AFTER_THE_RUN.sub("", name),
        image,
        beside(*tables),
        beside(mask) if mask != image.name else None,
    )


def _runs_in(folder: Path, task: str | None) -> list[Run]:
    images = sorted(p for p in folder.rglob("[!.]*") if IMAGE.search(p.name))
    if preprocessed := [image for image in images if stem(image).endswith("_desc-preproc_bold")]:
        return [_run(image, stem(image)) for image in _fmriprep_choice(folder, preprocessed, task)]
    names = {image: (*image.parent.relative_to(folder).parts, stem(image)) for image in images}
    runs = [
        _run(image, parts[-1] if parts[-1].startswith("sub-") else "_".join(parts))
        for image, parts in names.items()
        if not NOT_BOLD.search(parts[-1]) and (task is None or f"task-{task}_" in f"{parts[-1]}_")
    ]
    if not runs:
        raise InputError(f"{folder} holds no functional .nii or .nii.gz images")
    return runs


def _fmriprep_choice(folder: Path, images: list[Path], task: str | None) -> list[Path]:
    """One image per run of the task, in the MNI space that is closest to the atlases'."""
    tasks = {image: "".join(re.findall(r"_task-([^_]+)", image.name)) for image in images}
    wanted = [i for i, own in tasks.items() if (own == task if task else "rest" in own.lower())]
    if not wanted:
        found = ", ".join(sorted(set(tasks.values())))
        raise InputError(f"{folder} has no {task or 'rest'} runs; choose --task from {found}")
    versions = defaultdict(list)
    for image in wanted:
        versions[AFTER_THE_RUN.sub("", stem(image))].append(image)
    return [
        min(own, key=lambda image: (CLOSEST_SPACE not in image.name, "space-MNI" not in image.name))
        for own in versions.values()
    ]


def check_space(image: Path) -> None:
    space = SPACE.search(image.name)
    if space[1].startswith("MNI") if space else "_desc-preproc_bold" not in image.name:
        return
    raise InputError(
        f"it is in {space[1] if space else 'native'} space, and the atlases are in MNI space; run "
        f"fMRIPrep with --output-spaces {CLOSEST_SPACE}"
    )
