"""What is regressed out of a run, and which of its volumes are kept."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from asdcli.arrays import Array
from asdcli.errors import InputError
from asdcli.inputs.formats.grid import read_grid
from asdcli.inputs.formats.text import naming

MOTION = ("trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z")
TISSUE = ("white_matter", "csf")
DISPLACEMENT = "framewise_displacement"
SPARE_VOLUMES = 10  # beyond one per regressor


@dataclass(frozen=True, eq=False)
class Nuisance:
    regressors: Array  # volumes by regressors
    description: str
    kept: Array  # volume numbers
    motion: float | None  # mean framewise displacement, before censoring


def nuisance(path: Path | None, volumes: int, censor: float | None) -> Nuisance:
    time = np.linspace(-1, 1, volumes)
    regressors, description = [time, time**2], "linear and quadratic trends"
    columns = _read(path, volumes) if path else {}
    is_fmripreps = path is not None and _is_fmripreps(path, set(columns))
    displacement = columns.pop(DISPLACEMENT, None)
    is_kept = np.ones(volumes, bool)
    for name in [name for name in columns if name.startswith("non_steady_state")]:
        is_kept &= columns.pop(name) == 0
    if is_fmripreps:
        for name in MOTION:
            change = np.diff(columns[name], prepend=columns[name][0])
            regressors += [columns[name], change, columns[name] ** 2, change**2]
        tissue = [name for name in TISSUE if name in columns]
        regressors += [columns[name] for name in tissue]
        description = ", ".join([description, "24 motion terms", *tissue])
    elif columns:
        regressors += columns.values()
        description += f", {len(columns)} given confounds"
    design = np.column_stack(regressors)
    design[0] = np.where(np.isnan(design[0]), design[1], design[0])  # derivatives start with n/a
    if not np.isfinite(design).all():
        raise InputError(f"{path} has missing or infinite values in a confound that is used")
    if censor is not None:
        if displacement is None:
            raise InputError(f"--censor needs a confounds table with a {DISPLACEMENT} column")
        is_kept &= ~(displacement > censor)
    if is_kept.sum() < design.shape[1] + SPARE_VOLUMES:
        raise InputError(
            f"{is_kept.sum()} of its {volumes} volumes are usable, which is too few for "
            f"{design.shape[1]} regressors"
        )
    known = np.empty(0) if displacement is None else displacement[np.isfinite(displacement)]
    motion = float(np.mean(known)) if len(known) else None
    return Nuisance(design, description, np.flatnonzero(is_kept), motion)


def _is_fmripreps(path: Path, names: set[str]) -> bool:
    """Whether a table is fMRIPrep's whole one, to choose from, or somebody's choice already."""
    if not names >= set(MOTION):
        return False
    has_usual = names >= {*TISSUE, "global_signal", DISPLACEMENT}
    if "desc-confounds" not in path.name:
        return has_usual and names >= {"dvars", "std_dvars"}
    others = names - {*MOTION, *TISSUE, DISPLACEMENT}
    return has_usual or all(name.startswith("non_steady_state") for name in others)


def _read(path: Path, volumes: int) -> dict[str, Array]:
    with naming(path):
        grid = read_grid(path)
        if len(grid.values) != volumes:
            raise InputError(f"it has {len(grid.values)} rows, and the image has {volumes} volumes")
    names = grid.columns or map(str, range(grid.values.shape[1]))
    return dict(zip(names, grid.values.T, strict=True))
