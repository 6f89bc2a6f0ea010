"""How a command reads files: as the surrounding project does, then as its options say."""

import os
from dataclasses import replace
from pathlib import Path

from asdcli import params
from asdcli._util import layout
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import split_order
from asdcli.atlases.spellings import catalogue_name, listed_as
from asdcli.errors import InputError
from asdcli.inputs.region_tables import named_atlas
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
    changes: dict[str, object] = {k: v for k, v in choices.items() if v is not None}
    if atlas is not None:
        name, _, image = (part.strip() for part in atlas.partition("="))
        changes["atlases"] = {name: image or data.atlases.get(name)}
    return params.checked(Data, data.model_dump() | changes, "data")


def atlases_to_read(trained: dict[str, Atlas], data: Data, only_one: bool) -> dict[str, Atlas]:
    """By a model's names for them: all of its atlases, or the one that `data.atlases` names."""
    if not only_one or not trained:
        return trained
    ((name, image),) = data.atlases.items()
    same = [own for own in trained if (listed_as(own) or own) == (listed_as(name) or name)]
    if not same:
        raise InputError(
            f"wrong atlas: the model was trained on {' and '.join(trained)}, not {name}. Extract "
            f"the series in its atlas, or train a model on {name}"
        )
    atlas = trained[same[0]]
    if image and (given := named_atlas(name, image)) and given.size != atlas.size:
        raise InputError(
            f"wrong atlas: {image} has {given.size} regions, and the model's {atlas.name} has "
            f"{atlas.size}"
        )
    spelled = catalogue_name(name) or name
    states_order = split_order(spelled)[1] is not None  # of Schaefer's unlabelled columns
    return {atlas.name: replace(atlas, name=spelled) if states_order else atlas}
