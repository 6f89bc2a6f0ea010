"""A starting model's log odds for a cohort: one number a subject, in which nothing is fitted."""

from pathlib import Path
from typing import Any

import pandas as pd

from asdcli._util import fingerprint, layout
from asdcli._util.files import write_json
from asdcli._util.parallel import LOCAL, run_tasks
from asdcli.bundle.start import Origin, open_start, start_folder, start_key
from asdcli.cohort.scans import ScanStore
from asdcli.cohort.table import Cohort
from asdcli.connectivity.store import ViewStore
from asdcli.errors import InputError
from asdcli.fitting.project import START_FILE
from asdcli.fitting.transfer import start_columns
from asdcli.model.recipes import Recipe
from asdcli.params import Compute, Params
from asdcli.predict import leaks
from asdcli.predict.scoring import Scorer


def start_log_odds(
    start: Scorer,
    columns: dict[str, list[str]],
    rows: pd.DataFrame,
    cohort: Cohort,
    scans: Path,
    compute: Compute = LOCAL,
) -> pd.DataFrame:
    """For `rows` of the cohort's table. Each column has its atlases, and the first has them all."""
    atlases = {name: cohort.atlases[name] for name in next(iter(columns.values()))}
    stores = {name: ScanStore(scans, name) for name in atlases}

    def scored(known: dict[str, Any]) -> list[float]:
        parts = ({name: stores[name][known["scan"]] for name in own} for own in columns.values())
        try:
            return [start.as_start(part, atlases, known) for part in parts]
        except InputError as error:
            raise InputError(
                f"the starting model can't score {known['subject']}, who comes in "
                f"{' and '.join(atlases)}: {error}"
            ) from None

    subjects = [row.dropna().to_dict() for _, row in rows.iterrows()]
    found = run_tasks(scored, subjects, "Starting model", compute, threads=True)
    return pd.DataFrame(list(found), rows.index, list(columns))


def ensure_start(
    name: str, recipe: Recipe, cohort: Cohort, store: ViewStore, params: Params
) -> Path:
    """The file of the recipe's log odds, computed unless it is there. A leak stops the run."""
    start_from, columns = str(recipe.start_from), start_columns(recipe, cohort)
    start = open_start(start_from, cohort.classes)
    inputs = (start_key(start_folder(start_from)), columns, cohort.classes.model_dump())
    key = fingerprint.digest(store.key, fingerprint.code(__name__), *inputs)
    path = store.folder / START_FILE.format(key)
    leaks.check_ids(name, start, cohort)
    if not path.exists():
        scorer, blind = Scorer(start, params.data.atlases), cohort.table.drop(columns="diagnosis")
        found = start_log_odds(scorer, columns, blind, cohort, layout.SCANS, params.compute)
        first, atlases = blind.iloc[0].dropna().to_dict(), next(iter(columns.values()))
        scans = {atlas: ScanStore(layout.SCANS, atlas)[first["scan"]] for atlas in atlases}
        model = scorer.router.route(scans, cohort.atlases, first, None).model
        leaks.check_scores(name, model, cohort, found.iloc[:, 0].to_numpy())
        write_json(path, found.to_dict("list"))
    if warning := Origin.of(start, cohort).site_warning:
        print(f"{name}: {warning}")
    return path
