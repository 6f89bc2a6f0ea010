"""The rows that the subjects to be scored have in a model's tables of measures."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli.arrays import Array
from asdcli.cohort.ids import id_key
from asdcli.cohort.schema import some
from asdcli.errors import InputError
from asdcli.inputs.measures.finding import measure_files
from asdcli.inputs.measures.joining import joined, sessions_of
from asdcli.inputs.subjects import Subject
from asdcli.params import unknown

MEASURES = "measures by table"  # among what is known of a subject; no covariate can be named so
LEAST_SHARE = 0.5  # of a model's measures; with fewer, a row is of some other table


def stated_files(given: Iterable[str], tables: Sequence[str]) -> dict[str, list[Path]]:
    """From `--measures`: each is PATTERN or, for a model with several tables, NAME=PATTERN."""
    files: dict[str, list[Path]] = {}
    for entry in given:
        if not tables:
            raise InputError("--measures: the model was trained on no table of measures")
        name, equals, pattern = entry.partition("=")
        if not equals or Path(entry).exists():
            if tables[1:]:
                raise InputError(f"--measures: say which table it is, as in {tables[0]}={entry}")
            name, pattern = tables[0], entry
        if name not in tables:
            raise InputError(f"--measures: {unknown('table', name, list(tables))}")
        if not (found := measure_files(pattern, [Path()])):
            raise InputError(f"--measures: no file matches {pattern}")
        files[name] = [*files.get(name, []), *found]
    return files


def files_beside(paths: Sequence[Path], name: str, pattern: str | None) -> list[Path]:
    """In the folders of the scans: by the project's pattern, or else under the table's name."""
    folders = dict.fromkeys(path if path.is_dir() else path.parent for path in paths)
    patterns = [*filter(None, [pattern]), name, f"{name}.*"]
    found = (next(filter(None, (measure_files(p, [f]) for p in patterns)), []) for f in folders)
    return list(dict.fromkeys(file for files in found for file in files))


def in_order(
    given: Mapping[str, Mapping[str, float]], columns: Mapping[str, list[str]]
) -> dict[str, Array]:
    """One subject's values by table and measure, as the model's `columns` have them."""
    for name, values in given.items():
        if name not in columns:
            raise InputError(f"measures: {unknown('table', name, list(columns))}")
        _require_enough(name, "what was given", pd.Index(columns[name]), pd.Index(values.keys()))
    return {n: pd.Series(v).reindex(columns[n]).to_numpy(np.float32) for n, v in given.items()}


def _require_enough(name: str, what: str, wanted: pd.Index, found: pd.Index) -> None:
    if wanted.isin(found).mean() < LEAST_SHARE:
        raise InputError(
            f"{what} lacks most of the measures of {name} that the model was trained on, such as "
            f"{some(wanted.difference(found)[:3])}"
        )


def _served(files: list[Path], subjects: list[Subject]) -> Iterator[tuple[list[Path], list[int]]]:
    """Files, and the places of the subjects whose rows they may hold.

    Two folders may each have a sub-01. A file is then for the one whose scans lie nearest to it.
    """
    by_id, absolute = defaultdict(list), [os.path.abspath(file) for file in files]  # noqa: PTH100
    for place, subject in enumerate(subjects):
        by_id[id_key(subject.id) if subject.paths else ""].append(place)
    served: dict[tuple[Path, ...], list[int]] = defaultdict(list)
    for key, places in by_id.items():
        if not key or len(places) == 1:
            served[tuple(files)] += places
            continue
        scans = [os.path.abspath(subjects[place].paths[0]) for place in places]  # noqa: PTH100
        shared = np.array([[len(os.path.commonpath([s, f])) for f in absolute] for s in scans])
        for place, is_nearest in zip(places, shared == shared.max(axis=0), strict=True):
            served[tuple(compress(files, is_nearest))].append(place)
    return ((list(near), places) for near, places in served.items())


def with_measures(
    subjects: list[Subject], files: Mapping[str, list[Path]], columns: Mapping[str, list[str]]
) -> list[Subject]:
    """Each with its values in the order of the model's `columns`."""
    ids = [(s.id, s.phenotypes.get("site"), s.person, sessions_of(s.paths)) for s in subjects]
    table = pd.DataFrame(ids, columns=["subject", "site", "person", "scanned"], dtype=object)
    rows: list[dict[str, Array]] = [{} for _ in subjects]
    for name, own in files.items():
        parts = (joined(near, table.loc[places]).values for near, places in _served(own, subjects))
        found = pd.concat(parts).reindex(table.index)
        wanted = pd.Index(columns[name])
        if found.notna().any(axis=None):
            _require_enough(name, some(own[:3]), wanted, found.columns)
        values = found.reindex(columns=wanted).to_numpy(np.float32)
        for subject, known, row in zip(subjects, rows, values, strict=True):
            if (gaps := np.isnan(row)).all():
                subject.notes.append(f"it has no row in {some(path.name for path in own[:3])}")
                continue
            known[name] = row
            if gaps.any():
                subject.notes.append(
                    f"{gaps.sum():,} of its {len(row):,} {name} measures are missing, such as "
                    f"{wanted[gaps][0]}; the training average stands in"
                )
    return [
        replace(subject, phenotypes=subject.phenotypes | {MEASURES: known}) if known else subject
        for subject, known in zip(subjects, rows, strict=True)
    ]
