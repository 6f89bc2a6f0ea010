"""Drawings of one scan's result."""

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure as Canvas

from asdcli.analysis.metrics import THRESHOLD
from asdcli.arrays import Array
from asdcli.report import words
from asdcli.report.figures.brain import BRAINS, SIGNED, glass_canvas, signed_scale
from asdcli.report.figures.scores import ROW
from asdcli.report.style import INK, RULE, canvas, label

SIDES = ScalarMappable(Normalize(-1.5, 1.5), SIGNED)  # +1 is towards a case


def position(quantiles: dict[str, Array], probability: float, case: str) -> Canvas:
    """`quantiles` are evenly spaced, under each class's name, the cases first."""
    figure = canvas(2.1)
    axes = figure.add_subplot()
    for place, (values, side) in enumerate(zip(quantiles.values(), (1, -1), strict=True)):
        low, median, high = np.quantile(values, (0.25, 0.5, 0.75))
        colour = SIDES.to_rgba(np.array([side]))[0]
        axes.barh(place, high - low, 0.6, low, color=colour, alpha=0.25)
        axes.vlines(median, place - 0.3, place + 0.3, color=colour, linewidth=2)
        axes.plot(values, [place] * len(values), "o-", color=colour, markersize=4, linewidth=0.8)
    axes.axvline(THRESHOLD, color=RULE, linestyle="--", linewidth=1, zorder=0)
    axes.axvline(probability, color=INK, linewidth=2)
    above = axes.get_xaxis_transform()
    axes.text(probability, 1.03, "this scan", ha="center", weight="bold", transform=above)
    axes.set_yticks((0, 1), [f"Held out: {label(name, 24)}" for name in quantiles])
    axes.set(xlim=(-0.01, 1.01), ylim=(1.6, -0.6), xlabel=f"Probability of {label(case, 28)}")
    axes.tick_params(axis="y", length=0)
    return figure


def regions(effects: Array, centres: Array, direction: str) -> Canvas:
    """On a glass brain, the largest on top."""
    from nilearn.plotting import plot_markers  # slow to import

    figure, limit = glass_canvas(), np.abs(effects).max() or 1
    order = np.argsort(np.abs(effects))
    plot_markers(
        effects[order],
        centres[order],
        node_size=3 + 130 * np.abs(effects[order]) / limit,
        node_cmap=SIGNED,
        node_vmin=-limit,
        node_vmax=limit,
        alpha=0.9,
        figure=figure,
        axes=BRAINS,
        colorbar=False,
    )
    signed_scale(figure, limit, direction)
    return figure


def steps(moves: pd.Series, case: str) -> Canvas:
    """Bars that each start where the last one ended, and then their sum."""
    figure = canvas(0.8 + ROW * (len(moves) + 1))
    axes, ends, places = figure.add_subplot(), moves.cumsum().to_numpy(), np.arange(len(moves) + 1)
    lengths, starts = np.append(moves, ends[-1]), np.append(ends - moves, 0)
    colours = [*SIDES.to_rgba(np.sign(moves.to_numpy())), INK]
    bars = axes.barh(places, lengths, 0.7, starts, color=colours)
    axes.bar_label(bars, [words.number(each, "+.2f") for each in lengths], padding=3, fontsize=8)
    axes.axvline(0, color=RULE, linewidth=1, zorder=0)
    axes.set_yticks(places, [*map(label, moves.index), "Log odds of this scan"])
    axes.use_sticky_edges = False
    axes.margins(x=0.1)
    axes.set(ylim=(len(moves) + 0.6, -0.6), xlabel=f"Log odds (+: towards {label(case, 28)})")
    axes.tick_params(axis="y", length=0)
    return figure
