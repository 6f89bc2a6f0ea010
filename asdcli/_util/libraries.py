"""Which installed distributions an import stands for, and what those need in turn."""

import re
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from typing import NamedTuple


class Library(NamedTuple):
    name: str
    version: str
    requires: tuple[str, ...]  # without its extras


@cache
def providing(package: str) -> Library | None:
    """The distribution that `import package` loads from."""
    if library := _installed(package):
        return library
    # `metadata.packages_distributions` says the same, and takes a second.
    for found in metadata.distributions():
        files, top_level = (found.read_text(name) or "" for name in ("RECORD", "top_level.txt"))
        if f"\n{package}/" in f"\n{files}" or package in top_level.split():
            return _installed(found.name)
    return None


def with_requirements(libraries: Iterable[Library]) -> set[Library]:
    seen: set[Library] = set()
    waiting = set(libraries)
    while waiting:
        seen.add(library := waiting.pop())
        waiting |= set(filter(None, map(_installed, library.requires))) - seen
    return seen


@cache
def _installed(name: str) -> Library | None:
    found = next(iter(metadata.distributions(name=name)), None)
    if found is None:
        return None
    # Parsed as an e-mail, as `metadata` does it, these headers would double the plan's time.
    text = found.read_text("METADATA") or found.read_text("PKG-INFO") or ""

    def header(key: str) -> list[str]:
        return re.findall(rf"^{key}: *(\S+)", text, re.MULTILINE) or [name]

    requires = re.findall(r"^Requires-Dist: *([\w.-]+)(?!.*extra *==)", text, re.MULTILINE)
    return Library(header("Name")[0], header("Version")[0], tuple(requires))
