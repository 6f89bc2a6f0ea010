"""`python -m benchmarks.commands`: each command's time and memory, on small and large inputs."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd

from asdcli._util import layout
from asdcli.errors import reported
from asdcli.inputs.sources.example import write_study
from benchmarks import projects

SUBJECTS = (60, 1000)
IMAGES = ((3, 200), (2, 500))  # a voxel's edge in mm, and the number of volumes
FIELD_MM = np.array([182, 218, 182])
PROJECT = {"models": ["multiview"], "split.lockbox.share": 0.2, "data.simulated.sites": 2}
LABS, LAB_RECIPES, MEASURES = (80, 800), ("multimodal", "portable", "transfer"), 300
LAB = {
    "data.source": "folder",
    "data.path": "lab",
    "data.atlases": {"4s156": None},
    "data.measures": {"anatomy": "anatomy.csv"},
}
REGIONS = 200
EXTRACT = "asdcli extract bold.nii.gz --atlas slabs=atlas.nii.gz"


def main() -> None:
    print(projects.HEADING)
    for cost in costs():
        print(cost.markdown(), flush=True)


def costs() -> Iterator[projects.Cost]:
    cohort, model = layout.INGEST / "simulated", layout.MODELS / "multiview"
    for subjects in SUBJECTS:
        with projects.temporary(PROJECT | {"data.simulated.subjects": subjects}) as folder:
            run("dvc repro", "", folder)
            for command in (
                f"asdcli check {cohort}",
                f"asdcli predict {cohort} --model {model} -o scores.csv",
                f"asdcli predict {cohort} --model {model} -o scores.csv --explain",
                f"asdcli evaluate {cohort} --model {model}",
                "asdcli lockbox",
                "dvc repro",
            ):
                yield run(command, f", {subjects:,} subjects", folder)
    for people in LABS:
        yield from lab_costs(people)
    with projects.temporary({}) as folder:
        yield run("asdcli --help", "", folder)
        yield run("asdcli init another", "", folder)
        for voxel_mm, volumes in IMAGES:
            write_images(folder, voxel_mm, volumes)
            yield run(EXTRACT, f", {volumes} volumes at {voxel_mm} mm", folder)


def lab_costs(people: int) -> Iterator[projects.Cost]:
    """On XCP-D's layout, in an atlas that the shipped model has to map, with a table of anatomy."""
    size = f", {people:,} people from XCP-D"
    for recipe in LAB_RECIPES:
        with projects.temporary(LAB | {"models": [recipe], "predict.recipe": recipe}) as folder:
            write_lab(folder / "lab", people)
            yield run("dvc repro", f" with `{recipe}`{size}", folder)
            if recipe == LAB_RECIPES[-1]:
                for command in (
                    "asdcli check lab",
                    "asdcli predict lab --model shipped -o scores.csv",
                    "asdcli predict lab/sub-sim0001 --model shipped --report page",
                    "asdcli evaluate lab --model shipped --report validation",
                ):
                    yield run(command, size, folder)


def write_lab(folder: Path, people: int) -> None:
    write_study(folder, people, seed=0)
    ids = pd.read_csv(folder / "participants.tsv", sep="\t")["participant_id"]
    values = np.random.default_rng(0).normal(2.5, 0.2, (people, MEASURES)).round(3)
    pd.DataFrame(values, ids).add_prefix("thickness_").to_csv(folder / "anatomy.csv")


def write_images(folder: Path, voxel_mm: int, volumes: int) -> None:
    """An ellipsoid of noise, and an atlas that cuts it into slabs."""
    shape, affine = FIELD_MM // voxel_mm, np.diag([voxel_mm] * 3 + [1.0])
    axes = np.meshgrid(*(np.linspace(-1.3, 1.3, size) for size in shape), indexing="ij")
    inside = np.square(axes).sum(axis=0) < 1
    labels, bold = np.zeros(shape, np.int16), np.zeros((*shape, volumes), np.float32)
    labels[inside] = 1 + np.arange(inside.sum()) * REGIONS // inside.sum()
    bold[inside] = np.random.default_rng(0).normal(1000, 10, (inside.sum(), volumes))
    nibabel.Nifti1Image(labels, affine).to_filename(folder / "atlas.nii.gz")
    nibabel.Nifti1Image(bold, affine).to_filename(folder / "bold.nii.gz")


def run(command: str, size: str, folder: Path) -> projects.Cost:
    return projects.measured(f"`{command}`{size}", shlex.split(command), folder)


if __name__ == "__main__":
    with reported():
        main()
