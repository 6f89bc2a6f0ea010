"""What more people would buy."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from asdcli.analysis.checks import CHANCE
from asdcli.analysis.learning import CURVE_COLUMNS, extrapolated, people_needed
from asdcli.report import words
from asdcli.report.figures import scores
from asdcli.report.page import Block, Figure, Note, Section, Table
from asdcli.report.run import Run

TITLE = "Sample size"
DRAWN_TIMES, QUOTED_TIMES = 8, 100  # the training set's size; further out, a number means nothing


def sections(run: Run) -> list[Section]:
    if not run.params.evaluate.learning_curve:
        return []
    curve, gain = run.learning
    if curve.empty or gain.empty:
        why = "the training sets are too small to halve"
        why = why if run.uses_imaging(run.best) else f"{run.best} uses no imaging"
        return [Section(TITLE, [Note(f"There is no learning curve: {why}.")])]
    return [Section(TITLE, list(_blocks(run, curve, gain)))]


def _blocks(run: Run, curve: pd.DataFrame, gain: pd.DataFrame) -> Iterator[Block]:
    smallest, largest = curve["trained"].iloc[[0, -1]]
    doubling = gain.iloc[0] / np.log2(largest / smallest)
    yield (
        f"From {smallest:,.0f} to {largest:,.0f} training {run.unit}s, each doubling changed the "
        f"AUC of {run.best} by {words.number(doubling['difference'], '+.3f')} (95% interval "
        f"{words.span(doubling['low'], doubling['high'], '+.3f')})."
    )
    rises = doubling["difference"] > 0 and curve["low"].iloc[-1] > CHANCE
    sizes = largest * np.geomspace(1, DRAWN_TIMES, 20 * int(rises))
    beyond = dict(zip(CURVE_COLUMNS, (sizes, *extrapolated(curve, gain, sizes)), strict=True))
    kept = "Tuning was not repeated"
    if run.recipes[run.best].keeps_kernels:
        kept += ", nor were the steps that read no diagnosis, such as harmonization"
    caption = (
        f"{run.best}, retrained on random subsets of each training set and tested on the same "
        f"people. {kept}. Bars and the band are 95% intervals."
    )
    colour = run.palette.colour(run.best)
    draw = partial(scores.learning, curve, pd.DataFrame(beyond), colour, run.unit)
    yield Figure("learning_curve", caption, draw)
    shown = {f"Training {run.unit}s": curve["trained"].map("{:,.0f}".format)}
    shown["AUC"] = words.estimates(curve)
    yield Table("learning_curve", "The same as a table.", curve, pd.DataFrame(shown))
    if not rises:
        yield Note("The curve is not extrapolated, since it doesn't rise clear of chance.")
    elif len(needed := people_needed(curve, gain, run.params.evaluate.target_aucs)):
        if doubling["low"] <= 0:
            yield Note("The curve may well be flat, so these data set no upper limit on the need.")
        yield _needed(run, needed, QUOTED_TIMES * largest)


def _needed(run: Run, needed: pd.DataFrame, most: float) -> Table:
    def rough(count: float) -> str:
        return f"{float(f'{min(count, most):.2g}'):,.0f}"

    def cell(count: float) -> str:
        return rough(count) + " or more" * int(count > most)

    ends = needed[["low", "high"]].to_numpy()
    shown = {
        "AUC": needed["auc"].map("{:g}".format),
        f"Training {run.unit}s needed": needed["people"].map(cell),
        "95% interval": [cell(a) + f" to {cell(b)}" * int(a <= most) for a, b in ends],
    }
    caption = (
        "These estimates assume that the error, 1 − AUC, keeps falling at the same rate, in people "
        "like these. Real curves level off, so read each as the least that would do. The intervals "
        "allow only for sampling error."
    )
    counts = needed.drop(columns="auc")
    data = needed.assign(**counts.where(counts <= most).round())
    return Table("people_needed", caption, data, pd.DataFrame(shown))
