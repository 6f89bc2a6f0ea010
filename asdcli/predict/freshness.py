"""Whether a project's model is the one that its data and settings now describe."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from asdcli import params
from asdcli._util import layout
from asdcli._util.files import read_json
from asdcli.bundle.contents import TrainingData
from asdcli.model import recipes
from asdcli.params import Params

SECTIONS = {"data": "data", "filters": "validate", "seed": "seed", "split": "split"}  # and as typed
UNFINISHED = "the last `dvc repro` failed or stopped before it trained {}"


def signs_of_staleness(root: Path, settings: Params, data: TrainingData) -> Iterator[str]:
    """`data` is that of the bundle of `predict.recipe`. The first sign is the most telling."""
    name = settings.predict.recipe
    if not any((root / folder).exists() for folder in (layout.PLAN, layout.VALIDATE)):
        return  # a copy that pulled only the model has nothing to hold it against
    plans = [root / layout.PLAN / f"{s}.json" for s in ("ingest", "validate", f"train/{name}")]
    cohort = root / layout.VALIDATE / "about.json"
    outputs = (root / layout.PLAN / "compute.json", cohort, root / layout.SPLIT / "final.csv")
    if not all(path.is_file() for path in (*plans, *outputs)):
        yield UNFINISHED.format(name)
        return
    if changed := list(_changed(settings, plans[1], plans[2])):
        yield f"params.yaml has changed ({', '.join(changed)}) since {name} was trained"
    if (lock := root / "dvc.lock").is_file():
        # A plan's hash enters the lock only when the stage that it is for has run to its end.
        hashes = (hashlib.md5(p.read_bytes(), usedforsecurity=False).hexdigest() for p in plans)
        finished = lock.read_text("utf-8")
        if not all(digest in finished for digest in hashes):
            yield UNFINISHED.format(name)
    if not (root / layout.INGEST).is_dir() or not any((root / layout.INGEST).iterdir()):
        yield UNFINISHED.format(name)
    if read_json(cohort)["fingerprint"] != data.fingerprint:
        yield f"{name} was trained on an earlier cohort than the project now has"


def _changed(settings: Params, validating: Path, training: Path) -> Iterator[str]:
    """Parsed before they are compared, since an older plan lacks the newer settings' defaults."""
    plan = read_json(training)
    planned = read_json(validating)["params"] | plan["params"]
    before = params.checked(Params, {typed: planned[key] for key, typed in SECTIONS.items()})
    for key, typed in SECTIONS.items():
        if getattr(before, key) != getattr(settings, key):
            yield typed
    ((name, recipe),) = plan["recipes"]
    if recipes.parse(recipe, name).to_dict() != recipes.resolve(settings, name).to_dict():
        yield f"recipes.{name} or its steps"
