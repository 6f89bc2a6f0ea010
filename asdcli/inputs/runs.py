"""Reading a subject's runs in one atlas into one scan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from asdcli.arrays import Array
from asdcli.cohort import schema
from asdcli.cohort.scans import Scan
from asdcli.errors import InputError
from asdcli.inputs.companions import Run
from asdcli.inputs.facts import read_facts
from asdcli.inputs.formats.base import is_tr
from asdcli.inputs.formats.text import naming
from asdcli.inputs.matrices import kind_in_name, not_pearson
from asdcli.inputs.series import NoSignal
from asdcli.inputs.volumes import TooShort, censor

SAME_TR = 0.01  # a relative difference that rounding explains


@dataclass(frozen=True, eq=False)
class Reading:
    scan: Scan
    parts: list[Scan]  # each run by itself
    tr: float  # NaN where unknown. Both are means over the runs, weighted by length
    motion: float
    notes: list[str]  # they name no subject or file


def read_runs(runs: Sequence[Run], read: Callable[[Path], Scan], tr: float = np.nan) -> Reading:
    """`read` parses one file. `tr` is the table's, which outranks the files' unless they differ."""
    parts, motions, lengths, useless = [], [], [], []
    for run in runs:
        try:
            scan, motion, length = _read(run, read, has_tr=not np.isnan(tr))
        except (NoSignal, TooShort) as error:
            useless.append(error)
        else:
            for part in scan.runs():  # CONN's file holds several
                parts.append(part)
                motions.append(motion)
                lengths.append(part.time_points or length)
    if not parts:
        raise useless[0]
    if len({part.is_matrix for part in parts}) > 1:
        raise InputError(
            f"{runs[0].path}: some of this subject's runs are series, and some matrices"
        )
    notes = ["a run with no signal or next to no volumes was passed over"] * bool(useless)
    weights = np.array(lengths) if np.isfinite(lengths).all() else np.ones(len(parts))
    trs = np.array([part.trs[0] for part in parts])
    known = trs[np.isfinite(trs)]
    if len(known) and np.ptp(known) > SAME_TR * known[0]:
        trs = np.where(np.isfinite(trs), trs, tr)
        if np.isnan(trs).any():
            raise InputError(f"{runs[0].path}: this subject's runs differ in TR, and one has none")
        tr = float(np.average(trs, weights=weights))
    else:
        if len(known) and abs(known[0] - tr) > SAME_TR * tr:
            notes.append("the table's TR was used, though the scan's own files give another")
        tr = known[0] if len(known) and np.isnan(tr) else tr
        trs[:] = np.nan
    moved = np.isfinite(motions)
    motion = np.average(np.array(motions)[moved], weights=weights[moved]) if moved.any() else np.nan
    return Reading(_joined(parts, weights, trs), parts, float(tr), float(motion), notes)


def _read(run: Run, read: Callable[[Path], Scan], has_tr: bool) -> tuple[Scan, float, float]:
    """The scan, its motion, and the length that its companions state."""
    if kind := kind_in_name(run.path):
        raise InputError(f"{run.path}: {not_pearson(kind)}")
    scan, facts = read(run.path), read_facts(run)
    with naming(run.path):
        tr = scan.trs[0] if np.isnan(facts.tr) else facts.tr
        if has_tr and not is_tr(tr):  # such as milliseconds, which the table puts right
            tr = np.nan
        for column, value in (("tr", tr), ("motion", facts.motion)):
            if not np.isnan(value) and (fault := schema.fault_in(column, f"{value:g}")):
                raise InputError(f"its {fault}")
        if facts.censored is not None and not scan.is_matrix:
            scan = censor(scan, facts.censored)
    return replace(scan, trs=(tr,) * len(scan.trs)), facts.motion, facts.length


def _joined(parts: list[Scan], weights: Array, trs: Array) -> Scan:
    if parts[0].is_matrix:
        shares = [w * np.outer(~p.empty, ~p.empty) for p, w in zip(parts, weights, strict=True)]
        total = sum(share * part.values for share, part in zip(shares, parts, strict=True))
        return Scan(np.asarray(total / np.maximum(sum(shares), 1e-9), np.float32), True)
    volumes = [np.arange(len(p.values)) if p.volumes is None else p.volumes for p in parts]
    return Scan(
        np.concatenate([part.values for part in parts]),
        volumes=np.concatenate(volumes),
        trs=tuple(trs.tolist()),
        ends=tuple(accumulate(len(part.values) for part in parts[:-1])),
    )
