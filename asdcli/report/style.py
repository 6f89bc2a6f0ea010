"""How figures look, and how they are saved."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure as Canvas

from asdcli._util.files import replacing

# Okabe and Ito's colours without yellow and black, then two of Paul Tol's.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255")
BASELINE_LINES = {
    "site_only": ("#9A9A9A", ":"),
    "motion_only": ("#666666", "-."),
    "phenotypes_only": ("#111111", "--"),
}
OTHER = "#B5C0CC"  # models past the last colour, which appear only beside their names
INK, RULE = "#333A42", "#AAB0B6"
WIDTH = 9.0  # inches, the page's
DPI = 150
MAX_LABEL = 64
STYLE: dict[Any, object] = {
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": RULE,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "text.parse_math": False,  # a site may have dollar signs in its name
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "asdcli",  # the same figure gives the same file
}


@dataclass(frozen=True)
class Palette:
    """One colour per model, throughout a report."""

    models: Sequence[str]  # at most as many as COLOURS, beside the baselines

    def colour(self, model: str) -> str:
        if model in BASELINE_LINES:
            return BASELINE_LINES[model][0]
        coloured = [name for name in self.models if name not in BASELINE_LINES]
        return COLOURS[coloured.index(model)] if model in coloured else OTHER

    def line(self, model: str) -> dict[str, str]:
        dashes = BASELINE_LINES[model][1] if model in BASELINE_LINES else "-"
        return {"color": self.colour(model), "linestyle": dashes, "label": model}


def canvas(height: float, width: float = WIDTH) -> Canvas:
    return Canvas(figsize=(width, height), layout="constrained")


def label(text: str, limit: int = MAX_LABEL) -> str:
    """One line that fits an axis. It loses its middle, since names often differ at the end."""
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[: limit - 15]}…{text[-14:]}"


def save(draw: Callable[[], Canvas], folder: Path, name: str, stamp: str) -> None:
    """Draw a figure in the report's style, whatever the user's own, and write SVG and PNG."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG has the browser's fonts
        figure = draw()
        if stamp:
            figure.suptitle(stamp, x=0.995, ha="right", fontsize=8, color="#8A5A00")
        with replacing(folder / f"{name}.png") as partial:
            figure.savefig(partial, dpi=DPI)
        figure.set_layout_engine("none")  # laying out is half of the work, and is done
        with replacing(folder / f"{name}.svg") as partial:
            figure.savefig(partial, dpi=DPI, metadata={"Date": None})
