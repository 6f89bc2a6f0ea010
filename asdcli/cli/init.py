import shlex
from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(help="A new or existing folder.")],
    git: Annotated[bool, typer.Option(help="Make it a git repository too.")] = True,
) -> None:
    """Make a DVC project for your own experiments."""
    from asdcli.project import outputs, privacy, scaffold

    scaffold.create(folder, git)
    if hidden := privacy.hide_present_data(folder):
        print(
            "Git will ignore these, since they may hold subjects' data. To commit one, take it out "
            f"of .git/info/exclude:{outputs.listed(hidden)}"
        )
    print(
        f"Made a project in {folder}. It runs on simulated data until params.yaml says otherwise:"
    )
    print(f"  cd {shlex.quote(str(folder))}")
    if git:
        print('  git add . && git commit -m "Start the project"')
    print("  dvc repro")
