"""Which model scores: the one named, else the project's own, else the shipped one."""

import os
from dataclasses import replace
from pathlib import Path

from asdcli import params
from asdcli._util import layout
from asdcli.bundle.contents import MANIFEST, Bundle
from asdcli.bundle.load import SHIPPED, SHIPPED_NAME, load
from asdcli.errors import InputError
from asdcli.predict.freshness import signs_of_staleness
from asdcli.predict.overlap import Trainees
from asdcli.predict.predictor import Predictor
from asdcli.predict.settings import NotYaml, project_data, project_root


def load_model(folder: str | os.PathLike[str] | None = None) -> Predictor:
    """Open a trained model, to score new scans with.

    Parameters
    ----------
    folder : path or "shipped", optional
        A bundle's folder, or "shipped" for the model that comes with asdcli. By default it is the
        surrounding project's own model or, outside a project of real data, the shipped one.

    Returns
    -------
    Predictor
        The model, ready to score.

    Raises
    ------
    InputError
        If the model is missing or damaged, or the project's own is out of date.
    """
    root, bundle, note = project_root(), None, ""
    if folder is None and root:
        folder, bundle, note = _projects_own(root)
    is_shipped = folder is None or (folder == SHIPPED_NAME and not Path(folder).exists())
    path = SHIPPED if is_shipped else Path(str(folder))
    bundle = bundle or load(path)
    try:
        data = project_data(root)
    except NotYaml:
        data, note = params.Data(), "params.yaml is not valid YAML, so its settings went unused."
    trained = bundle.data
    changes = {"classes": trained.classes, "covariates": list(trained.covariates)}
    origin = "shipped with asdcli" if is_shipped else str(folder)
    trainees = Trainees.of(trained, [root, None if is_shipped else project_root(path)])
    if bundle.start and bundle.start.knows_abide1:
        trainees = replace(trainees, in_abide1=True)
    name = f"{bundle.name} ({origin})"
    return Predictor(bundle, name, note, data.model_copy(update=changes), trainees)


def _projects_own(root: Path) -> tuple[Path | None, Bundle | None, str]:
    """Its folder and bundle or, in a project of simulated data, a note on why it has none.

    Where the data are real, no other model may answer in its place.
    """
    try:
        settings = params.load(root / layout.PARAMS)
    except InputError as error:
        raise InputError(f"{error}\nMend that, or name a model, as by `--model shipped`") from None
    name = settings.predict.recipe
    own = root / layout.MODELS / name
    # A recipe dropped from `models` leaves its old bundle behind.
    bundle = load(own) if name in settings.models and (own / MANIFEST).exists() else None
    # The example study is a folder, and stands in for real data.
    if bundle and (not bundle.data.simulated or "simulated folder" in bundle.data.source):
        if not (cause := next(signs_of_staleness(root, settings, bundle.data), None)):
            return own, bundle, ""
        raise InputError(
            f"this project's model is out of date: {cause}. Run `dvc repro` to its end, or give "
            f"`--model {own}` for the old model, or `--model shipped`"
        )
    cause = f"project's {name} was trained on simulated data" if bundle else ""
    cause = cause or f"project has no trained {name} model"
    if settings.data.source == "simulated":
        return None, None, f"This {cause}, so the shipped model was used."
    remedy = "Run `dvc repro` to its end"
    if name not in settings.models:
        remedy = f"Set predict.recipe to one of `models` ({', '.join(settings.models)})"
    elif not settings.train.final_fit:
        remedy = "Set train.final_fit to true and run `dvc repro`"
    raise InputError(f"this {cause}, though its data are real. {remedy}, or give `--model shipped`")
