"""Drawings of what the models use."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from asdcli.arrays import Array
from asdcli.atlases.atlas import UNKNOWN, Atlas
from asdcli.report import words
from asdcli.report.figures.scores import ROW, dots
from asdcli.report.style import COLOURS, INK, RULE, Palette, canvas, label
from asdcli.report.usage import NO_NETWORK

SIGNED, UNSIGNED = "RdBu_r", "Greys"
BRAINS = (0, 0.17, 1, 0.77)  # their place on a `glass_canvas`
DROP = "Drop in test AUC when shuffled"


def glass_brain(edges: pd.DataFrame, regions: pd.DataFrame, atlas: Atlas, case: str) -> Canvas:
    """Edges coloured by their pattern, over regions (`a` is the row) sized by their importance."""
    pattern, importance = np.zeros((atlas.size, atlas.size)), np.zeros(atlas.size)
    pattern[edges["region_a"], edges["region_b"]] = edges["pattern"]
    importance[regions["a"].astype(int)] = regions["importance"].fillna(0).clip(lower=0)
    centres = atlas.regions[["x", "y", "z"]].to_numpy()
    placed = np.isfinite(centres).all(axis=1)
    direction = f"Pattern: weaker (−) or stronger (+) in {label(case, 28)}"
    values = (pattern + pattern.T)[np.ix_(placed, placed)]
    return connectome(values, centres[placed], importance[placed], direction)


def connectome(
    values: Array, centres: Array, sizes: Array, direction: str, networks: pd.Series | None = None
) -> Canvas:
    """A symmetric matrix on a glass brain. Any `networks` colour the regions."""
    from nilearn.plotting import plot_connectome  # slow to import

    limit = np.abs(values).max() or 1
    names = [] if networks is None else list(networks.value_counts().index[: len(COLOURS)])
    colours = dict(zip(sorted(names), COLOURS, strict=False))
    figure = glass_canvas()
    plot_connectome(
        values,
        centres,
        node_color=INK if networks is None else [colours.get(name, INK) for name in networks],
        node_size=1 + 15 * bool(names) + 90 * sizes / (sizes.max() or 1),
        node_kwargs={"alpha": 0.9 if names else 0.7, "linewidths": 0},
        edge_cmap=SIGNED,
        edge_vmin=-limit,
        edge_vmax=limit,
        edge_kwargs={"linewidth": 1.6},
        figure=figure,
        axes=BRAINS,
        colorbar=False,
    )
    signed_scale(figure, limit, direction, 0.6 if names else 0.33)
    if networks is not None:
        colours |= {"the rest": INK} if networks.nunique() > len(names) else {}
        marks = [Line2D([], [], color=colour, marker="o", ls="") for colour in colours.values()]
        texts = [label(name, 20) for name in colours]
        figure.legend(marks, texts, loc="lower left", ncols=3, fontsize=8.5, handletextpad=0.1)
    return figure


def glass_canvas() -> Canvas:
    figure = canvas(3.7)
    figure.set_layout_engine("none")
    return figure


def signed_scale(figure: Canvas, limit: float, title: str, left: float = 0.33) -> None:
    scale = ScalarMappable(CenteredNorm(halfrange=limit), SIGNED)
    bar = figure.add_axes((left, 0.125, 0.34, 0.03))
    figure.colorbar(scale, bar, orientation="horizontal", label=title, ticks=MaxNLocator(5))


def top_groups(groups: pd.DataFrame, colour: str, case: str, more: str = "stronger") -> Canvas:
    """Importance, direction and stability, side by side, of regions, network pairs or measures."""
    figure = canvas(1.05 + ROW * len(groups))
    drop, direction, stability = figure.subplots(1, 3, sharey=True, width_ratios=(1.4, 1, 1))
    mean, error = groups["importance"], groups["importance_se"]
    bars = pd.DataFrame({"value": mean, "low": mean - error, "high": mean + error})
    dots(drop, bars, [colour] * len(groups), [*map(label, groups["name"])])
    places = np.arange(len(groups))
    signs = ScalarMappable(Normalize(-1.5, 1.5), SIGNED).to_rgba(np.sign(groups["pattern"]))
    direction.barh(places, groups["pattern"], 0.6, color=signs)
    stability.barh(places, groups["top_share"], 0.6, color=RULE)
    limit = 1.1 * groups["pattern"].abs().fillna(0).max() or 1
    drop.set_xlabel("Drop in test AUC\nwhen shuffled")
    direction.set(xlabel=f"Pattern (+: {more}\nin {label(case, 20)})", xlim=(-limit, limit))
    stability.set(xlabel="Share of folds\nin the top ten", xlim=(0, 1))
    for axes in (drop, direction, stability):
        axes.axvline(0, color=RULE, linewidth=1)
        axes.tick_params(axis="y", length=0)
        axes.locator_params(axis="x", nbins=3)
    return figure


def networks(pairs: pd.DataFrame, case: str) -> Canvas:
    """One model's importance and pattern, network by network."""
    figure = canvas(4.3)
    panels = figure.subplots(1, 2, sharey=True)
    titles = DROP, f"Pattern (+: stronger in {label(case, 20)})"
    for axes, column, title in zip(panels, ("importance", "pattern"), titles, strict=True):
        _network_matrix(axes, pairs, column)
        figure.colorbar(axes.images[0], ax=axes, shrink=0.8, ticks=MaxNLocator(5))
        axes.set_title(title)
    return figure


def agreement(correlations: pd.DataFrame, palette: Palette) -> Canvas:
    size = len(correlations)
    figure = canvas(1.9 + 0.36 * size, 3.6 + 0.5 * size)
    axes = figure.add_subplot()
    names = [label(model, 28) for model in correlations.index]
    axes.imshow(correlations, cmap=UNSIGNED, vmin=0, vmax=2, aspect="auto")
    for (row, column), value in np.ndenumerate(correlations.to_numpy()):
        axes.text(column, row, words.number(value, ".2f"), ha="center", va="center")
    axes.scatter([-0.65] * size, range(size), c=[*map(palette.colour, correlations.index)])
    axes.set_xlim(-0.8, size - 0.5)
    _name_cells(axes, names)
    return figure


def _network_matrix(axes: Axes, pairs: pd.DataFrame, column: str) -> None:
    names = sorted({*pairs["a"], *pairs["b"]})
    first, second = (pd.Index(names).get_indexer(pairs[end]) for end in "ab")
    matrix = np.full((len(names), len(names)), np.nan)
    matrix[first, second] = matrix[second, first] = pairs[column]
    limit = np.abs(np.nan_to_num(matrix)).max() or 1
    signed = column == "pattern"
    axes.imshow(matrix, cmap=SIGNED if signed else UNSIGNED, vmin=-limit * signed, vmax=limit)
    _name_cells(axes, [NO_NETWORK if name == UNKNOWN else label(name, 22) for name in names])
    lines = np.arange(len(names) + 1) - 0.5
    for draw in (axes.hlines, axes.vlines):
        draw(lines, lines[0], lines[-1], color="#E0E3E6", linewidth=0.6, clip_on=False)


def _name_cells(axes: Axes, names: list[str]) -> None:
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
