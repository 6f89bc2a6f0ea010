"""Averaging each region's voxels with nilearn's masker, cleaning the result, and saving it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
from nilearn.image import resample_to_img
from nilearn.maskers import NiftiLabelsMasker
from nilearn.signal import clean

from asdcli._util.files import replacing, write_json
from asdcli._util.parallel import LOCAL, run_tasks
from asdcli.arrays import Array
from asdcli.cohort.schema import RANGES
from asdcli.errors import InputError
from asdcli.inputs.extract.confounds import nuisance
from asdcli.inputs.extract.images import AtlasImage, bytes_needed, load_image
from asdcli.inputs.extract.runs import Run, check_space, stem
from asdcli.inputs.folders import read_sidecar
from asdcli.inputs.formats.text import naming

LEAST_COVERED = 0.25  # of an atlas's regions; with fewer, the image is in another space
COPIES_IN_MEMORY = 4
SECONDS = {"sec": 1, "msec": 1e-3, "usec": 1e-6}


@dataclass(frozen=True)
class Job:
    atlases: Sequence[AtlasImage]
    output: Path
    censor: float | None  # mm of framewise displacement
    tr: float | None


def extract_all(runs: Sequence[Run], job: Job, workers: int | None) -> list[str]:
    """Write every run's series, and return the faults of those that failed."""
    largest = max(bytes_needed(run.image) for run in runs)
    compute = LOCAL.model_copy(update={"workers": workers})
    faults = run_tasks(
        partial(_attempt, job), runs, "Extracting", compute, task_bytes=COPIES_IN_MEMORY * largest
    )
    return list(filter(None, faults))


def _attempt(job: Job, run: Run) -> str | None:
    try:
        with naming(run.image):
            _extract(job, run)
    except InputError as error:
        return str(error)
    return None


def _extract(job: Job, run: Run) -> None:
    check_space(run.image)
    image = load_image(run.image, 4)
    noise = nuisance(run.confounds, image.shape[3], job.censor)
    inside = np.ptp(np.asanyarray(image.dataobj), axis=3) > 0
    if run.mask:
        with naming(run.mask):
            inside &= _on_grid(load_image(run.mask, 3), image) > 0
    about = {
        "RepetitionTime": job.tr or _repetition_time(run.image, image),
        "MeanFramewiseDisplacement": noise.motion,
        "NumberOfVolumes": image.shape[3],
        "NumberOfVolumesKept": len(noise.kept),
        "ConfoundsRemoved": noise.description,
        "Source": run.image.name,
    }
    means = [_region_means(image, inside, atlas) for atlas in job.atlases]
    for atlas, series in zip(job.atlases, means, strict=True):
        kept = series.to_numpy(float)[noise.kept]
        cleaned = clean(
            kept - kept.mean(axis=0),
            confounds=noise.regressors[noise.kept],
            detrend=False,
            standardize=None,
            filter=False,
        )
        table = pd.DataFrame(cleaned, columns=series.columns).reindex(columns=atlas.labels)
        target = job.output / f"{run.name}_atlas-{atlas.name}_timeseries.tsv"
        write_json(target.with_suffix(".json"), about)
        with replacing(target) as partial_file:
            table.to_csv(partial_file, sep="\t", index=False, na_rep="n/a", float_format="%.7g")


def _on_grid(labels: nibabel.Nifti1Image, image: nibabel.Nifti1Image) -> Array:
    try:
        resampled = resample_to_img(
            labels, image, interpolation="nearest", force_resample=True, copy_header=True
        )
    except ValueError:  # nilearn's BoundingBoxError, where the two don't overlap
        return np.zeros(image.shape[:3], np.int32)
    return np.asanyarray(resampled.dataobj).astype(np.int32)


def _region_means(image: nibabel.Nifti1Image, inside: Array, atlas: AtlasImage) -> pd.DataFrame:
    """A column for each label that has a voxel with signal."""
    labels = _on_grid(atlas.image, image) * inside
    present = np.setdiff1d(labels, [0])
    if len(present) < LEAST_COVERED * len(atlas.labels):
        raise InputError(
            f"it has signal in {len(present)} of {atlas.name}'s {len(atlas.labels)} regions; is it "
            "in MNI space?"
        )
    masker = NiftiLabelsMasker(
        nibabel.Nifti1Image(labels, image.affine),
        resampling_target=None,
        reports=False,
        standardize=None,
    )
    return pd.DataFrame(masker.fit_transform(image), columns=present)


def _repetition_time(path: Path, image: nibabel.Nifti1Image) -> float | None:
    seconds = read_sidecar(path.with_name(f"{stem(path)}.json")).get("RepetitionTime")
    if not isinstance(seconds, int | float):
        # Many tools leave a step of 1 with no unit, which says nothing.
        unit = SECONDS.get(image.header.get_xyzt_units()[1], 0)
        seconds = round(float(image.header.get_zooms()[3]) * unit, 6)
    low, high, _ = RANGES["tr"]
    return seconds if low <= seconds <= high else None
