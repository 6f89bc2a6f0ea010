"""The project's final models on the subjects that every experiment left alone."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from asdcli import params
from asdcli._util import fingerprint, layout
from asdcli._util.logistic import is_flat
from asdcli.bundle.load import load
from asdcli.cohort.folds import Folds
from asdcli.cohort.table import Cohort
from asdcli.connectivity.store import rows_of
from asdcli.errors import InputError
from asdcli.predict.evaluation import Evaluation
from asdcli.predict.needs import FLAT
from asdcli.predict.scoring import Scorer
from asdcli.predict.settings import project_root
from asdcli.predict.start import start_log_odds


def open_lockbox(names: Sequence[str]) -> tuple[Cohort, Evaluation, dict[str, list[str]]]:
    """Score these recipes, or all of `models`. As in cross-validation, no scan is refused.

    The last value holds each model's warnings.
    """
    root = project_root()
    if root is None or not (root / layout.SPLIT / "lockbox.csv").is_file():
        raise InputError("there is no finished run here: run `dvc repro` in an asdcli project")
    cohort = Cohort.load(root / layout.VALIDATE)
    folds = Folds.load(root / layout.SPLIT, cohort.table)
    if not len(folds.lockbox):
        raise InputError("the lockbox is empty: set split.lockbox in params.yaml, then `dvc repro`")
    # A run by an earlier release has neither column, and a subject there is a person with one run.
    missing = {"person": cohort.table["subject"], "runs": 1}
    table = cohort.table.assign(**missing | dict(cohort.table)).iloc[folds.lockbox]
    current = (cohort.fingerprint, fingerprint.digest(folds.final.train.tolist()))
    found, warnings, settings = [], {}, params.load(root / layout.PARAMS)
    for name in dict.fromkeys(names or settings.models):
        bundle = load(root / layout.MODELS / name)
        if (bundle.data.fingerprint, bundle.parameters["training_rows"]) != current:
            raise InputError(
                f"{name} was trained on another cohort or split, so it may have seen the lockbox: "
                "list it under `models` and run `dvc repro`"
            )
        model, features = bundle.models[0], {}
        warnings[name] = [FLAT] * is_flat(model.calibration)
        for view in model.views:
            features[view] = np.vstack(list(rows_of(view, cohort, table, root / layout.SCANS)))
        blind = table.drop(columns="diagnosis")
        if bundle.start:
            start = Scorer(bundle.start, settings.data.atlases)
            columns = {model.start_column: model.atlases}
            blind = blind.join(start_log_odds(start, columns, blind, cohort, root / layout.SCANS))
        scores = model.score(features, blind)
        found.append(table.assign(model=name, score=scores, probability=model.probability(scores)))
    return cohort, Evaluation.of(pd.concat(found, ignore_index=True), cohort.classes), warnings
