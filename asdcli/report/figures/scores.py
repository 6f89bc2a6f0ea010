"""Drawings of how well the models do."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator

from asdcli._util.logistic import sigmoid
from asdcli.analysis.checks import CHANCE
from asdcli.analysis.evidence import Evidence
from asdcli.analysis.subsets import count_columns
from asdcli.params import Classes
from asdcli.report import words
from asdcli.report.style import INK, RULE, Palette, canvas, label

ROW = 0.23  # inches


def dots(axes: Axes, rows: pd.DataFrame, colours: list[str], labels: list[str]) -> None:
    """A dot at each row's `value` and a bar from `low` to `high`, the first row on top."""
    places = np.arange(len(rows))
    axes.hlines(places, rows["low"], rows["high"], colors=colours, linewidth=1.8)
    axes.scatter(rows["value"], places, c=colours, s=30, zorder=3)
    axes.set_yticks(places, labels)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", color="#E8EAED")
    axes.set_axisbelow(True)


def ranking(evidence: Evidence, metrics: list[str], models: list[str], palette: Palette) -> Canvas:
    figure = canvas(0.8 + ROW * len(models))
    (panels,) = figure.subplots(1, len(metrics), sharex=True, sharey=True, squeeze=False)
    colours = [palette.colour(model) for model in models]
    for axes, metric in zip(panels, metrics, strict=True):
        dots(axes, evidence.scores(metric).loc[models], colours, [*map(label, models)])
        axes.axvline(CHANCE, color=RULE, linestyle="--", linewidth=1)
        axes.set_xlabel(words.METRIC_NAMES[metric])
    return figure


def roc_and_calibration(
    evidence: Evidence,
    models: list[str],
    palette: Palette,
    case: str,
    line: tuple[float, float] | None = None,
) -> Canvas:
    """The first model has a band, and any `line`: a slope and an intercept in log odds."""
    figure = canvas(3.7)
    left, right = figure.subplots(1, 2)
    for model in models:
        roc, smooth = (t[t["model"] == model] for t in (evidence.roc, evidence.smooth_reliability))
        left.plot(roc["false_positive_rate"], roc["true_positive_rate"], **palette.line(model))
        if model in palette.models:
            right.plot(smooth["predicted"], smooth["observed"], lw=1.1, **palette.line(model))
        if model == models[0]:
            colour, bins = palette.colour(model), evidence.reliability.query("model == @model")
            right.scatter(bins["predicted"], bins["observed"], s=14, c=colour, zorder=3)
            band = smooth[["predicted", "low", "high"]].to_numpy(float).T
            right.fill_between(*band, color=colour, alpha=0.15, linewidth=0)
    if line:
        log_odds, colour = np.linspace(-6, 6, 121), palette.colour(models[0])
        right.plot(sigmoid(log_odds), sigmoid(np.polyval(line, log_odds)), "--", c=colour, lw=1.1)
    band = evidence.roc_bands[evidence.roc_bands["model"] == models[0]]
    rates, low, high = band[["false_positive_rate", "low", "high"]].to_numpy(float).T
    left.fill_between(rates, low, high, color=palette.colour(models[0]), alpha=0.15, linewidth=0)
    for axes in (left, right):
        axes.plot([0, 1], [0, 1], color=RULE, linewidth=0.8, zorder=0)
        axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    left.set(title="ROC", xlabel="1 − specificity", ylabel="Sensitivity")
    observed = f"Share with {label(case, 28)}"
    right.set(title="Calibration", xlabel="Predicted probability", ylabel=observed)
    aucs = evidence.scores("auc")["value"]
    entries = [f"{label(model, 28)} ({words.number(aucs[model], '.2f')})" for model in models]
    figure.legend(left.lines[:-1], entries, title="Model (AUC)", loc="outside right center")
    return figure


