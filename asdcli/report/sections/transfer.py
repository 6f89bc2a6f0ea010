"""For a recipe with a starting model: the cohort alone, that model frozen, and the two together."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.figure import Figure as Canvas

from asdcli._util import layout
from asdcli.analysis.checks import CHANCE
from asdcli.analysis.comparisons import compare_pairs
from asdcli.analysis.intervals import Sampling, intervals
from asdcli.fitting.transfer import ALONE, FROZEN, SIDES_FILE, TRANSFERRED
from asdcli.model.recipes import TRUST
from asdcli.report import style, words
from asdcli.report.figures.scores import dots
from asdcli.report.page import Block, Figure, Heading, Note, Section, Table
from asdcli.report.run import Run

LABELS = {ALONE: "Your cohort alone", FROZEN: "Frozen starting model", TRANSFERRED: "Transferred"}
METRICS = ("auc", "within_site_auc", "accuracy", "brier")


def sections(run: Run) -> list[Section]:
    models = [name for name in run.contenders if run.recipes[name].start_from]
    blocks: list[Block] = []
    for model in models:
        blocks += [Heading(model)] * (len(models) > 1)
        blocks += _blocks(run, model)
    return [Section("Starting from another model", blocks)] * bool(blocks)


def _blocks(run: Run, model: str) -> Iterator[Block]:
    folder = layout.TRAIN / model
    origin = run.origin_of(model)
    sides = run.read(folder / SIDES_FILE)
    sampling = Sampling.of(run.cohort.table, run.folds, run.params.split.scheme)
    found = intervals(sides, sampling, tuple(name for name in METRICS if name in run.metrics))
    yield (
        f"{model} starts from the model {origin.name}, which learnt to tell {origin.contrast} in "
        f"{origin.trained_on}. {_trust(run, model)}"
    )
    if origin.licence:
        yield Note(f"The model that this run saves inherits its licence: {origin.licence}.")
    if origin.site_warning:
        yield Note(origin.site_warning)
    aucs = found[found["metric"] == "auc"]
    yield Figure(
        f"transfer_{model}",
        "AUC on the same test subjects, with 95% intervals.",
        partial(_three_scores, aucs, run.palette.colour(model)),
    )
    shown = {"": list(LABELS.values())} | {
        words.METRIC_NAMES[str(metric)]: list(words.estimates(rows))
        for metric, rows in found.groupby("metric", sort=False)
    }
    caption = (
        "Your cohort alone is this recipe without its starting model, so it can differ a little "
        "from another recipe's score. The frozen model keeps its own threshold, which another "
        "scanner or pipeline can shift."
    )
    yield Table(f"transfer_{model}", caption, found, pd.DataFrame(shown))
    gains = compare_pairs(sides, {model: [(TRANSFERRED, ALONE), (TRANSFERRED, FROZEN)]}, sampling)
    for gain in gains[gains["metric"] == "auc"].itertuples():
        yield (
            f"Against {'your cohort alone' if gain.against == ALONE else 'the frozen model'}, "
            f"transfer changed AUC by {words.number(gain.difference, '+.3f')} "
            f"({words.span(gain.low, gain.high)}; {words.p_clause(gain.p_holm)})."
        )
    yield Note(
        f"Importance shows only what your cohort added to {model}: the starting model's score "
        "stays as it is while edges are shuffled."
    )


def _trust(run: Run, model: str) -> str:
    choices = run.read(layout.TRAIN / model / "choices.csv")
    trusts = choices.loc[choices["setting"] == TRUST, "value"].astype(float)
    if trusts.empty:
        fixed = run.recipes[model].classifier.model_dump()[TRUST]
        return f"Its trust in that model was set to {fixed:g}."
    return (
        f"The inner folds set its trust in that model at {trusts.median():.2f}, with a range of "
        f"{words.span(trusts.min(), trusts.max())} over training sets. At 0 it is your cohort "
        "alone, at 1 the frozen model alone, and at 0.5 your cohort is fitted to what the frozen "
        "model leaves unexplained."
    )


def _three_scores(aucs: pd.DataFrame, colour: str) -> Canvas:
    figure = style.canvas(1.5)
    axes = figure.subplots()
    dots(axes, aucs, [style.INK, style.INK, colour], [LABELS[side] for side in aucs["model"]])
    axes.axvline(CHANCE, color=style.RULE, linestyle="--", linewidth=1)
    axes.set_xlabel(words.METRIC_NAMES["auc"])
    return figure
