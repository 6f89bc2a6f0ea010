"""The studies' own drawings."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Canvas

from asdcli.arrays import Array
from asdcli.params import Classes
from asdcli.report import words
from asdcli.report.figures.scores import ROW, dots
from asdcli.report.style import INK, RULE, canvas
from asdcli.studies.base import with_interval

# A study has more models than there are colours, so its figures are drawn in ink.
DASHES = (":", "-.", "--", "-")
PERPLEXITY = 30


def beside_published(table: pd.DataFrame, metric: str) -> Canvas:
    figure = canvas(1.0 + ROW * len(table))
    axes = figure.subplots()
    dots(axes, with_interval(table, metric), [INK] * len(table), list(table["model"]))
    published = table[f"published_{metric}"]
    axes.scatter(
        published, np.arange(len(table)), marker="x", color=INK, zorder=4, label="published"
    )
    axes.set_xlabel(words.METRIC_NAMES[metric])
    figure.legend(loc="outside right upper")
    return figure


def roc_panels(roc: pd.DataFrame, panels: dict[str, dict[str, str]]) -> Canvas:
    """`panels` gives each panel's title, and its models with their legend entries."""
    figure = canvas(2.9)
    for axes, (title, models) in zip(
        figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True
    ):
        for (model, text), dashes in zip(models.items(), DASHES, strict=True):
            curve = roc.loc[roc["model"] == model, ["false_positive_rate", "true_positive_rate"]]
            axes.plot(*curve.to_numpy().T, dashes, color=INK, linewidth=1.1, label=text)
        axes.plot([0, 1], [0, 1], color=RULE, linewidth=0.8)
        axes.set(title=title, xlabel="1 − specificity", xticks=(0, 0.5, 1))
    figure.axes[0].set_ylabel("Sensitivity")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(DASHES))
    return figure


def sweep(table: pd.DataFrame) -> Canvas:
    figure = canvas(2.8)
    sizes = table["edges_kept"]
    for axes, metric in zip(figure.subplots(1, 2), ("accuracy", "auc"), strict=True):
        low, high = table[f"{metric}_low"], table[f"{metric}_high"]
        axes.fill_between(sizes, low, high, color=INK, alpha=0.12, linewidth=0)
        axes.plot(sizes, table[metric], color=INK, marker="o", markersize=4)
        axes.set(xlabel="Edges kept", ylabel=words.METRIC_NAMES[metric])
    return figure


def tsne_panels(spaces: dict[str, Array], cases: Array, classes: Classes) -> Canvas:
    from sklearn.manifold import TSNE

    figure = canvas(3.8)
    embedder = TSNE(perplexity=min(PERPLEXITY, (len(cases) - 1) / 3), random_state=0)
    for axes, (title, points) in zip(figure.subplots(1, len(spaces)), spaces.items(), strict=True):
        flat = embedder.fit_transform(points)
        axes.scatter(*flat[cases].T, s=16, color=INK, label=classes.case)
        axes.scatter(*flat[~cases].T, s=16, facecolor="white", edgecolor=INK, label=classes.control)
        axes.set(title=title, xticks=[], yticks=[])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    return figure


def inflation(table: pd.DataFrame) -> Canvas:
    """An arrow from the honest accuracy to the shortcut's, on real and on shuffled diagnoses."""
    parts = table.groupby("diagnoses", sort=False)
    figure = canvas(1.2 + 1.3 * ROW * len(table) / parts.ngroups)
    for axes, (diagnoses, rows) in zip(
        figure.subplots(1, parts.ngroups, sharex=True, sharey=True), parts, strict=True
    ):
        honest, leaked, places = (
            rows["honest_accuracy"],
            rows["shortcut_accuracy"],
            range(len(rows)),
        )
        axes.hlines(places, honest, leaked, color=RULE)
        axes.scatter(honest, places, facecolor="white", edgecolor=INK, zorder=3, label="honest")
        axes.scatter(leaked, places, color=INK, s=14, zorder=4, label="with the shortcut")
        axes.axvline(0.5, color=RULE, linestyle="--", linewidth=1)
        axes.set_yticks(places, rows["shortcut"] + " (" + rows["model"] + ")")
        axes.set(
            title=f"{diagnoses.capitalize()} diagnoses",
            xlabel="Accuracy",
            ylim=(len(rows) - 0.5, -0.5),
        )
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
