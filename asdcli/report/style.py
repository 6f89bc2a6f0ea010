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
BASELINE_LINES = (
    ("#9A9A9A", ":"),
    ("#666666", "-."),
    ("#111111", "--"),
    ("#8C7B6B", "--"),
    ("#5E5247", ":"),
    ("#BDB2A7", "-."),
)
OTHER = "#B5C0CC"  # models past the last colour, which appear only beside their names
INK, RULE = "#333A42", "#AAB0B6"
WIDTH = 9.0  # inches, the page's
DPI = 300
FORMATS = ("png", "svg", "pdf")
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
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "svg.hashsalt": "asdcli",  # the same figure gives the same file
}


@dataclass(frozen=True)
class Palette:
    """One colour per model, throughout a report."""

    models: Sequence[str]  # at most as many as COLOURS, beside the baselines
    baselines: Sequence[str] = ()

    def colour(self, model: str) -> str:
        return self.line(model)["color"]

    def line(self, model: str) -> dict[str, str]:
        coloured = [name for name in self.models if name not in self.baselines]
        colour, dashes = COLOURS[coloured.index(model)] if model in coloured else OTHER, "-"
        if model in self.baselines:
            colour, dashes = BASELINE_LINES[self.baselines.index(model) % len(BASELINE_LINES)]
        return {"color": colour, "linestyle": dashes, "label": model}


def canvas(height: float, width: float = WIDTH) -> Canvas:
    return Canvas(figsize=(width, height), layout="constrained")


def label(text: str, limit: int = MAX_LABEL) -> str:
    """One line that fits an axis. It loses its middle, since names often differ at the end."""
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[: limit - 15]}…{text[-14:]}"


def save(draw: Callable[[], Canvas], folder: Path, name: str, stamp: str) -> None:
    """Draw a figure in the report's style, whatever the user's own, and write each of FORMATS."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG has the browser's fonts
        figure = draw()
        if stamp:
            figure.suptitle(stamp, x=0.995, ha="right", fontsize=8, color="#8A5A00")
        with replacing(folder / f"{name}.png") as partial:
            figure.savefig(partial, dpi=DPI, pil_kwargs={"compress_level": 3})
        figure.set_layout_engine("none")  # laying out is half of the work, and is done
        with replacing(folder / f"{name}.svg") as partial:
            figure.savefig(partial, dpi=DPI, metadata={"Date": None})
        with replacing(folder / f"{name}.pdf") as partial:
            figure.savefig(partial, dpi=DPI, metadata={"CreationDate": None})
