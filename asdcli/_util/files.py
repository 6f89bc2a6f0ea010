"""Writing files so that an interrupted run leaves none half-written."""

import io
import json
import os
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from asdcli.arrays import State
from asdcli.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

CLAIMED = ".asdcli-files"


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `target` only once it is whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".partial-{uuid.uuid4().hex}{target.suffix}")
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_json(target: Path, content: Any) -> None:
    with replacing(target) as partial:
        partial.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def read_json(source: Path) -> Any:
    return json.loads(source.read_bytes())


def write_state(target: Path, state: State) -> None:
    archive = io.BytesIO()  # `savez` straight to a full disk also leaves a traceback at exit
    np.savez(archive, **dict[str, Any](state))
    with replacing(target) as partial:
        partial.write_bytes(archive.getbuffer())


def read_state(source: Path) -> State:
    with np.load(source, allow_pickle=False) as archive:
        return dict(archive)


def write_csv(target: Path, table: pd.DataFrame) -> None:
    """Write a table that a later stage reads back, with its text exactly as it is."""
    with replacing(target) as partial:
        table.to_csv(partial, index=False, lineterminator="\n")


def write_spreadsheet(target: Path, table: pd.DataFrame) -> None:
    """Write a CSV for people: text that a spreadsheet would run as a formula stays text."""
    columns = table.select_dtypes(exclude="number")
    risky = [name for name in columns if any(map(_is_formula, set(table[name].tolist())))]
    quoted = {name: table[name].map(_as_text) for name in risky}
    write_csv(target, table.assign(**quoted).rename(columns=_as_text))


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if _is_formula(cell) else cell


def _is_formula(cell: Any) -> bool:
    return isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))


def keep_only(folder: Path, wanted: set[Path]) -> None:
    """Clear a stage's output of what earlier runs left. `plan` has checked that it is all ours."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in set(folder.iterdir()) - wanted:
        if not path.is_dir():
            path.unlink()


def claim(folder: Path, names: Collection[str]) -> None:
    """Make way for these files in a folder that a user chose, and may keep files of their own in.

    A list in the folder says which files are ours. Those that are no longer wanted are removed,
    and any other file is neither removed nor overwritten.
    """
    record, page = folder / CLAIMED, folder / "report.html"
    if record.exists():
        ours = set(read_json(record))
    else:  # release 0.1.0 kept no list, but its page says who wrote it
        ours = set(names if page.is_file() and b"We ran asdcli 0.1" in page.read_bytes() else ())
    if taken := sorted(name for name in set(names) - ours if os.path.lexists(folder / name)):
        raise InputError(
            f"{folder} already has {', '.join(taken)}, which asdcli has no record of writing: "
            "choose another folder, or move or delete what is in the way"
        )
    for name in ours - set(names):
        if folder.resolve() in (folder / name).resolve().parents:
            (folder / name).unlink(missing_ok=True)
    write_json(record, sorted(names))
