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
    """The fit that uses most of what the subject has."""
    lacking = {fit: list(_lacking(bundle, fit, scans, known)) for fit in bundle.models}
    if usable := [fit for fit, lacks in lacking.items() if not lacks]:
        return max(usable, key=lambda fit: (len(fit.atlases), len(fit.views), fit.needs_age))
    fewest = min(lacking.values(), key=len)
    raise InputError(f"the model needs {' and '.join(fewest)}")


def _lacking(
    bundle: Bundle, fit: Model, scans: Mapping[str, Scan], known: Mapping[str, Any]
) -> Iterator[str]:
    yield from (f"a {atlas} scan" for atlas in fit.atlases if atlas not in scans)
    if any(v.needs_series and v.atlas in scans and scans[v.atlas].is_matrix for v in fit.views):
        yield "time series, not a correlation matrix"
    if "tr" not in known and any(
        view.band_pass and (view.atlas not in scans or np.isnan(scans[view.atlas].trs).any())
        for view in fit.views
    ):
        yield "the repetition time (--tr)"
    if fit.needs_age and "age" not in known:
        yield "an age (--age)"
    if not fit.views and (names := phenotypes_of(bundle, fit)) and not set(names) & set(known):
        yield f"at least one of {', '.join(names)}"


def phenotypes_of(bundle: Bundle, fit: Model) -> list[str]:
    """Every column of a subject's row that can change this fit's score.

    One that no training subject had can't, whatever the recipe asks for.
    """
    steps = [s for s in fit.recipe.steps if "site" not in s.phenotypes or bundle.data.sites > 1]
    names = replace(fit, recipe=replace(fit.recipe, steps=tuple(steps))).phenotypes
    return [name for name in names if name in bundle.data.ranges or name not in RANGED]


def cautions(
    bundle: Bundle, fit: Model, scans: Mapping[str, Scan], known: Mapping[str, Any]
) -> Iterator[str]:
    if bundle.data.simulated:
        yield "the model was trained on SIMULATED data, so this says nothing about a real person"
    if is_flat(fit.calibration):
        yield FLAT
    for name, (low, high) in bundle.data.ranges.items():
        if name in known and not low <= known[name] <= high:
            yield (
                f"{name} {known[name]:g} is outside the training range, {low:.3g} to {high:.3g} "
                f"{RANGES[name][2]}"
            )
    if absent := [
        name for name in phenotypes_of(bundle, fit) if name not in (*known, "site", "tr")
    ]:
        yield (
            f"no {', '.join(absent)} given; the training average stands in, so the model may do "
            "worse than its quoted score"
        )
    for atlas in scans:
        if atlas not in fit.atlases:
            yield f"its {atlas} scan was not used: the model has no fit for these inputs together"
    if len({scan.time_points for scan in scans.values()} - {None}) > 1:
        yield f"its {' and '.join(scans)} series differ in length, so they may not be one scan"
