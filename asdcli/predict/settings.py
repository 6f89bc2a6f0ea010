"""How a command reads scans and tables: as the surrounding project does, then as its options say."""

import os
from pathlib import Path

from asdcli import params
from asdcli._util import layout
from asdcli.params import Data

READING = (
    "atlases",
    "task",
    "session",
    "run",
    "variant",
    "classes",
    "columns",
    "covariates",
    "coding",
)


def project_root() -> Path | None:
    """The relative path of the asdcli project that the working folder is in, if any."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        pipeline = folder / "dvc.yaml"
        if os.access(pipeline, os.R_OK) and b"asdcli.stages" in pipeline.read_bytes():
            return Path(os.path.relpath(folder))
    return None


def project_data(root: Path | None) -> Data:
    """The settings that say how to read files. A fault elsewhere in params.yaml doesn't matter."""
    if root is None or not (root / layout.PARAMS).exists():
        return Data()
    everything = params.read_yaml(root / layout.PARAMS)
    given = everything.get("data") if isinstance(everything, dict) else None
    reading = {k: v for k, v in given.items() if k in READING} if isinstance(given, dict) else {}
    return params.checked(Data, reading, "data")


def with_options(data: Data, atlas: str | None = None, **choices: str | None) -> Data:
    """`atlas` is NAME or NAME=IMAGE, and `choices` are a task, session, run or variant."""
    changes: dict[str, object] = {k: v for k, v in choices.items() if v is not None}
    if atlas is not None:
        name, _, image = (part.strip() for part in atlas.partition("="))
        changes["atlases"] = {name: os.path.expanduser(image) or data.atlases.get(name)}
    return params.checked(Data, data.model_dump() | changes, "data")
