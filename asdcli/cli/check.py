from pathlib import Path
from typing import Annotated

import typer

from asdcli.cli import options
from asdcli.errors import USER_FAULT


def check(
    folder: Annotated[
        Path, typer.Argument(help="A pipeline's output, or participants.csv and the series.")
    ],
    atlas: options.Atlas = None,
    task: options.Task = None,
    session: options.Session = None,
    run: options.Run = None,
    variant: options.Variant = None,
) -> None:
    """Say what a cohort's folder holds, what is wrong with it, and how to mend that."""
    from asdcli.inputs.selection import picks
    from asdcli.report.check import check_folder

    findings = check_folder(
        folder, picks(atlas, task=task, session=session, run=run, variant=variant)
    )
    print(findings)
    if findings.errors:
        raise typer.Exit(USER_FAULT)
