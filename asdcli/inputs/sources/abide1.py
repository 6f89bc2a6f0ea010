"""ABIDE I as the Preprocessed Connectomes Project publishes it, in nilearn's data folder."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from asdcli._util import download
from asdcli._util.parallel import LOCAL, run_tasks
from asdcli.cohort import schema
from asdcli.errors import InputError
from asdcli.inputs.companions import Run
from asdcli.inputs.formats.sheets import read_sheet
from asdcli.inputs.formats.text import naming
from asdcli.inputs.listing import NO_SCAN
from asdcli.inputs.phenotypes import read_phenotypes, require_columns
from asdcli.inputs.region_tables import named_atlases
from asdcli.inputs.roster import Roster, exclusions
from asdcli.inputs.series import NoSignal, infer_atlas, read_scan
from asdcli.params import Abide1, Data

TABLE = "Phenotypic_V1_0b_preprocessed1.csv"
PUBLISHED_ATLASES = ("cc200", "ho", "aal", "cc400", "dosenbach160", "ez", "tt")
PASSING_RATINGS = {  # the same rule as nilearn's `quality_checked`
    "qcrater1": ["OK"],
    "qcanatrater2": ["OK", "maybe"],
    "qcfuncrater2": ["OK", "maybe"],
    "qcanatrater3": ["OK"],
    "qcfuncrater3": ["OK"],
}
REPETITION_TIMES = {  # seconds, by the start of FILE_ID
    ("Pitt", "Olin", "CMU_b"): "1.5",
    ("Leuven",): "1.667",
    ("SBL",): "2.2",
    ("KKI", "OHSU"): "2.5",
    ("UCLA", "MaxMun"): "3",
    ("",): "2",
}
CONNECTIONS = 8


def folder(settings: Abide1) -> Path:
    """Where the series lie, or will once they are downloaded."""
    return download.abide_folder() / settings.pipeline / settings.strategy


def roster(data: Data) -> Roster:
    settings = data.abide1
    published = [name for name in data.atlases if name in PUBLISHED_ATLASES]
    if not published:
        raise InputError(
            f"data.atlases: ABIDE I has series for {', '.join(PUBLISHED_ATLASES)} only"
        )
    path = download.abide_folder() / TABLE
    if not path.exists():
        download.fetch(TABLE, path, _file_columns)
    # The settings for reading a table may be meant for a second cohort.
    own = Data(classes=data.classes, covariates=data.covariates)
    table = read_phenotypes(path, own).assign(named_person=None)
    require_columns(table, own)
    extra = _file_columns(path).loc[table["row"]].set_axis(table.index)
    file_ids = extra["fileid"]
    table["tr"] = [
        next(tr for sites, tr in REPETITION_TIMES.items() if file_id.startswith(sites))
        for file_id in file_ids
    ]
    has_scan = file_ids != "no_filename"
    passes = extra[list(PASSING_RATINGS)].isin(PASSING_RATINGS).all(axis=1)
    kept = has_scan & (passes | (not settings.quality_checked))
    excluded = [
        exclusions(table[~has_scan], NO_SCAN, "ABIDE publishes no series for this subject"),
        exclusions(table[has_scan & ~kept], "failed quality check", "by ABIDE's raters"),
    ]
    home = folder(settings)
    files = {
        atlas: {row: home / f"{name}_rois_{atlas}.1D" for row, name in file_ids[kept].items()}
        for atlas in published
    }
    _download_missing(settings, files)
    description = f"ABIDE I ({settings.pipeline}, {settings.strategy})"
    runs = {a: {row: [Run(path)] for row, path in paths.items()} for a, paths in files.items()}
    atlases = named_atlases({name: data.atlases[name] for name in published})
    return Roster(description, TABLE, table[kept], runs, atlases, pd.concat(excluded))


def _file_columns(path: Path) -> pd.DataFrame:
    wanted = ["fileid", *PASSING_RATINGS]
    with naming(path):
        cells = read_sheet(path, ["fileid"], wanted)
        is_whole = set(cells) == set(wanted) and len(cells)
        if not is_whole or not cells["fileid"].str.fullmatch(r"\w+").all():
            raise InputError("it is not ABIDE's whole table")
    return cells


def _download_missing(settings: Abide1, files: dict[str, dict[int, Path]]) -> None:
    def fetch(task: tuple[str, Path]) -> str | None:
        atlas, path = task
        address = f"Outputs/{settings.pipeline}/{settings.strategy}/rois_{atlas}/{path.name}"
        try:
            download.fetch(address, path, lambda arrived: _verify(arrived, atlas))
        except download.Unreachable:
            raise
        except InputError as error:
            return str(error)
        return None

    missing = [
        (a, path) for a, paths in files.items() for path in paths.values() if not path.exists()
    ]
    compute = LOCAL.model_copy(update={"workers": CONNECTIONS})
    results = run_tasks(fetch, missing, "Downloading ABIDE I", compute, threads=True)
    if faults := list(filter(None, results)):
        raise InputError(
            f"{len(faults)} of ABIDE's files did not arrive. The others are kept, so run again to "
            f"fetch only these:{schema.listed(faults)}"
        )


def _verify(path: Path, atlas: str) -> None:
    with suppress(NoSignal):  # that is how it was published; `validate` leaves it out
        read_scan(path, named_atlases({atlas: None})[atlas] or infer_atlas(atlas, path))
