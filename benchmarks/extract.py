"""Extracting three atlases' series from a gzipped image, against nilearn's masker."""

import tempfile
from pathlib import Path

import nibabel
import numpy as np
from nilearn.datasets import load_mni152_brain_mask
from nilearn.maskers import NiftiLabelsMasker
from nilearn.signal import clean

from asdcli.arrays import Array
from asdcli.inputs.extract.atlases import load_atlas
from asdcli.inputs.extract.runs import find_runs
from asdcli.inputs.extract.signals import Job, extract_all
from benchmarks.timing import Comparison, once
from benchmarks.workload import Workload

VOLUMES = 500
REGIONS = (111, 116, 200)
TOLERANCE = 1e-2  # the series' own spread is about 0.3


def compare(_: Workload) -> Comparison:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _simulate(folder)
        ours, ours_s = once(lambda: _ours(folder))
        peer, peer_s = once(lambda: _peer(folder))
    difference = np.abs(ours - peer).max()
    return Comparison(
        ours_s,
        peer_s,
        difference < TOLERANCE,
        f"the largest difference in a value is {difference:.1e}",
        f"From a simulated, gzipped run of {VOLUMES} volumes at 2 mm to detrended series; in full.",
    )


def _simulate(folder: Path) -> None:
    template = load_mni152_brain_mask().slicer[::2, ::2, ::2]
    brain = template.get_fdata() > 0
    for count in REGIONS:
        labels = np.zeros(brain.shape, np.int16)
        labels[brain] = 1 + np.arange(brain.sum()) * count // brain.sum()
        nibabel.Nifti1Image(labels, template.affine).to_filename(folder / f"{count}.nii")
    voxels = np.zeros((*brain.shape, VOLUMES), np.float32, order="F")
    noise = np.random.default_rng(0).standard_normal((brain.sum(), VOLUMES), np.float32)
    voxels[brain] = 1000 + 10 * noise
    nibabel.Nifti1Image(voxels, template.affine).to_filename(folder / "s.nii.gz")


def _ours(folder: Path) -> Array:
    atlases = [load_atlas(f"own{count}={folder / f'{count}.nii'}") for count in REGIONS]
    runs = find_runs([folder / "s.nii.gz"], None, None)[0]
    extract_all(runs, Job(atlases, folder, None, None, None), workers=1)
    return np.hstack([np.loadtxt(path, skiprows=1) for path in sorted(folder.glob("*.tsv"))])


def _peer(folder: Path) -> Array:
    image = nibabel.load(folder / "s.nii.gz")
    image = nibabel.Nifti1Image(image.get_fdata(dtype=np.float32), image.affine)
    maskers = (NiftiLabelsMasker(folder / f"{n}.nii", standardize=None) for n in REGIONS)
    means = np.hstack([masker.fit_transform(image) for masker in maskers]).astype(float)
    trends = np.vander(np.linspace(-1, 1, VOLUMES), 3)[:, :2]
    return clean(means - means.mean(axis=0), confounds=trends, detrend=False, standardize=None)
