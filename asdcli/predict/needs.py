"""What a bundle's fits need of a subject, and which of them suits one."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from asdcli._util.logistic import is_flat
from asdcli.bundle.contents import RANGED, Bundle
from asdcli.cohort.scans import Scan
from asdcli.cohort.schema import RANGES
from asdcli.connectivity.views import View
from asdcli.errors import InputError
from asdcli.model.fitted import Model
from asdcli.predict.measures import MEASURES

FLAT = (
    "the model did no better than chance in its inner folds, so it gives everyone the same "
    "probability and the same call. The AUC goes by its raw scores"
)


def best_model(bundle: Bundle, scans: Mapping[str, Scan], known: Mapping[str, Any]) -> Model:
    """The model that uses most of what the subject has."""
    lacking = {model: list(_lacking(bundle, model, scans, known)) for model in bundle.models}
    if usable := [model for model, lacks in lacking.items() if not lacks]:
        return max(
            usable, key=lambda model: (len(model.atlases), len(model.views), model.needs_age)
        )
    fewest = min(lacking.values(), key=len)
    raise InputError(f"the model needs {' and '.join(fewest)}")


def can_have(view: View, scans: Mapping[str, Scan], known: Mapping[str, Any]) -> bool:
    if view.is_table:
        return view.atlas in known.get(MEASURES, ())
    if (scan := scans.get(view.atlas)) is None or (view.needs_series and scan.is_matrix):
        return False
    return _has_tr(scan, known) or not view.band_pass


def _has_tr(scan: Scan | None, known: Mapping[str, Any]) -> bool:
    return "tr" in known or not (scan is None or np.isnan(scan.trs).any())


def _lacking(
    bundle: Bundle, model: Model, scans: Mapping[str, Scan], known: Mapping[str, Any]
) -> Iterator[str]:
    usable = [view for view in model.views if can_have(view, scans, known)]
    if not model.recipe.fallbacks.refit:
        if model.views and not ((usable and scans.keys() & model.atlases) or not model.atlases):
            yield f"a scan in {' or '.join(model.atlases)}"
        elif model.views and not usable:
            yield f"its {' or '.join(model.tables)} (--measures)"
    else:
        yield from (f"a {atlas} scan" for atlas in model.atlases if atlas not in scans)
        if any(
            v.needs_series and v.atlas in scans and scans[v.atlas].is_matrix for v in model.views
        ):
            yield "time series, not a correlation matrix"
        if any(v.band_pass and not _has_tr(scans.get(v.atlas), known) for v in model.views):
            yield "the repetition time (--tr)"
        if not (model.recipe.takes_lacking and model.atlases):
            absent = (name for name in model.tables if name not in known.get(MEASURES, ()))
            yield from (f"its {name} (--measures)" for name in absent)
    if model.needs_age and "age" not in known:
        yield "an age (--age)"
    if not model.views and (names := phenotypes_of(bundle, model)) and not set(names) & set(known):
        yield f"at least one of {', '.join(names)}"


def phenotypes_of(bundle: Bundle, model: Model) -> list[str]:
    """Every column of a subject's row that can change this model's score.

    One that no training subject had can't, whatever the recipe asks for.
    """
    steps = [s for s in model.recipe.steps if "site" not in s.phenotypes or bundle.data.sites > 1]
    names = replace(model, recipe=replace(model.recipe, steps=tuple(steps))).phenotypes
    return [name for name in names if name in bundle.data.ranges or name not in RANGED]


def cautions(
    bundle: Bundle, model: Model, scans: Mapping[str, Scan], known: Mapping[str, Any]
) -> Iterator[str]:
    if bundle.data.simulated:
        yield "the model was trained on SIMULATED data, so this says nothing about a real person"
    if is_flat(model.calibration):
        yield FLAT
    for name, (low, high) in bundle.data.ranges.items():
        if name in known and not low <= known[name] <= high:
            yield (
                f"{name} {known[name]:.3g} is outside the training range, {low:.3g} to {high:.3g} "
                f"{RANGES[name][2]}"
            )
    if absent := [
        name for name in phenotypes_of(bundle, model) if name not in (*known, "site", "tr")
    ]:
        yield (
            f"no {', '.join(absent)} given; the training average stands in, so the model may do "
            "worse than its quoted score"
        )
    if lacks := [view for view in model.views if not can_have(view, scans, known)]:
        names = (f"band-passed {v.atlas}" if v.atlas in scans else v.atlas for v in lacks)
        remedy = ". --measures names a table's files" * any(view.is_table for view in lacks)
        yield (
            f"it has no {' or '.join(dict.fromkeys(names))}, so it was scored on its other views, "
            f"and the model may do worse than its quoted score{remedy}"
        )
    for atlas in scans:
        if atlas not in model.atlases:
            yield f"its {atlas} scan was not used: no model takes these inputs together"
    if len({scan.time_points for scan in scans.values()} - {None}) > 1:
        yield f"its {' and '.join(scans)} series differ in length, so they may not be one scan"
