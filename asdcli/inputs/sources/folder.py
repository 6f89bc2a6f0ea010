"""The user's own cohort: a folder with a table of subjects and their scans."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import pandas as pd

from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import DEFAULT_PAIR
from asdcli.atlases.spellings import catalogue_name
from asdcli.cohort.schema import some
from asdcli.errors import InputError
from asdcli.inputs import folders, selection
from asdcli.inputs.companions import Finder, Run
from asdcli.inputs.listing import NO_SCAN, Choice, Listing, list_table
from asdcli.inputs.measures.finding import all_files
from asdcli.inputs.names import ANY_ATLAS, NOT_PEARSON, ScanFile
from asdcli.inputs.phenotypes import require_columns
from asdcli.inputs.region_tables import named_atlas
from asdcli.inputs.roster import EXAMPLE_DATA, NO_ROW, Roster, exclusions
from asdcli.inputs.series import identify
from asdcli.inputs.subjects import is_table
from asdcli.params import Data

DETECTION_FILES = 7


def roster(folder: Path, data: Data, description: str) -> Roster:
    path = folders.table_in(folder)
    if path is None:
        raise InputError(_no_table(folder))
    measures = all_files(data.measures, [folder])
    of_measures = [file for files in measures.values() for file in files]
    found = list(folders.scans_in(folder, list(data.atlases), of_measures))
    shown = Counter(f.traits.atlas for f in found if f.traits.kind != NOT_PEARSON)
    settings = _atlases_to_use(folder, data, set(shown))
    wanted = [file for file in found if file.traits.atlas in (*settings, ANY_ATLAS)]
    listing = list_table(path, folder, wanted, list(settings), data)
    table, choices = listing.table, listing.choices
    require_columns(table, data)
    runs, faults, left_out = _runs(listing, folder)
    if not runs and not faults:
        raise InputError(_nothing_found(folder, path, listing, found, list(settings), left_out))
    # A lab's `aal` may be 90 of its regions, so the files decide whether it is the catalogue's.
    atlases = {
        name: named_atlas(name, file) if file or name in DEFAULT_PAIR else None
        for name, file in settings.items()
    }
    if unnamed := runs.pop(ANY_ATLAS, None):
        for name, atlas in _identified(list(unnamed.values()), atlases).items():
            atlases.setdefault(name, atlas)
            runs[name] = unnamed | runs.get(name, {})
    for name in (*runs, ANY_ATLAS):
        selection.require_one_denoising(f for c in choices for f in c.files.get(name, []))

    reasons = pd.DataFrame(list(left_out.values()), list(left_out), ["reason", "detail"])
    strays = pd.DataFrame(
        [(file.subject, None, file.path.relative_to(folder).as_posix()) for file in listing.strays],
        columns=["subject", "site", "file"],
    ).drop_duplicates("subject")
    excluded = [
        exclusions(table.loc[reasons.index], reasons["reason"], reasons["detail"]),
        exclusions(strays, NO_ROW, strays["file"]),
    ]
    passed = sum((choice.passed_over for choice in choices), Counter[str]())
    is_example = any(folders.is_example(file.path) for file in found[:1])
    return Roster(
        EXAMPLE_DATA if is_example else description,
        path.name,
        table.drop(index=reasons.index),
        {name: runs[name] for name in atlases if name in runs},
        atlases,
        pd.concat(excluded),
        faults,
        [f"Runs {sort} were passed over: {count:,}." for sort, count in passed.items()],
        _understood(table, choices, sorted(set(shown) - {ANY_ATLAS, *runs})),
        [*listing.tables, *map(Path, filter(None, settings.values())), *of_measures],
        measures,
    )


def used_files(folder: Path, data: Data) -> list[Path]:
    """Every file whose content can change the cohort. No scan but a few unnamed ones is opened."""
    found = roster(folder, data, "")
    runs = (run for by_row in found.runs.values() for own in by_row.values() for run in own)
    files = {*found.tables, *(path for run in runs for path in run.files)}
    strays = found.excluded["detail"][found.excluded["reason"] == NO_ROW]
    return sorted(files | {folder / name for name in strays}, key=os.fspath)


def _atlases_to_use(folder: Path, data: Data, shown: set[str]) -> dict[str, str | None]:
    """Those of `data.atlases` or, if that is the default and they aren't there, the files' one."""
    settings, others = dict(data.atlases), sorted(shown - {ANY_ATLAS})
    if others and not shown & set(settings) and settings == Data().atlases:
        if len(others) > 1:
            raise InputError(
                f"{folder} has scans in {len(others)} atlases: {', '.join(others)}. Pick with "
                f"--atlas, or with this line under `data` in params.yaml:\n"
                f"  atlases: {{{others[0]}: null}}"
            )
        settings = {others[0]: None}
    for name in [name for name, table in settings.items() if not table]:
        if not catalogue_name(name) and (table := folders.region_table_in(folder, name)):
            settings[name] = os.fspath(table)
    return settings


def _runs(
    listing: Listing, folder: Path
) -> tuple[dict[str, dict[int, list[Run]]], dict[int, str], dict[int, tuple[str, str]]]:
    """By atlas and row; then the rows' faults, and why the other rows have no runs."""
    runs: dict[str, dict[int, list[Run]]] = defaultdict(dict)
    faults, left_out, finder = {}, {}, Finder()
    is_named = any(name.startswith("file:") for name in listing.table)
    for place, choice in enumerate(listing.choices):
        own, reason = choice.runs(finder), choice.left_out
        for atlas, (run, *_) in list(own.items()) if is_named else ():
            if (name := os.path.relpath(run.path, folder)).startswith(f"..{os.sep}"):
                faults[place] = f"{run.path} is outside the cohort's folder; move or link it there"
            elif not run.path.is_file():
                reason = NO_SCAN, f"{name} does not exist"
                del own[atlas]
        if choice.fault:
            faults[place] = choice.fault
        if place in faults:
            continue
        if reason and not own:
            left_out[place] = reason[0], f"row {listing.table.at[place, 'row']}: {reason[1]}"
        for atlas in own:
            runs[atlas][place] = own[atlas]
    return dict(runs), faults, left_out


