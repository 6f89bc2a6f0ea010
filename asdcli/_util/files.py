"""Writing files so that an interrupted run leaves none half-written."""

import io
import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from asdcli.arrays import State

if TYPE_CHECKING:
    import pandas as pd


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
    np.savez(archive, **state)
    with replacing(target) as partial:
        partial.write_bytes(archive.getbuffer())


def read_state(source: Path) -> State:
    with np.load(source, allow_pickle=False) as archive:
        return dict(archive)


def write_csv(target: Path, table: "pd.DataFrame") -> None:
    """Write a table that a later stage reads back, with its text exactly as it is."""
    with replacing(target) as partial:
        table.to_csv(partial, index=False, lineterminator="\n")


def write_spreadsheet(target: Path, table: "pd.DataFrame") -> None:
    """Write a CSV for people: text that a spreadsheet would run as a formula stays text."""
    quoted = {
        name: table[name].map(_as_text) for name in table.select_dtypes(exclude="number").columns
    }
    write_csv(target, table.assign(**quoted).rename(columns=_as_text))


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell


def keep_only(folder: Path, wanted: set[Path]) -> None:
    """Clear a persistent output of what earlier settings or interrupted runs left in it."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in set(folder.iterdir()) - wanted:
        path.unlink()
