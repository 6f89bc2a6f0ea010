"""From a run's image to its cleaned series on disk."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import nibabel
import numpy as np
from nilearn.signal import clean

from asdcli._util.files import replacing, write_json
from asdcli._util.parallel import LOCAL, run_tasks
from asdcli.arrays import Array
from asdcli.errors import InputError
from asdcli.inputs.extract import space
from asdcli.inputs.extract.atlases import AtlasImage
from asdcli.inputs.extract.confounds import Nuisance, nuisance
from asdcli.inputs.extract.images import on_grid, one_volume, opened
from asdcli.inputs.extract.means import region_means
from asdcli.inputs.extract.runs import PREPROCESSED, BoldRun, other_task, sidecar
from asdcli.inputs.folders import read_sidecar
from asdcli.inputs.formats.base import is_tr
from asdcli.inputs.formats.text import naming

LEAST_COVERED = 0.25  # of an atlas's regions; with fewer, the image is in another space
WORKER_BYTES = 2**29
SECONDS = {"sec": 1, "msec": 1e-3, "usec": 1e-6}
OUR_KEYS = {"NumberOfVolumesKept", "ConfoundsRemoved", "Source"}  # mark a sidecar as asdcli's
DIGEST = "SeriesSHA256"


@dataclass(frozen=True)
class Job:
    atlases: Sequence[AtlasImage]
    output: Path
    censor: float | None  # mm of framewise displacement
    tr: float | None
    task: str | None


def extract_all(runs: Sequence[BoldRun], job: Job, workers: int | None) -> dict[BoldRun, str]:
    """Write every run's series, and return the faults of those that failed."""
    attempt = partial(_attempt, job, any(run.confounds for run in runs))
    compute = LOCAL.model_copy(update={"workers": workers})
    faults = run_tasks(attempt, runs, "Extracting", compute, task_bytes=WORKER_BYTES)
    return {run: fault for run, fault in zip(runs, faults, strict=True) if fault}


def _attempt(job: Job, others_have_confounds: bool, run: BoldRun) -> str | None:
    try:
        with naming(run.image):
            space.check_name(run.image)
            if task := other_task(run.image, job.task):
                raise InputError(
                    f"its task is {task}, not {job.task or 'rest'}; --task {task} extracts it"
                )
            if others_have_confounds and not run.confounds and PREPROCESSED in run.image.name:
                raise InputError("its confounds table is missing, and the other runs have theirs")
            _extract(job, run)
    except InputError as error:
        return str(error)
    return None


def _extract(job: Job, run: BoldRun) -> None:
    targets = [job.output / f"{run.name}_atlas-{a.name}_timeseries.tsv" for a in job.atlases]
    for target in targets:
        _check_is_ours(target)
    image = opened(run.image, 4)
    noise = nuisance(run.confounds, image.shape[3], job.censor)
    about = {
        "RepetitionTime": _repetition_time(run.image, image, job.tr),
        "MeanFramewiseDisplacement": noise.motion,
        "NumberOfVolumes": image.shape[3],
        "NumberOfVolumesKept": len(noise.kept),
        "ConfoundsRemoved": noise.description,
        "Source": run.image.name,
    }
    for atlas, means, target in zip(job.atlases, _means(job, run, image), targets, strict=True):
        content = _as_tsv(_cleaned(means, noise), atlas.header)
        target.unlink(missing_ok=True)  # so that an interruption leaves none under a new digest
        write_json(target.with_suffix(".json"), about | {DIGEST: _digest(content)})
        with replacing(target) as partial_file:
            partial_file.write_bytes(content)


def _means(job: Job, run: BoldRun, image: nibabel.Nifti1Image) -> list[Array]:
    labels = [on_grid(atlas.image, image) for atlas in job.atlases]
    volume, inside = one_volume(run.image, image), np.ones(image.shape[:3], bool)
    if run.mask:
        with naming(run.mask):
            mask = opened(run.mask, 3)
            is_brain = (one_volume(run.mask, mask) > 0).astype(np.uint8)
        inside = on_grid(nibabel.Nifti1Image(is_brain, mask.affine), image) > 0
    masked = [(own * inside, atlas.labels) for own, atlas in zip(labels, job.atlases, strict=True)]
    means = region_means(run.image, image, masked)
    for atlas, own in zip(job.atlases, means, strict=True):
        if (present := np.isfinite(own[0]).sum()) < LEAST_COVERED * len(atlas.labels):
            raise InputError(
                f"it has signal in {present} of {atlas.name}'s {len(atlas.labels)} regions; is it "
                "in MNI space?"
            )
    largest = int(np.argmax([np.count_nonzero(own) for own in labels]))
    space.check_place(
        run.image, image, volume * inside, job.atlases[largest].image, labels[largest]
    )
    return means


def _cleaned(means: Array, noise: Nuisance) -> Array:
    """Censored volumes stay, as NaN, so that filters see the true time axis."""
    usable = np.ix_(noise.kept, np.isfinite(means[0]))
    cleaned = np.full(means.shape, np.nan)
    cleaned[usable] = clean(
        means[usable] - means[usable].mean(axis=0),
        confounds=noise.regressors[noise.kept],
        detrend=False,
        standardize=None,
        filter=False,
    )
    return cleaned


def _as_tsv(series: Array, labels: list[int]) -> bytes:
    table = io.BytesIO()
    np.savetxt(table, series, "%.7g", "\t", header="\t".join(map(str, labels)), comments="")
    return table.getvalue().replace(b"nan", b"n/a")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _check_is_ours(series: Path) -> None:
    """Only an earlier extraction's files may be replaced, and only if nobody has edited them."""
    about = series.with_suffix(".json")
    stated = read_sidecar(about)
    is_ours = stated.keys() >= OUR_KEYS
    if is_ours and DIGEST in stated and series.is_file():
        is_ours = stated[DIGEST] == _digest(series.read_bytes())
    for path in (series, about):
        if path.exists() and not is_ours:
            raise InputError(
                f"{path} is not as asdcli wrote it, and is left alone; move it, or choose another "
                "--output"
            )


def _repetition_time(path: Path, image: nibabel.Nifti1Image, given: float | None) -> float | None:
    stated = sidecar(path).get("RepetitionTime")
    if isinstance(stated, int | float) and is_tr(stated):
        if given is not None and not np.isclose(given, stated, rtol=0.005):
            raise InputError(
                f"its sidecar gives a repetition time of {stated:g} s, and --tr gives {given:g}; "
                "leave --tr out, or mend the sidecar"
            )
        return stated
    # Many tools leave a step of 1 with no unit, which says nothing.
    unit = SECONDS.get(image.header.get_xyzt_units()[1], 0)
    seconds = round(float(image.header.get_zooms()[3]) * unit, 6)
    return given or (seconds if is_tr(seconds) else None)
