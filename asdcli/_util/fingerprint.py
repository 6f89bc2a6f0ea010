"""Hashes of settings and of code. DVC doesn't follow imports, so the plan does."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import cache_from_source, resolve_name
from pathlib import Path
from typing import Any, NamedTuple

from asdcli._util import libraries
from asdcli._util.files import read_json, write_json

PACKAGE = Path(__file__).parents[1]
# What these decide is either written in the plan, as the settings' values are, or is no result.
PLUMBING = {
    "asdcli.params",
    "asdcli.project.planning",
    "asdcli.errors",
    "asdcli._util.cluster",
    "asdcli._util.fingerprint",
    "asdcli._util.forking",
    "asdcli._util.gpu",
    "asdcli._util.progress",
}


class _Outline(NamedTuple):
    behaviour: str  # a hash that comments, docstrings and formatting don't change
    imports: list[str]  # those inside functions too


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


@cache
def code(*modules: str) -> str:
    """A hash of these modules, all of ours that they import, their data and their libraries."""
    sources, imported = _closure(modules)
    return digest(
        sorted(_outline(source).behaviour for source in sources),
        sorted(map(_data_beside, {source.parent for source in sources} - {PACKAGE})),
        sorted((each.name, each.version) for each in libraries.with_requirements(imported)),
    )


def versions(*modules: str) -> dict[str, str]:
    """The version of each distribution that these modules import, at any depth of our own code."""
    imported = sorted(_closure(modules)[1], key=lambda library: library.name.casefold())
    return {library.name: library.version for library in imported}


def imports(*modules: str) -> list[str]:
    """These, and the names that they import, at any depth of our own code."""
    seen: set[str] = set()
    waiting = set(modules) - PLUMBING
    while waiting:
        seen.add(module := waiting.pop())
        if source := _source(module):
            waiting |= set(_outline(source).imports) - seen - PLUMBING
    return sorted(seen)


def _closure(modules: tuple[str, ...]) -> tuple[set[Path], set[libraries.Library]]:
    seen = imports(*modules)
    packages = {name.partition(".")[0] for name in seen} - {PACKAGE.name, *sys.stdlib_module_names}
    imported = set(filter(None, map(libraries.providing, packages)))
    return set(filter(None, map(_source, seen))), imported


@cache
def _source(module: str) -> Path | None:
    top, *parts = module.split(".")
    base = PACKAGE.joinpath(*parts)
    candidates = [base / "__init__.py", base.with_suffix(".py")] if top == PACKAGE.name else []
    return next((path for path in candidates if path.is_file()), None)


@cache
def _outline(source: Path) -> _Outline:
    """Kept beside the bytecode, since parsing the package takes longer than the rest of a plan."""
    kept = Path(cache_from_source(str(source))).with_suffix(".outline")
    key = _file_hash(source) + _file_hash(Path(__file__))
    try:
        outline = _Outline(*read_json(kept)[key])
    except OSError, ValueError, KeyError:
        outline = _parse(source)
        with suppress(OSError):
            write_json(kept, {key: outline})
    return outline


def _parse(source: Path) -> _Outline:
    tree, imports = ast.parse(source.read_bytes()), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), _package(source))
            imports |= {origin, *(f"{origin}.{alias.name}" for alias in node.names)}
        elif isinstance(body := getattr(node, "body", None), list):
            body[:] = [line for line in body if not _is_docstring(line)]
    return _Outline(digest(ast.dump(tree)), sorted(imports))


def _is_docstring(line: ast.stmt) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)


def _package(source: Path) -> str:
    return ".".join(source.parent.relative_to(PACKAGE.parent).parts)


@cache
def _data_beside(folder: Path) -> str:
    """Region tables and page templates are part of the code of the package that holds them."""
    return digest(sorted((path.name, _file_hash(path)) for path in _data_files(folder)))


def _data_files(folder: Path) -> Iterator[Path]:
    for path in folder.glob("[!.]*"):
        if path.is_file():
            yield from [path] * (path.suffix not in (".py", ".pyc"))
        elif path.name != "__pycache__" and not (path / "__init__.py").exists():
            yield from _data_files(path)


@cache
def _file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
