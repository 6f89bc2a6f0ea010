"""ABIDE I as the Preprocessed Connectomes Project publishes it, in nilearn's data folder."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import joblib
import pandas as pd

from asdcli._util import download
from asdcli._util.progress import track
from asdcli.atlases.catalogue import DEFAULT_PAIR
from asdcli.cohort import schema
from asdcli.errors import InputError
from asdcli.inputs.companions import Finder, Run
from asdcli.inputs.folders import scans_in
from asdcli.inputs.formats.sheets import read_sheet
from asdcli.inputs.formats.text import naming
from asdcli.inputs.listing import NO_SCAN, choose
from asdcli.inputs.matching import match
from asdcli.inputs.measures.finding import all_files
from asdcli.inputs.measures.freesurfer import STATS, read_stats
from asdcli.inputs.names import ANY_ATLAS
from asdcli.inputs.phenotypes import read_phenotypes, require_columns
from asdcli.inputs.region_tables import named_atlases
from asdcli.inputs.roster import Roster, exclusions
from asdcli.inputs.series import NoSignal, infer_atlas, read_scan
from asdcli.params import Abide1, AtlasOrigin, Data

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
FREESURFER = "freesurfer/5.1"  # in `data.measures`, that project's output, which is downloaded

File = tuple[str, Path, Callable[[Path], object]]  # what `download.fetch` takes


def folder(settings: Abide1, atlas: str = "") -> Path:
    """Where an atlas's series lie, or will once they are downloaded."""
    own = settings.per_atlas.get(atlas, AtlasOrigin())
    if own.folder:
        return Path(own.folder).expanduser()
    pipeline, strategy = own.pipeline or settings.pipeline, own.strategy or settings.strategy
    return download.abide_folder() / pipeline / strategy


def measure_files(data: Data) -> dict[str, list[Path]]:
    return all_files(data.measures, [download.abide_folder(), Path(data.path), Path()])


def roster(data: Data) -> Roster:
    settings = data.abide1
    local = [name for name, origin in settings.per_atlas.items() if origin.folder]
    names = [name for name in data.atlases if name in (*PUBLISHED_ATLASES, *local)]
    if not names:
        raise InputError(
            f"data.atlases: ABIDE I has series for {', '.join(PUBLISHED_ATLASES)} only"
        )
    path = download.abide_folder() / TABLE
    if not path.exists() and settings.download:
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
    table, file_ids = table[kept], file_ids[kept]
    files = {
        atlas: {
            row: folder(settings, atlas) / f"{n}_rois_{atlas}.1D" for row, n in file_ids.items()
        }
        for atlas in names
        if atlas not in local
    }
    notes = _download(data, files, file_ids)
    runs = {
        atlas: _runs_in(folder(settings, atlas), atlas, table)
        if atlas in local
        else {row: [Run(path)] for row, path in files[atlas].items() if path.exists()}
        for atlas in names
    }
    measures = {
        name: found
        for name, found in measure_files(data).items()
        if found or data.measures[name] != FREESURFER
    }
    return Roster(
        _description(settings),
        TABLE,
        table,
        {atlas: own for atlas, own in runs.items() if own},
        named_atlases({name: data.atlases[name] for name in names}),
        pd.concat(excluded),
        notes=notes,
        measures=measures,
    )


def _description(settings: Abide1) -> str:
    others = (
        f"{atlas} from other preprocessing"
        if origin.folder
        else f"{atlas} from {', '.join(folder(settings, atlas).parts[-2:])}"
        for atlas, origin in settings.per_atlas.items()
    )
    return f"ABIDE I ({'; '.join([f'{settings.pipeline}, {settings.strategy}', *others])})"


def _runs_in(home: Path, atlas: str, table: pd.DataFrame) -> dict[int, list[Run]]:
    """A folder's scans in one atlas, by the rows of ABIDE's table. Its own table is not read."""
    setting = f"data.abide1.per_atlas.{atlas}.folder"
    if not home.is_dir():
        raise InputError(f"{setting}: there is no folder {home}")
    found = [f for f in scans_in(home, [atlas]) if f.traits.atlas in (atlas, ANY_ATLAS)]
    runs, finder = {}, Finder()
    for row, own in match(found, table)[0].items():
        choice = choose(own, [atlas], Data())
        if choice.fault:
            raise InputError(f"{setting}: for {table.at[row, 'subject']}, {choice.fault}")
        for chosen in choice.runs(finder).values():
            runs[row] = chosen
    if not runs:
        raise InputError(f"{setting}: no file in {home} is a {atlas} scan with an id of ABIDE I")
    return runs


def _file_columns(path: Path) -> pd.DataFrame:
    wanted = ["fileid", *PASSING_RATINGS]
    with naming(path):
        cells = read_sheet(path, ["fileid"], wanted)
        is_whole = set(cells) == set(wanted) and len(cells)
        if not is_whole or not cells["fileid"].str.fullmatch(r"\w+").all():
            raise InputError("it is not ABIDE's whole table")
    return cells


def _download(data: Data, files: dict[str, dict[int, Path]], file_ids: pd.Series) -> list[str]:
    """Fetch what isn't on disk, and return notes. A subject can do without an extra view."""
    wanted: dict[str, list[File]] = {}
    for atlas, paths in files.items():
        address = f"Outputs/{'/'.join(folder(data.abide1, atlas).parts[-2:])}/rois_{atlas}"
        verify = partial(_verify, atlas=atlas)
        wanted[atlas] = [(f"{address}/{path.name}", path, verify) for path in paths.values()]
    stats = [f"{FREESURFER}/{n}/stats/{kind}.stats" for n in file_ids for kind in STATS]
    for name in (name for name, pattern in data.measures.items() if pattern == FREESURFER):
        wanted[name] = [(f"Outputs/{s}", download.abide_folder() / s, read_stats) for s in stats]
    notes = []
    for name, own in wanted.items():
        is_extra = name not in (next(iter(data.atlases)), *DEFAULT_PAIR)
        missing = [file for file in own if not file[1].exists()]
        try:
            if missing and not data.abide1.download:
                absent = f"{missing[0][1]} is not on disk, and data.abide1.download is false"
                raise download.Unreachable(absent)
            if missing:
                _fetch(missing, is_extra)
        except download.Unreachable:
            if not is_extra:
                raise
            notes.append(f"Only the files of {name} that were on disk were read.")
            print(f"To fetch the rest of {name}, run `dvc repro -f ingest` with a network.")
    return notes


def _fetch(missing: list[File], is_extra: bool) -> None:
    def fetch(file: File) -> str | None:
        try:
            download.fetch(*file)
        except download.Unreachable:
            raise
        except InputError as error:
            return None if is_extra and isinstance(error, download.NotPublished) else str(error)
        return None

    pool = joblib.Parallel(CONNECTIONS, backend="threading", return_as="generator")
    results = track(pool(map(joblib.delayed(fetch), missing)), len(missing), "Downloading ABIDE I")
    if faults := list(filter(None, results)):
        raise InputError(
            f"{len(faults)} of ABIDE's files did not arrive. The others are kept, so run again to "
            f"fetch only these:{schema.listed(faults)}"
        )


def _verify(path: Path, atlas: str) -> None:
    with suppress(NoSignal):  # that is how it was published; `validate` leaves it out
        read_scan(path, named_atlases({atlas: None})[atlas] or infer_atlas(atlas, path))
