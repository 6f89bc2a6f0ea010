"""Which model scores: the one named, else the project's own if it is real, else the shipped one."""

import os
from pathlib import Path

from asdcli import params
from asdcli._util import layout
from asdcli.bundle.contents import MANIFEST, TrainingData
from asdcli.bundle.load import load, read_manifest
from asdcli.cohort.table import Cohort, read_own_csv
from asdcli.inputs.names import id_key
from asdcli.predict.predictor import Predictor

SHIPPED = layout.RESOURCES / "model"
SHIPPED_NAME = "shipped"


def load_model(folder: str | os.PathLike[str] | None = None) -> Predictor:
    """Open the bundle in `folder`, or the shipped one for "shipped", or the default for None."""
    root = project_root()
    settings = params.load(root / layout.PARAMS) if root else None
    data = settings.data if settings else params.Data()
    note = ""
    if folder is None and root and settings:
        own = root / layout.MODELS / settings.predict.recipe
        # A recipe dropped from `models` leaves its old bundle behind.
        if own.name not in settings.models or not (own / MANIFEST).exists():
            note = f"This project has no trained {own.name} model."
        elif read_manifest(own)["data"]["simulated"]:
            note = f"This project's {own.name} was trained on simulated data."
        else:
            folder = own
    is_shipped = folder is None or (folder == SHIPPED_NAME and not Path(folder).exists())
    bundle = load(SHIPPED if is_shipped else Path(str(folder)))
    origin = "shipped with asdcli" if is_shipped else str(folder)
    training_ids = frozenset(map(id_key, _trained_in(root, bundle.data) if root else []))
    return Predictor(bundle, f"{bundle.name} ({origin})", note, data, training_ids)


def _trained_in(root: Path, data: TrainingData) -> list[str]:
    """The training subjects' ids, if this project still holds that cohort."""
    try:
        if Cohort.load(root / layout.VALIDATE).fingerprint != data.fingerprint:
            return []
        return list(read_own_csv(root / layout.SPLIT / "final.csv")["subject"])
    except FileNotFoundError:  # before the first run, or after one that failed
        return []


def project_root() -> Path | None:
    """The relative path of the asdcli project that the working folder is in, if any."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        pipeline = folder / "dvc.yaml"
        if os.access(pipeline, os.R_OK) and b"asdcli.stages" in pipeline.read_bytes():
            return Path(os.path.relpath(folder))
    return None
