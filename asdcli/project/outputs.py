"""Keeping users' files out of harm's way. DVC empties a stage's outputs before it runs the stage,
so `plan`, which always comes first, stops where an output holds a file that no stage wrote."""

import glob
import hashlib
import json
import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from asdcli._util import layout
from asdcli._util.files import read_json, replacing, write_json
from asdcli.errors import InputError

JOURNAL = layout.CHECKPOINTS / ".written"  # a line of JSON for each file that a stage wrote
RUNNING = layout.CHECKPOINTS / ".running"  # a note for each stage under way, or killed
PULSE = 1.0  # seconds between a running stage's signs of life
LITTER = (".partial-*", ".DS_Store", "._*", "Thumbs.db", "desktop.ini", "~$*", ".~lock.*#")
NAMES_TO_SHOW = 10


def of(stages: Iterable[str], recipes: Sequence[str] = ("",)) -> list[Path]:
    """These stages' outputs. Without recipes, the folders that hold each recipe's."""
    templates = [str(path) for stage in stages for path in layout.OUTPUTS[stage]]
    return sorted({Path(path.replace("*", name)) for path in templates for name in recipes})


def files_in(outputs: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
    """Each output with each of its files. A link counts as a file."""
    for output in outputs:
        found = [output] if output.is_file() else []
        for top, folders, names in os.walk(output):
            links = [name for name in folders if Path(top, name).is_symlink()]
            found += [Path(top, name) for name in (*names, *links)]
        for path in found:
            if not any(fnmatch(path.name, pattern) for pattern in LITTER):
                yield output, path


def check(outputs: Iterable[Path]) -> None:
    """Stop if running the stages would delete or overwrite a file of someone else's."""
    _record_killed_stages()
    written = _journal()
    unknown = [(output, path) for output, path in files_in(outputs) if _entry(path) not in written]
    restored = {path for output, path in unknown if _is_from_dvc(output, path)}
    _record(restored)
    if strays := sorted(path for _, path in unknown if path not in restored):
        raise InputError(
            "a run would delete these files, and asdcli didn't write them as they are now. "
            f"Move them out of the stages' outputs, or delete them yourself:{listed(strays)}"
        )


def listed(paths: Sequence[Path]) -> str:
    more = [f"and {len(paths) - NAMES_TO_SHOW:,} more"] * (len(paths) > NAMES_TO_SHOW)
    return "".join(f"\n  {each}" for each in (*paths[:NAMES_TO_SHOW], *more))


@contextmanager
def recorded(stage: str, recipe: str | None = None) -> Iterator[None]:
    """Note what a stage writes, however it ends."""
    outputs = of([stage], [recipe or ""])
    before = _times(outputs)
    note, ended = RUNNING / f"{stage}-{recipe}", threading.Event()
    write_json(note, {"outputs": list(map(str, outputs)), "start": time.time()})

    def pulse() -> None:
        while not ended.wait(PULSE):
            with suppress(OSError):
                os.utime(note)

    threading.Thread(target=pulse, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        _record(path for path, changed in _times(outputs).items() if changed != before.get(path))
        note.unlink(missing_ok=True)


def _times(outputs: Iterable[Path]) -> dict[Path, float]:
    return {path: path.lstat().st_mtime for _, path in files_in(outputs)}


def _record_killed_stages() -> None:
    """A killed stage wrote what appeared in its outputs while it still showed signs of life."""
    for note in RUNNING.glob("[!.]*"):
        about, end = read_json(note), note.stat().st_mtime + 2 * PULSE
        times = _times(map(Path, about["outputs"]))
        _record(path for path, changed in times.items() if about["start"] - PULSE <= changed <= end)
        note.unlink()


def _entry(path: Path) -> str:
    """People edit figures and tables, so a report's file is ours only with the content we gave."""
    is_read_by_people = path.parts[0] == layout.REPORTS.parts[0] and path.is_file()
    return json.dumps([path.as_posix(), _md5(path) if is_read_by_people else None])


def _journal() -> set[str]:
    return set(JOURNAL.read_text().splitlines()) if JOURNAL.exists() else set()


def _record(paths: Iterable[Path]) -> None:
    if new := set(map(_entry, paths)) - _journal():
        JOURNAL.parent.mkdir(exist_ok=True)
        with JOURNAL.open("a") as journal:
            journal.write("".join(f"\n{entry}" for entry in sorted(new)))
    _shield_reports()


def _shield_reports() -> None:
    """Show DVC only our own files in the report's folders.

    `dvc exp run` resets the outputs before `plan` can look at them, but spares what DVC ignores.
    No stage reads these folders, so hiding a file there can't make a result stale.
    """
    entries = (entry for entry in _journal() if layout.REPORTS.as_posix() in entry)
    written = {Path(json.loads(entry)[0]) for entry in entries if entry.endswith("]")}
    ours = [p.relative_to(layout.REPORTS) for p in written if p.parent.parent == layout.REPORTS]
    if ours:
        hidden = sorted({f"/{path.parent}/*\n" for path in ours})
        shown = sorted(f"!/{glob.escape(path.as_posix())}\n" for path in ours)
        with replacing(layout.REPORTS / ".dvcignore") as partial:
            partial.write_text("".join([*hidden, *shown]), encoding="utf-8")


def _is_from_dvc(output: Path, path: Path) -> bool:
    """Whether DVC's cache holds the file, as it does after a pull or an earlier release's run."""
    if not path.is_file():
        return False
    objects, listings = _cache(Path.cwd())
    md5 = _md5(path)
    if path == output:
        return (objects / md5[:2] / md5[2:]).exists()
    return (path.relative_to(output).as_posix(), md5) in listings


@cache
def _cache(project: Path) -> tuple[Path, set[tuple[str, str]]]:
    from dvc.config import Config

    home = Config(str(project / ".dvc"))["cache"].get("dir") or project / ".dvc/cache"
    objects = Path(home, "files/md5")
    entries = (entry for listing in objects.glob("*/*.dir") for entry in read_json(listing))
    return objects, {(entry["relpath"], entry.get("md5")) for entry in entries}


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
