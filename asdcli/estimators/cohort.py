import os
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from asdcli.arrays import Array
from asdcli.cohort.scans import ScanStore
from asdcli.cohort.table import is_case
from asdcli.errors import InputError
from asdcli.inputs.reading import read_folder, summary
from asdcli.params import Data, checked, unknown
from asdcli.predict.settings import READING, with_options


def load_cohort(
    folder: str | os.PathLike[str], atlas: str | None = None, **settings: Any
) -> tuple[pd.DataFrame, Array, Array]:
    """Read a cohort's folder as the pipeline does, ready for scikit-learn.

    Parameters
    ----------
    folder : path
        The scans and their participants table.
    atlas : str, optional
        An atlas's name, or "NAME=FILE" with its region table or label image. By default it is the
        first that the folder has.
    **settings
        Those under `data` in params.yaml: `task`, `session`, `run`, `variant`, `classes`,
        `columns`, `covariates` and `coding`.

    Returns
    -------
    X : DataFrame
        A row per subject, with `subject`, the phenotypes that the table gives, and `series`. A
        series is a scan, whose ``values`` are time points by regions, and which remembers its runs
        and censored volumes. ``X.attrs`` has the "atlas" and the names of its "regions".
    y : ndarray of int
        1 for a case and 0 for a control.
    groups : ndarray of str
        The same for subjects that share a person, a family or a scan. Give it to a splitter such
        as ``StratifiedGroupKFold``.

    Raises
    ------
    InputError
        If the files have faults, which it lists.

    Warns
    -----
    UserWarning
        If subjects were left out or values filled in.
    """
    for name in settings.keys() - set(READING):
        raise InputError(unknown("setting", name, list(READING)))
    data = with_options(checked(Data, settings, "data"), atlas)
    with TemporaryDirectory() as stores:
        cohort = read_folder(Path(folder).expanduser(), data, Path(stores))
        name, table = next(iter(cohort.atlases)), cohort.table
        scans = list(map(ScanStore(Path(stores), name).__getitem__, table["scan"]))
    if len(cohort.excluded) or cohort.notes or cohort.repeats:
        left_out = [f"{row.subject}: {row.reason}" for row in cohort.excluded.itertuples()]
        warnings.warn("\n".join([summary(cohort), *left_out]), stacklevel=2)
    X = table.drop(columns=["diagnosis", "cohort", "scan"]).dropna(axis=1, how="all")
    X = X.assign(series=scans).reset_index(drop=True)
    X.attrs = {"atlas": name, "regions": cohort.atlases[name].names.tolist()}
    return X, is_case(table).astype(int), table["group"].to_numpy(str)
