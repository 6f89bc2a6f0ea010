"""Saving a page's figures, a figure per core, and only those that have changed."""

import shutil
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from pickle import PicklingError
from typing import Any

import joblib
from matplotlib.figure import Figure as Canvas

from asdcli._util import fingerprint
from asdcli._util.files import keep_only, replacing
from asdcli._util.forking import can_fork
from asdcli._util.parallel import run_tasks
from asdcli.params import Compute
from asdcli.report import style


def save_figures(
    drawings: dict[str, Callable[[], Canvas]], folder: Path, stamp: str, kept: Path | None = None
) -> None:
    """Each in every format. In `kept` they are named by all that they are drawn from."""
    stems = {name: _key(draw, stamp) if kept else name for name, draw in drawings.items()}
    home = kept or folder
    waiting = [
        partial(style.save, drawings[name], home, stem, stamp)
        for name, stem in stems.items()
        if not (kept and all(path.exists() for path in _files(kept, stem)))
    ]
    # Only a fork can be handed a figure, and has matplotlib ready.
    compute = Compute(workers=None if can_fork() else 1)
    list(run_tasks(lambda save: save(), waiting, "Drawing figures", compute))
    if kept:
        for name, stem in stems.items():
            for source, target in zip(_files(kept, stem), _files(folder, name), strict=True):
                with replacing(target) as copy:
                    shutil.copyfile(source, copy)
        keep_only(kept, {path for stem in stems.values() for path in _files(kept, stem)})


def _key(draw: Any, stamp: str) -> str:
    """Only a `partial` of a named function shows all that it draws from."""
    try:
        code = fingerprint.code(draw.func.__module__, style.__name__)
        return fingerprint.digest(joblib.hash(draw), stamp, code)
    except AttributeError, TypeError, PicklingError:
        return uuid.uuid4().hex


def _files(folder: Path, stem: str) -> list[Path]:
    return [folder / f"{stem}.{kind}" for kind in style.FORMATS]
