"""`python -m benchmarks.commands`: each command's time and memory, on small and large inputs."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import nibabel
import numpy as np

from asdcli._util import layout
from asdcli.errors import reported
from benchmarks import projects

SUBJECTS = (60, 1000)
IMAGES = ((3, 200), (2, 500))  # a voxel's edge in mm, and the number of volumes
FIELD_MM = np.array([182, 218, 182])
PROJECT = {"models": ["multiview"], "split.lockbox.share": 0.2, "data.simulated.sites": 2}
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
    with projects.temporary({}) as folder:
        yield run("asdcli --help", "", folder)
        yield run("asdcli init another", "", folder)
        for voxel_mm, volumes in IMAGES:
            write_images(folder, voxel_mm, volumes)
            yield run(EXTRACT, f", {volumes} volumes at {voxel_mm} mm", folder)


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
