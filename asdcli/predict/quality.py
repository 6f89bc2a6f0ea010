"""What the checks found in a scan that they let through, for a reader to see."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from asdcli.bundle.contents import RANGED, TrainingData
from asdcli.bundle.reference import similarity
from asdcli.cohort.scans import Scan
from asdcli.cohort.schema import RANGES
from asdcli.connectivity.views import edges
from asdcli.model.fitted import Model
from asdcli.predict import checks
from asdcli.predict.checks import Checker
from asdcli.predict.results import NOT_CHECKED, PASSED, WARNING, Check

NAMES = {"age": "Age", "motion": "Motion", "tr": "Repetition time"}


def measured(
    data: TrainingData,
    model: Model,
    checked: Sequence[tuple[Checker, Scan]],
    known: Mapping[str, Any],
) -> Iterator[Check]:
    for checker, scan in checked:
        yield _length(checker, scan, known.get("tr", np.nan))
        yield _coverage(checker, scan)
        yield from _pattern(checker, scan)
    if checked and model.tolerates_preprocessing:
        yield Check("Preprocessing", "", "none: the model tolerates other filters", NOT_CHECKED)
    elif checked:
        yield Check("Preprocessing", "no difference found", "like the training scans'", PASSED)
    for name in (name for name in RANGED if name in data.ranges):
        (low, high), unit = data.ranges[name], RANGES[name][2]
        limit = f"{low:.3g} to {high:.3g} {unit} in training"
        if name in known:
            verdict = PASSED if low <= known[name] <= high else WARNING
            yield Check(NAMES[name], f"{known[name]:.3g} {unit}", limit, verdict)
        else:
            yield Check(NAMES[name], "not given", limit, NOT_CHECKED)


def _length(checker: Checker, scan: Scan, tr: float) -> Check:
    name, limit = f"Length, {checker.atlas.name}", f"{checker.fewest} time points or more"
    if scan.is_matrix:
        return Check(name, "a matrix doesn't show it", limit, NOT_CHECKED)
    minutes = "" if np.isnan(seconds := scan.seconds(tr)) else f", {seconds / 60:.1f} minutes"
    return Check(name, f"{scan.time_points} time points{minutes}", limit, PASSED)


def _coverage(checker: Checker, scan: Scan) -> Check:
    empty = scan.empty[checker.expected]
    return Check(
        f"Empty regions, {checker.atlas.name}",
        f"{empty.sum()} of {len(empty)}",
        f"warning over {checks.NOTABLY_EMPTY:.0%}, refusal over {checks.MOST_EMPTY:.0%}",
        WARNING if empty.sum() > checks.NOTABLY_EMPTY * len(empty) else PASSED,
    )


def _pattern(checker: Checker, scan: Scan) -> Iterator[Check]:
    reference, atlas = checker.reference, checker.atlas.name
    likeness, order = f"Likeness to the training mean, {atlas}", f"Left and right, {atlas}"
    if (usual := reference.low_similarity) < checks.NO_PATTERN:
        yield Check(likeness, "", "the training scans share no pattern", NOT_CHECKED)
        return
    own = edges(scan, reference.view)
    alike, low = similarity(own, reference.mean), checks.UNUSUAL * usual
    limit = f"warning under {low:.2f}, refusal under {checks.UNLIKE * usual:.2f}"
    yield Check(likeness, f"r = {alike:.2f}", limit, WARNING if alike < low else PASSED)
    if swapped := [similarity(own, mean) for mean in checker.mirrored.values()]:
        found = f"r = {max(swapped):.2f} when swapped"
        yield Check(order, found, f"refusal over {alike + checks.BETTER_BY:.2f}", PASSED)
    else:
        yield Check(order, "", "the atlas has no coordinates", NOT_CHECKED)
