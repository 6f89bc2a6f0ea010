"""Writing a bundle. The same model always gives the same bytes."""

import hashlib
import io
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from asdcli._util.files import keep_only, replacing, write_json
from asdcli.arrays import Array, State
from asdcli.bundle.contents import ARRAYS, FORMAT, MANIFEST, VERSION, Bundle
from asdcli.model.fitted import Model

NAME_LENGTH = 32


def save(bundle: Bundle, folder: Path) -> None:
    shelf = _Shelf(folder / ARRAYS)
    content = {"format": FORMAT, "version": VERSION} | _content(bundle, shelf)
    write_json(folder / MANIFEST, content | {"checksum": checksum(content)})
    keep_only(shelf.folder, shelf.paths)


def _content(bundle: Bundle, shelf: _Shelf) -> dict[str, Any]:
    return {
        "name": bundle.name,
        "licence": bundle.licence,
        "holds_subjects": bundle.holds_subjects,
        "data": bundle.data.model_dump(mode="json"),
        "parameters": bundle.parameters,
        "libraries": bundle.libraries,
        "fits": [_written(model, shelf) for model in bundle.models],
        "references": {
            name: asdict(reference) | {"mean": shelf.put(reference.mean)}
            for name, reference in bundle.references.items()
        },
        "atlases": {name: atlas.to_dict() for name, atlas in bundle.atlases.items()},
        "measures": bundle.measures,
        "start": bundle.start and _content(bundle.start, shelf),
    }


def content_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:NAME_LENGTH]


def checksum(content: dict[str, Any]) -> str:
    """Of the values and not the text, so that another line ending is no damage."""
    return content_hash(json.dumps(content, sort_keys=True).encode())


class _Shelf:
    """Arrays named by their content, so models share what they have in common."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.paths: set[Path] = set()

    def put(self, array: Array) -> str:
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        name = content_hash(buffer.getvalue())
        if (path := self.folder / f"{name}.npy") not in self.paths:
            with replacing(path) as partial:
                partial.write_bytes(buffer.getvalue())
            self.paths.add(path)
        return name

    def put_state(self, state: State) -> dict[str, str]:
        return {key: self.put(array) for key, array in state.items()}


def _written(model: Model, shelf: _Shelf) -> dict[str, Any]:
    chains = [
        {
            "view": asdict(chain.view),
            "steps": [
                {
                    "name": step.name,
                    "settings": step.model_dump(mode="json"),
                    "state": shelf.put_state(state),
                }
                for step, state in zip(chain.steps, chain.states, strict=True)
            ],
        }
        for chain in model.chains
    ]
    return {
        "recipe": model.recipe.to_dict(),
        "needs_age": model.needs_age,
        "prevalence": model.prevalence,
        "scores": [score.model_dump(mode="json") for score in model.scores],
        "calibration": model.calibration,
        "chains": chains,
        "encoding": shelf.put_state(model.encoding),
        "classifier": shelf.put_state(model.state),
    }
