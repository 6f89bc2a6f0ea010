"""Reading a bundle. It is checked as it is read, and none of it is ever run."""

import io
import json
import re
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from asdcli._util import layout, methods
from asdcli.arrays import Array, State
from asdcli.atlases.atlas import Atlas
from asdcli.bundle.contents import ARRAYS, FORMAT, MANIFEST, NOTE, VERSION, Bundle, TrainingData
from asdcli.bundle.reference import Reference
from asdcli.bundle.save import NAME_LENGTH, checksum, content_hash
from asdcli.connectivity.views import View
from asdcli.errors import InputError
from asdcli.model import recipes
from asdcli.model.chain import Chain
from asdcli.model.fitted import Model
from asdcli.model.score import Score
from asdcli.steps.base import Step

SHIPPED = layout.RESOURCES / "model"
SHIPPED_NAME = "shipped"


class _Arrays(Protocol):
    def __call__(self, name: str) -> Array: ...


def load(folder: Path) -> Bundle:
    content = read_manifest(folder)
    try:
        return _bundle(content, cache(partial(_array, folder / ARRAYS)))
    except InputError as error:  # intact, yet it has a method or a setting that we don't know
        raise InputError(f"{folder} needs a newer asdcli: {error}") from None
    except (ValueError, TypeError, LookupError, AttributeError, OSError, EOFError) as error:
        raise _damaged(folder, str(error)) from None


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise InputError(_absent(folder))
    try:
        content = json.loads((folder / MANIFEST).read_bytes())
    except (ValueError, RecursionError) as error:
        raise _damaged(folder, f"{MANIFEST} is not valid JSON ({error})") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{folder} is not an asdcli model: another program wrote its {MANIFEST}")
    version = content.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{folder} needs a newer asdcli: it has bundle format {version}, and this release "
            f"reads up to format {VERSION}"
        )
    if content.pop("checksum", None) != checksum(content):
        raise _damaged(folder, f"{MANIFEST} doesn't match its checksum")
    return content


def _absent(folder: Path) -> str:
    if not folder.is_dir():
        return f"{folder} is not a folder; a model is a folder such as models/latest/multiview"
    if (folder / NOTE).is_file() and not (folder / ARRAYS).exists():
        return f"{folder} holds no model, as when it is trained with train.final_fit=false"
    inside = sorted(str(path.parent) for path in folder.glob(f"*/{MANIFEST}"))
    hint = f"; choose one of {', '.join(inside)}" if inside else ""
    return f"{folder} is not an asdcli model: it has no {MANIFEST}{hint}"


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"the model in {folder} is damaged: {cause}. Copy, pull or train it again")


def _array(folder: Path, name: str) -> Array:
    if not re.fullmatch(f"[0-9a-f]{{{NAME_LENGTH}}}", name):
        raise ValueError("an array's name is no checksum")
    if not (path := folder / f"{name}.npy").is_file():
        raise ValueError(f"{ARRAYS}/{path.name} is missing")
    if content_hash(content := path.read_bytes()) != name:
        raise ValueError(f"{ARRAYS}/{path.name} doesn't match its checksum")
    return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)


def _bundle(content: dict[str, Any], array: _Arrays) -> Bundle:
    atlases = {name: Atlas.of(name, pd.DataFrame(v)) for name, v in content["atlases"].items()}
    references = {
        name: Reference(**given | {"view": View(**given["view"]), "mean": array(given["mean"])})
        for name, given in content["references"].items()
    }
    measures = content.get("measures", {})  # format 1 has none
    sizes = {name: a.size for name, a in atlases.items()} | {n: len(m) for n, m in measures.items()}
    return Bundle(
        content["name"],
        TrainingData.model_validate(content["data"]),
        content["parameters"],
        content["libraries"],
        atlases,
        references,
        tuple(_model(given, sizes, array) for given in content["fits"]),
        _bundle(content["start"], array) if content.get("start") else None,
        measures,
    )


def _model(given: dict[str, Any], sizes: dict[str, int], array: _Arrays) -> Model:
    def state(names: dict[str, str]) -> State:
        return {key: array(name) for key, name in names.items()}

    def chain(view: View, steps: list[dict[str, Any]]) -> Chain:
        created = (methods.create(Step, s["name"], s["settings"], "steps") for s in steps)
        states = (state(step["state"]) for step in steps)
        return Chain(view, sizes[view.atlas], tuple(created), tuple(states))

    chains = tuple(chain(View(**part["view"]), part["steps"]) for part in given["chains"])
    recipe = recipes.parse(given["recipe"], "recipe")
    slope, intercept = map(float, given["calibration"])
    return Model(
        recipe,
        chains,
        state(given["encoding"]),
        state(given["classifier"]),
        (slope, intercept),
        scores=tuple(map(Score.model_validate, given["scores"])),
        needs_age=given["needs_age"],
        prevalence=given.get("prevalence"),
    )
