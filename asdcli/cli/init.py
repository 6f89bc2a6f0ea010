import shlex
from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(help="A new or existing folder.")],
    git: Annotated[bool, typer.Option(help="Make it a git repository too.")] = True,
) -> None:
    """Make a DVC project for your own experiments."""
    from asdcli.project.scaffold import create

    create(folder, git)
    print(
        f"Made a project in {folder}. It runs on simulated data until params.yaml says otherwise:"
    )
    print(f"  cd {shlex.quote(str(folder))}")
    if git:
        print('  git add . && git commit -m "Start the project"')
    print("  dvc repro")