def confusion(counts: pd.DataFrame, colour: str) -> Canvas:
    """One model's rows of the table of that name, shaded by their share of the diagnosis."""
    figure = canvas(2.5, 4.0)
    axes, cells = figure.add_subplot(), counts["subjects"].to_numpy(float).reshape(2, 2)
    shares = cells / cells.sum(axis=1, keepdims=True)
    shades = LinearSegmentedColormap.from_list("", ["white", colour])
    axes.pcolormesh(shares, cmap=shades, vmin=0, vmax=1.6)
    for (row, column), count in np.ndenumerate(cells):
        text = f"{count:g}\n{shares[row, column]:.0%}"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center")
    names = [label(name, 16) for name in counts["prediction"][:2]]
    axes.set_xticks((0.5, 1.5), names)
    axes.set_yticks((0.5, 1.5), names)
    axes.set(xlabel="Prediction", ylabel="Diagnosis", ylim=(2, 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def permutation_null(null: pd.Series, observed: float, colour: str) -> Canvas:
    figure = canvas(2.5, 6.0)
    axes = figure.add_subplot()
    axes.hist(null.dropna(), bins=50, range=(0, 1), color=RULE, label="permuted")
    axes.axvline(observed, color=colour, linewidth=2, label="real diagnoses")
    axes.set(xlabel="AUC", ylabel="Permutations", xlim=(0, 1.01))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.legend(loc="outside right upper")
    return figure


def learning(curve: pd.DataFrame, beyond: pd.DataFrame, colour: str, unit: str) -> Canvas:
    """Both have `trained`, `value`, `low` and `high`. `beyond` is the extrapolation, if any."""
    figure = canvas(3.2, 6.5)
    axes = figure.add_subplot()
    axes.vlines(curve["trained"], curve["low"], curve["high"], colors=colour, linewidth=1.8)
    axes.plot(curve["trained"], curve["value"], "o-", color=colour, label="measured")
    if len(beyond):
        axes.plot(beyond["trained"], beyond["value"], "--", color=colour, label="extrapolated")
        band = beyond[["trained", "low", "high"]].to_numpy().T
        axes.fill_between(*band, color=colour, alpha=0.15, linewidth=0)
    axes.axhline(CHANCE, color=RULE, linestyle="--", linewidth=1)
    axes.set_xscale("log", base=2)
    doublings = np.log2(axes.get_xlim() / curve["trained"].to_numpy()[-1])
    ticks = curve["trained"].iloc[-1] * 2.0 ** np.arange(np.ceil(doublings[0]), doublings[1])
    axes.set_xticks(ticks, [f"{tick:,.0f}" for tick in ticks])
    axes.set(xlabel=f"Training {unit}s", ylabel="Test AUC")
    axes.legend(loc="upper left")
    return figure


def training(curves: pd.DataFrame, palette: Palette) -> Canvas:
    """`curves` has model, epoch, and the mean, min and max of the loss over folds."""
    models = list(curves["model"].unique())
    columns = min(len(models), 4)
    rows = -(-len(models) // columns)
    figure = canvas(0.2 + 2.3 * rows, min(9, 4.0 * columns))
    for place, model in enumerate(models, start=1):
        axes, own = figure.add_subplot(rows, columns, place), curves[curves["model"] == model]
        colour = palette.colour(model)
        axes.fill_between(own["epoch"], own["min"], own["max"], color=colour, alpha=0.2, lw=0)
        axes.plot(own["epoch"], own["mean"], color=colour, marker="." if len(own) < 15 else "")
        axes.set(title=label(model, 26), xlabel="Epoch", ylabel="Training loss", ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def forest(sites: pd.DataFrame, classes: Classes, overall: float, colour: str) -> Canvas:
    """One model's AUC, sensitivity and specificity by site, from the table of subsets."""
    counts = sites.drop_duplicates("subset")
    figure = canvas(0.9 + ROW * len(counts))
    panels = figure.subplots(1, 3, sharey=True, width_ratios=(1.6, 1, 1))
    sizes = counts[["subset", *count_columns(classes)]].to_numpy()
    labels = [f"{label(site, 28)}  ({cases} / {controls})" for site, cases, controls in sizes]
    for axes, (metric, rows) in zip(panels, sites.groupby("metric", sort=False), strict=True):
        dots(axes, rows, [colour] * len(rows), labels)
        axes.set(xlabel=words.METRIC_NAMES[metric], xlim=(-0.04, 1.04))
        axes.set_xticks((0, 0.5, 1), ("0", "0.5", "1"))
        for place in np.flatnonzero(rows["value"].isna()):
            axes.text(0, place, "too few", va="center", color=INK, fontsize=8)
    panels[0].axvline(CHANCE, color=RULE, linestyle="--", linewidth=1)
    panels[0].axvline(overall, color=colour, linewidth=1, alpha=0.6)
    return figure


def site_means(means: pd.DataFrame) -> Canvas:
    """Subjects' mean connectivity by site, before and after harmonization."""
    sites = sorted(means["site"].unique())
    stages = means.groupby("stage", sort=False)
    figure = canvas(1.1 + ROW * len(sites), 3 + 3 * stages.ngroups)
    panels = figure.subplots(1, stages.ngroups, sharex=True, sharey=True, squeeze=False)[0]
    for axes, (stage, rows) in zip(panels, stages, strict=True):
        rows = rows.set_index("site").reindex(sites)
        mean, sd = rows["mean"], rows["sd"]
        bars = pd.DataFrame({"value": mean, "low": mean - sd, "high": mean + sd})
        dots(axes, bars, [INK] * len(sites), [label(site, 28) for site in sites])
        axes.set(title=f"{stage.capitalize()} harmonization", xlabel="Mean connectivity")
    return figure
