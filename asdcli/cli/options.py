"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Model = Annotated[
    str | None,
    typer.Option(
        metavar="DIR",
        help="A model's folder, or `shipped`.",
        show_default="the project's predict.recipe if its data are real, else the shipped one",
    ),
]
Prevalence = Annotated[
    float | None,
    typer.Option(help="Share of cases to assume, such as 0.01.", show_default="the training set's"),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write each subject's result to this CSV.")
]
Report = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Write an HTML page, with its figures, in this folder."),
]


def _choice(description: str, metavar: str) -> object:
    return typer.Option(help=description, metavar=metavar, rich_help_panel="Which files")


Atlas = Annotated[
    str | None, _choice("Read only this atlas. Your own needs its label image.", "NAME[=IMAGE]")
]
Measures = Annotated[
    list[str] | None,
    _choice("A table of measures' files, if not beside the scans. Can be repeated.", "[NAME=]PATH"),
]
Task = Annotated[str | None, _choice("Read this task, in place of every resting one.", "LABEL")]
Session = Annotated[str | None, _choice("Read only this session.", "LABEL")]
Run = Annotated[str | None, _choice("Read only this run.", "LABEL")]
Variant = Annotated[str | None, _choice("The denoising, where a folder holds several.", "LABEL")]


def _phenotype(description: str, metavar: str) -> object:
    return typer.Option(help=description, metavar=metavar, rich_help_panel="Phenotypes")


Age = Annotated[str | None, _phenotype("Age at the scan.", "YEARS")]
Tr = Annotated[str | None, _phenotype("Repetition time.", "SECONDS")]
Motion = Annotated[str | None, _phenotype("Mean framewise displacement.", "MM")]
Sex = Annotated[str | None, _phenotype("male or female.", "WORD")]
Eyes = Annotated[str | None, _phenotype("open or closed.", "WORD")]
Handedness = Annotated[str | None, _phenotype("left, right or mixed.", "WORD")]
Fiq = Annotated[str | None, _phenotype("Full-scale IQ.", "IQ")]
Viq = Annotated[str | None, _phenotype("Verbal IQ.", "IQ")]
Piq = Annotated[str | None, _phenotype("Performance IQ.", "IQ")]
Site = Annotated[str | None, _phenotype("Where it was scanned, if at a training site.", "NAME")]
