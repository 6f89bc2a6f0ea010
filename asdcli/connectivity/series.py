"""Steps on a scan's series, before connectivity. None is fitted. A `View` names those it takes."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.spellings import listing_of
from asdcli.cohort.scans import Scan
from asdcli.connectivity.mapping import between

BAND_HZ = (0.01, 0.1)
USUAL_TR = 2.0  # seconds, to imitate a filter on a scan that has no repetition time
VIA = "via_"  # with an atlas's name, a step
FAINT = 1e-25  # a sum of squares below this may have vanished in single precision
STAND_IN_LENGTH = 200  # time points, at least, of the series that stands in for a matrix


@dataclass(frozen=True, eq=False)
class Context:
    """What a step may know beside the scan."""

    tr: float = np.nan
    atlas: Atlas | None = None
    other: tuple[Scan, Atlas] | None = None  # the same scan in another atlas


def standardize(series: Array) -> Array:
    centred = series - series.mean(axis=0)
    squares = np.einsum("ij,ij->j", centred, centred)
    if squares.min(initial=1) < FAINT:
        squares = np.square(centred, dtype=np.float64).sum(axis=0)
    centred /= np.where(squares > 0, np.sqrt(squares / len(centred)), 1).astype(centred.dtype)
    return centred


def regress_out(series: Array, signal: Array) -> Array:
    power = signal @ signal
    return series - np.outer(signal, signal @ series / power) if power > 0 else series


def band_pass(series: Array, tr: float) -> Array:
    """The Preprocessed Connectomes Project's ideal filter, padded to a power of two."""
    from scipy import fft  # three times as quick as NumPy's, on many columns

    padded = 1 << (len(series) - 1).bit_length()
    spectrum = fft.rfft(series - series.mean(axis=0), padded, axis=0)
    hertz = fft.rfftfreq(padded, tr)
    spectrum[(hertz < BAND_HZ[0]) | (hertz > BAND_HZ[1])] = 0
    return fft.irfft(spectrum, padded, axis=0)[: len(series)]


def butterworth(series: Array, tr: float) -> Array:
    from scipy.signal import sosfiltfilt

    return np.asarray(sosfiltfilt(_butterworth(tr), series, axis=0))


@cache
def _butterworth(tr: float) -> Array:
    from scipy.signal import butter

    return np.asarray(butter(2, (0.009, 0.08), "bandpass", fs=1 / tr, output="sos"))


def _filtered(function: Callable[[Array, float], Array], scan: Scan, tr: float) -> Scan:
    return scan.filtered(function, USUAL_TR if np.isnan(tr) else tr)


def _regressed(scan: Scan, signal: Array) -> Scan:
    pairs = zip(np.split(scan.values, scan.ends), np.split(signal, scan.ends), strict=True)
    runs = [regress_out(run, own - own.mean()) for run, own in pairs]
    return replace(scan, values=np.concatenate(runs))


def _voxel_mean(scan: Scan, atlas: Atlas | None) -> Array:
    """The global signal. Regions of unknown size count equally."""
    voxels = np.ones(scan.values.shape[1]) if atlas is None else atlas.regions["voxels"].to_numpy()
    return scan.values @ np.where(np.isnan(voxels).any(), 1, voxels)


def _other_atlas_mean(scan: Scan, context: Context) -> Array:
    """Its own where the other atlas's file has other volumes."""
    if context.other and context.other[0].time_points == scan.time_points:
        return _voxel_mean(*context.other)
    return _voxel_mean(scan, context.atlas)


def _difference(series: Array, tr: float) -> Array:
    """Stresses the fastest fluctuations, which are the most like those that a filter takes."""
    return np.diff(series, axis=0, prepend=series[:1])


def _with_global_noise(scan: Scan) -> Scan:
    """One signal added to every region, as strong as the region's own."""
    noise = _generator(scan).standard_normal((len(scan.values), 1))
    pairs = zip(np.split(scan.values, scan.ends), np.split(noise, scan.ends), strict=True)
    return replace(scan, values=np.concatenate([run + own * run.std(axis=0) for run, own in pairs]))


def _via(step: str, scan: Scan, context: Context) -> Scan:
    """As if it had come in another atlas, and been mapped back."""
    assert context.atlas is not None
    own, other = listing_of(context.atlas), step.removeprefix(VIA)
    assert own is not None
    return between(other, own)(between(own, other)(scan))


def _from_other_atlas(scan: Scan, context: Context) -> Scan:
    """The subject's real scan in another atlas, mapped to this one."""
    assert context.atlas is not None and context.other is not None
    other, atlas = context.other
    return between(str(listing_of(atlas)), str(listing_of(context.atlas)))(other)


def _generator(scan: Scan) -> np.random.Generator:
    """Seeded by the scan's signs, so that it owes nothing to the cohort's order or to rounding."""
    return np.random.default_rng(zlib.crc32(np.packbits(scan.values > 0).tobytes()))


STEPS: Mapping[str, Callable[[Scan, Context], Scan]] = {
    "ideal_filter": lambda scan, c: _filtered(band_pass, scan, c.tr),
    "butterworth_filter": lambda scan, c: _filtered(butterworth, scan, c.tr),
    "gsr_voxels": lambda scan, c: _regressed(scan, _voxel_mean(scan, c.atlas)),
    "gsr_regions": lambda scan, c: _regressed(scan, scan.values.mean(axis=1)),
    "gsr_other_atlas": lambda scan, c: _regressed(scan, _other_atlas_mean(scan, c)),
    "gsr_median": lambda scan, c: _regressed(scan, np.median(scan.values, axis=1)),
    "from_other_atlas": _from_other_atlas,
    # What a filter or a regression took can't be had back, but these two imitate having it.
    "difference": lambda scan, c: scan.filtered(_difference, c.tr),
    "add_global": lambda scan, c: _with_global_noise(scan),
}


def after(steps: tuple[str, ...], scan: Scan, context: Context) -> Scan:
    """The scan after these steps. For a matrix, they work on a series that has just that matrix."""
    if steps and scan.is_matrix:
        spectrum, vectors = np.linalg.eigh(scan.values.astype(np.float64))
        root = (vectors * np.sqrt(spectrum.clip(0))) @ vectors.T * ~scan.empty
        noise = _generator(scan).standard_normal((max(STAND_IN_LENGTH, len(root) + 1), len(root)))
        scan = Scan(np.linalg.qr(noise - noise.mean(axis=0))[0] @ root)
    for name in steps:
        scan = _via(name, scan, context) if name.startswith(VIA) else STEPS[name](scan, context)
    return scan