def _identified(runs: list[list[Run]], atlases: dict[str, Atlas | None]) -> dict[str, Atlas | None]:
    """The atlases of files whose names don't say. A lone setting says it for them."""
    if len(atlases) == 1:
        return dict(atlases)
    paths = [own[0].path for own in runs[:: len(runs) // DETECTION_FILES + 1]]
    named = (atlas or named_atlas(name) for name, atlas in atlases.items())
    candidates = [atlas for atlas in named if atlas]
    try:
        return {a.name: a for a in identify(paths, candidates)}
    except InputError:
        without_table = [name for name, atlas in atlases.items() if atlas is None]
        if len(without_table) != 1:
            raise
        return {without_table[0]: None}


def _understood(table: pd.DataFrame, choices: list[Choice], unused: list[str]) -> dict[str, str]:
    compared = compress(choices, table["other_group"].isna())
    files = [file for choice in compared for file in next(iter(choice.files.values()), [])]
    sessions = {(file.subject, file.says("ses")) for file in files}
    read = table.attrs["names"].items()
    return {
        "Pipeline": next(map(folders.pipeline_of, files), ""),
        "Variant": " ".join(next((file.traits.variant for file in files), ())),
        "Other atlases": some(unused),
        "Sessions": f"{len(sessions):,}" * any(session for _, session in sessions),
        "Columns read": ", ".join(
            own if own == (name := ours.rpartition(":")[2]) else f"{own} (as {name or 'file'})"
            for ours, own in read
        ),
        "Columns ignored": some(table.attrs["ignored"]),
    }


def _no_table(folder: Path) -> str:
    problem = (
        f"{folder} has no participants.csv, .tsv or .xlsx: a table with a row per subject, and the "
        "columns `subject` and `diagnosis`"
    )
    if table := next(filter(is_table, sorted(folder.glob("[!.~]*"))), None):
        problem += f". If that is {table.name}, rename it to participants{table.suffix.lower()}"
    return problem


def _nothing_found(
    folder: Path,
    path: Path,
    listing: Listing,
    found: Sequence[ScanFile],
    atlases: list[str],
    left_out: dict[int, tuple[str, str]],
) -> str:
    causes = Counter(detail.partition(": ")[2] for _, detail in left_out.values())
    if cause := next((c for c, _ in causes.most_common() if "has this id" not in c), None):
        return f"no row of {path} has a scan to use. For most, {cause}"
    if others := sorted({file.traits.atlas for file in found} - {ANY_ATLAS, *atlases}):
        return (
            f"{folder} has series for {', '.join(others)}, but none that match its table for "
            f"{' or '.join(atlases)}. Name the atlas under data.atlases in params.yaml"
        )
    first = listing.table["subject"].iloc[0]
    seen = f"its files are named like {found[0].name}" if found else "it has no series files"
    if not found and next(folder.glob("**/*_bold.nii*"), None):
        seen += "; `asdcli extract` makes them from its images"
    return (
        f"no file in {folder} belongs to a row of {path.name}: expected names like "
        f"{first}_{atlases[0]}.csv, or a `{atlases[0]}` column that names the files, but {seen}"
    )
