"""A new DVC project, from the one copy of `dvc.yaml` and `params.yaml`."""

import os
import shutil
import subprocess
from pathlib import Path

from asdcli._util import layout
from asdcli.errors import InputError
from asdcli.project import outputs

# Each file of a project, and its name in a wheel. `pyproject.toml` packs the same list.
FILES = {
    "dvc.yaml": "dvc.yaml",
    "params.yaml": "params.yaml",
    ".gitignore": "gitignore",
    ".gitattributes": "gitattributes",
    ".dvcignore": "dvcignore",
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
    "data/cohort/README.md": "cohort.md",
}


def template(name: str) -> Path:
    """One of FILES: the wheel's copy or, in an editable install, the checkout's own."""
    packed = layout.RESOURCES / "project" / FILES[name]
    return packed if packed.is_file() else Path(__file__).parents[2] / name


def create(folder: Path, git: bool) -> None:
    """Make a project in a new or existing folder, changing nothing that is already there.

    These files are all that `dvc init` makes, and it would send analytics before they were off.
    """
    if taken := [name for name in FILES if os.path.lexists(folder / name)]:
        raise InputError(f"{folder} already has {', '.join(taken)}; choose another folder")
    # `dvc exp run` can delete an output before any stage has had a look at it.
    places = [*outputs.of(layout.OUTPUTS), layout.SUMMARY, layout.CHECKPOINTS]
    places += [layout.LOCKBOX, Path("dvc.lock")]
    if occupied := [path for _, path in outputs.files_in(folder / place for place in places)]:
        raise InputError(
            "a run would delete or overwrite these files. Move them, or choose another folder:"
            + outputs.listed(occupied)
        )
    if git and not shutil.which("git"):
        raise InputError("git is not installed; install it, or make the project with --no-git")
    folder.mkdir(parents=True, exist_ok=True)
    if git:
        done = subprocess.run(["git", "init"], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise InputError(f"git init failed in {folder}: {done.stderr.strip()}")
    for name in FILES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(template(name), folder / name)
    if not git:
        config = folder / ".dvc/config"
        config.write_text(config.read_text().replace("[core]\n", "[core]\n    no_scm = true\n"))
