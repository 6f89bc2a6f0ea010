"""How a command reads files: as the surrounding project does, then as its options say."""

import os
from pathlib import Path

from asdcli import params
from asdcli._util import layout
from asdcli.errors import InputError
from asdcli.inputs.selection import picks
from asdcli.params import Data

READING = (
    "atlases",
    "measures",
    "task",
    "session",
    "run",
    "variant",
    "classes",
    "columns",
    "covariates",
    "coding",
)


class NotYaml(InputError):
    """params.yaml can't be read at all."""


def project_root(start: Path = Path()) -> Path | None:
    """The relative path of the asdcli project that a folder is in, if any."""
    for folder in (start.resolve(), *start.resolve().parents):
        pipeline = folder / "dvc.yaml"
        if os.access(pipeline, os.R_OK) and b"asdcli.stages" in pipeline.read_bytes():
            return Path(os.path.relpath(folder))
    return None


def project_data(root: Path | None) -> Data:
    """The settings that say how to read files. A fault elsewhere in params.yaml doesn't matter."""
    if root is None or not (root / layout.PARAMS).exists():
        return Data()
    try:
        everything = params.read_yaml(root / layout.PARAMS)
    except InputError as error:
        raise NotYaml(str(error)) from None
    given = everything.get("data") if isinstance(everything, dict) else None
    reading = {k: v for k, v in given.items() if k in READING} if isinstance(given, dict) else {}
    return params.checked(Data, reading, "data")


def with_options(data: Data, atlas: str | None = None, **choices: str | None) -> Data:
    """`atlas` is NAME or NAME=IMAGE, and `choices` are a task, session, run or variant."""
    changes = picks(atlas, **choices)
    if atlas is not None:  # a name alone keeps the project's image of it
        changes["atlases"] = {
            n: own or data.atlases.get(n) for n, own in changes["atlases"].items()
        }
    return data.model_copy(update=changes)
