"""What a report is made of, and how it becomes one HTML file with its figures and tables."""

import base64
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import pandas as pd
from matplotlib.figure import Figure as Canvas

from asdcli._util import files
from asdcli.report import manuscript, style, words
from asdcli.report.saving import save_figures

NUMERIC = re.compile(r"[<+−–]|\d[\d.,%]*( |\n|$)|$")


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Note:
    """One line on why something is absent or must be read with care."""

    text: str


@dataclass(frozen=True)
class Alert:
    """What may make the page's figures wrong."""

    text: str


@dataclass(frozen=True)
class Quote:
    """Text to copy."""

    paragraphs: Sequence[str]


@dataclass(frozen=True, eq=False)
class Attachment:
    """A text file, or a table that the page only names, saved as tables/NAME."""

    name: str
    caption: str
    content: str | pd.DataFrame

    def write(self, target: Path) -> None:
        if not isinstance(self.content, str):
            return files.write_spreadsheet(target, self.content)
        with files.replacing(target) as file:
            file.write_text(self.content, encoding="utf-8")


@dataclass(frozen=True)
class Card:
    question: str
    answer: str
    details: Sequence[str]


@dataclass(frozen=True)
class Cards:
    cards: Sequence[Card]


@dataclass(frozen=True)
class Flow:
    steps: Sequence[tuple[str, Sequence[str]]]  # who is left, and who then leaves


@dataclass(frozen=True, eq=False)
class Table:
    """Saved as tables/NAME.csv and .tex, and in tables.rtf. Models' names get their colours."""

    name: str
    caption: str
    data: pd.DataFrame
    shown: pd.DataFrame | None = None  # for the page, where that is less than the file holds

    @property
    def cells(self) -> pd.DataFrame:
        table = self.data if self.shown is None else self.shown
        return table.astype(object).map(_cell)

    @property
    def numeric(self) -> list[bool]:
        return [all(map(NUMERIC.match, column)) for _, column in self.cells.items()]


@dataclass(frozen=True)
class Figure:
    """Saved as figures/NAME.svg, .png and .pdf. Start `draw` from `style.canvas`."""

    name: str
    caption: str
    draw: Callable[[], Canvas]


# A string is a paragraph.
Block = str | Heading | Note | Alert | Quote | Attachment | Cards | Flow | Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str
    data: str  # what the results rest on; it heads the page and, if simulated, marks each figure
    simulated: bool
    sections: Sequence[Section]  # the first is the first screen
    colours: dict[str, str]  # by model

    def write(self, folder: Path, kept: Path | None = None) -> Path:
        """`kept` is a folder for the figures that the next page may have in common with this."""
        blocks = [block for section in self.sections for block in section.blocks]
        figures = [block for block in blocks if isinstance(block, Figure)]
        tables = [block for block in blocks if isinstance(block, Table)]
        attachments = [block for block in blocks if isinstance(block, Attachment)]
        attachments += self._for_manuscripts(tables)
        names = [f"figures/{figure.name}.{kind}" for figure in figures for kind in style.FORMATS]
        names += [f"tables/{table.name}.csv" for table in tables]
        names += [f"tables/{attachment.name}" for attachment in attachments]
        assert len(set(names)) == len(names), "two figures or tables share a name"
        files.claim(folder, ["report.html", *names])
        for attachment in attachments:
            attachment.write(folder / "tables" / attachment.name)
        for table in tables:
            marked = table.data.assign(data="simulated") if self.simulated else table.data
            files.write_spreadsheet(folder / "tables" / f"{table.name}.csv", _rounded(marked))
        drawings = {figure.name: figure.draw for figure in figures}
        save_figures(drawings, folder / "figures", "Simulated data" * self.simulated, kept)

        def embedded(figure: Figure) -> str:
            drawing = (folder / "figures" / f"{figure.name}.svg").read_bytes()
            return "data:image/svg+xml;base64," + base64.b64encode(drawing).decode()

        templates = jinja2.Environment(
            loader=jinja2.PackageLoader("asdcli.report"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        html = templates.get_template("report.html").render(
            page=self, embedded=embedded, kind=lambda block: type(block).__name__
        )
        with files.replacing(folder / "report.html") as file:
            file.write_text(html, encoding="utf-8")
        return folder / "report.html"

    def _for_manuscripts(self, tables: list[Table]) -> list[Attachment]:
        mark = "Simulated data. " * self.simulated
        shown = {t.name: manuscript.Shown(mark + t.caption, t.cells, t.numeric) for t in tables}
        texts = {f"{name}.tex": manuscript.latex(table, name) for name, table in shown.items()}
        texts |= {"tables.rtf": manuscript.rich_text(list(shown.values()))} if tables else {}
        return [Attachment(name, "", text) for name, text in texts.items()]


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    """To four decimals, or to four digits where that is finer, as for a small p."""

    def rounded(value: float) -> float:
        return float(f"{value:.4g}") if abs(value) < 0.1 else round(value, 4)

    return table.assign(**table.select_dtypes(float).map(rounded))


def _cell(value: object) -> str:
    if pd.isna(value):
        return words.MISSING
    return words.number(value) if isinstance(value, float) else str(value)
