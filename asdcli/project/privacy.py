"""Keeping subjects' data out of git, where `.gitignore` can't know of it beforehand.

The rules go in `.git/info/exclude`. Git never commits that file, whose paths may name subjects.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from asdcli._util import layout
from asdcli.errors import InputError

HEADING = "# Added by asdcli: these may hold subjects' data."
CODE_AND_PROSE = (".py", ".r", ".m", ".sh", ".md", ".rst", ".toml", ".yaml", ".yml", ".dvc")
PROJECT_FILES = ("dvc.lock", "summary.json", "license", layout.LOCKBOX.name)


def hide_present_data(project: Path) -> list[Path]:
    """Have git ignore whatever in this folder might be subjects' data, and return its places."""
    return _hide(project.resolve(), {project.resolve()})


def hide_cohort(folder: Path, used: Iterable[Path]) -> list[Path]:
    """Have git ignore a cohort, wherever it and the targets of its links lie."""
    project = Path.cwd().resolve()
    if not (top := _top(project)):
        return []
    files = [file for file in used if _may_be_data(file)]
    files += [file.resolve() for file in files if file.is_symlink()]
    homes = {home: home.resolve() for home in {folder, *(file.parent for file in files)}}
    real = {f"{homes[file.parent]}{os.sep}{file.name}" for file in files}
    if tracked := [name for name in _git(top, "ls-files", "-z") if str(top / name) in real]:
        raise InputError(
            f"git tracks {len(tracked):,} of the cohort's files, such as {tracked[0]}, and each "
            "experiment would commit them. Take them out with `git rm -r --cached PATH`, which "
            "leaves them on disk, and commit. Earlier commits and experiments keep their copies"
        )
    inside = {home for home in homes.values() if home.is_relative_to(top)}
    return _hide(project, inside) if inside else []


def _hide(project: Path, folders: set[Path]) -> list[Path]:
    """Ignore the possible data in these folders that `git add` would take."""
    if not (top := _top(project)):
        return []
    places = set()
    for name in _git(top, "ls-files", "-z", "--others", "--exclude-standard"):
        path = top / name
        if _may_be_data(Path(name)) and folders.intersection((path, *path.parents)):
            # The outermost folder that is the cohort's alone, or else the file by itself.
            own = [p for p in path.parents if p in folders or p == path.parent]
            places.add([path, *(p for p in own if not _is_shared(p, project))][-1])
    outermost = sorted(path for path in places if places.isdisjoint(path.parents))
    if outermost:
        rules = top / _git(top, "rev-parse", "--git-path", "info/exclude", separator="\n")[0]
        patterns = (_pattern(path.relative_to(top)) for path in outermost)
        rules.parent.mkdir(exist_ok=True)
        with rules.open("ab") as file:
            file.write(os.fsencode("\n".join(["", HEADING, *patterns, ""])))
    return [Path(os.path.relpath(path, project)) for path in outermost]


def _pattern(path: Path) -> str:
    return "/" + re.sub(r"([\\*?\[]| $)", r"\\\1", path.as_posix()).replace("\n", "?")


def _may_be_data(path: Path) -> bool:
    name = path.name.lower()
    is_known = name.endswith(CODE_AND_PROSE) or name in PROJECT_FILES
    return not (is_known or name.startswith((".git", ".dvc")) or ".dvc" in path.parts)


def _is_shared(folder: Path, project: Path) -> bool:
    """Whether the folder also holds files of the project's, and so can't be ignored whole."""
    return any((project / own).is_relative_to(folder) for own in (layout.COHORT, layout.REPORTS))


def _top(project: Path) -> Path | None:
    found = _git(project, "rev-parse", "--show-toplevel", separator="\n")
    return Path(found[0]).resolve() if found else None


def _git(folder: Path, *arguments: str, separator: str = "\0") -> list[str]:
    """The items that git prints: none outside a repository."""
    if not shutil.which("git"):
        return []
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True)
    return os.fsdecode(done.stdout).split(separator)[:-1]
