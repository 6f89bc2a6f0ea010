import shlex
from pathlib import Path
from typing import Annotated

import typer


def example(
    folder: Annotated[Path, typer.Argument(help="A new or an empty folder.")],
    people: Annotated[int, typer.Option(min=20, max=999, metavar="N", help="How many.")] = 80,
    seed: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="Another seed gives other people and a new site."),
    ] = 0,
) -> None:
    """Write a small simulated study, laid out as XCP-D's output, to practise on."""
    from asdcli.inputs.sources.example import write_study

    write_study(folder, people, seed)
    print(f"Wrote a SIMULATED study of {people} people in {folder}. To see what it holds:")
    print(f"  asdcli check {shlex.quote(str(folder))}")
