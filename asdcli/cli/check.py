from pathlib import Path
from typing import Annotated

import typer

from asdcli.errors import USER_FAULT


def check(
    folder: Annotated[Path, typer.Argument(help="Holds participants.csv and the series.")],
) -> None:
    """List what is wrong with a cohort, and how to mend it."""
    from asdcli.report.check import check_folder

    findings = check_folder(folder)
    print(findings)
    if findings.errors:
        raise typer.Exit(USER_FAULT)
