"""The page's tables, as it shows them, for a manuscript in LaTeX or in Word."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "*": "{*}", "−": "$-$", "–": "--"},
    **{"±": r"$\pm$", "×": r"$\times$", "·": r"$\cdot$", "→": r"$\to$", "\xa0": "~"},
}
WIDEST_UNWRAPPED = 40  # characters; a column with longer text is set as paragraphs
PAGE_TWIPS = 14_000  # the width of a landscape page inside its margins


class Shown(NamedTuple):
    caption: str
    cells: pd.DataFrame  # text, in which a second line qualifies the first
    numeric: list[bool]

    @property
    def rows(self) -> list[list[str]]:
        """The header, and then the body."""
        lines = [list(map(str, self.cells.columns)), *self.cells.to_numpy().tolist()]
        return [[re.sub(r"(?s)\n(.+)", r" (\1)", cell) for cell in line] for line in lines]

    @property
    def widths(self) -> list[int]:
        return [max(map(len, column)) for column in zip(*self.rows, strict=True)]


def latex(table: Shown, label: str) -> str:
    def escaped(text: str) -> str:
        return "".join(LATEX.get(mark, mark) for mark in text.replace("\n", " "))

    columns = "".join(
        "r" if is_number else "p{0.3\\linewidth}" if width > WIDEST_UNWRAPPED else "l"
        for is_number, width in zip(table.numeric, table.widths, strict=True)
    )
    header, *body = (" & ".join(map(escaped, row)) + r" \\" for row in table.rows)
    lines = [
        r"% Needs \usepackage{adjustbox,booktabs}.",
        r"\begin{table}\centering",
        rf"\caption{{{escaped(table.caption)}}}\label{{tab:{label}}}",
        r"\begin{adjustbox}{max width=\linewidth, max totalheight=0.85\textheight}",
        rf"\begin{{tabular}}{{{columns}}}\toprule",
        *(header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}\end{adjustbox}\end{table}",
    ]
    return "\n".join(lines) + "\n"


def rich_text(tables: Sequence[Shown]) -> str:
    """One RTF document, which Word opens as tables that can be edited."""
    lines = [r"{\rtf1\ansi\deff0{\fonttbl{\f0 Arial;}}\paperw15840\paperh12240\landscape"]
    lines.append(r"\margl900\margr900\fs16")
    for table in tables:
        lines.append(rf"\pard\keepn\sb360\sa120 {_rtf(table.caption)}\par")
        widths = pd.Series(table.widths).clip(6, WIDEST_UNWRAPPED) + 3
        edges = widths.cumsum() * min(PAGE_TWIPS // widths.sum(), 100)
        for number, row in enumerate(table.rows):
            is_ruled = number in (0, len(table.cells))
            rules = r"\clbrdrt\brdrs" * (number == 0) + r"\clbrdrb\brdrs" * is_ruled
            lines.append(r"\trowd\trgaph60" + "".join(rf"{rules}\cellx{edge}" for edge in edges))
            for cell, is_number in zip(row, table.numeric, strict=True):
                side, bold = "r" if is_number else "l", int(number == 0)
                lines.append(rf"\pard\intbl\q{side}{{\b{bold} {_rtf(cell)}}}\cell")
            lines.append(r"\row")
    return "\n".join([*lines, r"\pard\par}", ""])


def _rtf(text: str) -> str:
    units = memoryview(text.encode("utf-16-le", "replace")).cast("h")
    is_plain = (32 <= unit < 127 and chr(unit) not in "\\{}" for unit in units)
    return "".join(
        chr(u) if plain else f"\\u{u}\\'3f" for u, plain in zip(units, is_plain, strict=True)
    )
