from pathlib import Path
from typing import Annotated

import typer


def upgrade(
    folder: Annotated[Path, typer.Argument(help="The project.", show_default="this one")] = Path(),
) -> None:
    """Give an older project this release's dvc.yaml and ignore rules, keeping its settings."""
    from asdcli.project import upgrade

    print("\n".join(upgrade.upgrade(folder)))
