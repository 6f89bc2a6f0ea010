"""What a bundle's fits need of a subject, and which of them suits one."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from asdcli._util.logistic import is_flat
from asdcli.bundle.contents import RANGED, Bundle
from asdcli.cohort.scans import Scan
from asdcli.cohort.schema import RANGES
from asdcli.errors import InputError
from asdcli.model.fitted import Model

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


def _lacking(
    bundle: Bundle, model: Model, scans: Mapping[str, Scan], known: Mapping[str, Any]
) -> Iterator[str]:
    yield from (f"a {atlas} scan" for atlas in model.atlases if atlas not in scans)
    if any(v.needs_series and v.atlas in scans and scans[v.atlas].is_matrix for v in model.views):
        yield "time series, not a correlation matrix"
    if "tr" not in known and any(
        view.band_pass and (view.atlas not in scans or np.isnan(scans[view.atlas].trs).any())
        for view in model.views
    ):
        yield "the repetition time (--tr)"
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
                f"{name} {known[name]:g} is outside the training range, {low:.3g} to {high:.3g} "
                f"{RANGES[name][2]}"
            )
    if absent := [
        name for name in phenotypes_of(bundle, model) if name not in (*known, "site", "tr")
    ]:
        yield (
            f"no {', '.join(absent)} given; the training average stands in, so the model may do "
            "worse than its quoted score"
        )
    for atlas in scans:
        if atlas not in model.atlases:
            yield f"its {atlas} scan was not used: no model takes these inputs together"
    if len({scan.time_points for scan in scans.values()} - {None}) > 1:
        yield f"its {' and '.join(scans)} series differ in length, so they may not be one scan"
