"""Hashes of settings and of code. DVC doesn't follow imports, so the plan does."""

import hashlib
import json
import re
from functools import cache
from importlib import metadata
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
# The libraries whose versions can change a result, by import name, with their distributions.
DISTRIBUTIONS = {
    "eli5": "eli5",
    "jinja2": "jinja2",
    "matplotlib": "matplotlib",
    "neuroHarmonize": "neuroHarmonize neuroCombat",
    "nilearn": "nilearn",
    "numpy": "numpy",
    "openpyxl": "openpyxl",
    "pandas": "pandas",
    "pandera": "pandera",
    "pytorch_tabnet": "pytorch-tabnet",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "torch": "torch",
    "torch_geometric": "torch-geometric",
    "xgboost": "xgboost-cpu xgboost",
}


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


@cache
def code(*modules: str) -> str:
    """A hash of these modules, all of ours that they import, and the libraries' versions."""
    files, libraries = _closure(modules)
    return digest(sorted(map(_file_hash, files)), sorted(map(version, libraries)))


def versions(*modules: str) -> dict[str, str]:
    return {library: version(library) for library in sorted(_closure(modules)[1])}


@cache
def version(library: str) -> str:
    names = DISTRIBUTIONS[library].split()
    found = (next(iter(metadata.distributions(name=name)), None) for name in names)
    return " with ".join(each.version for each in found if each) or "absent"


def _closure(modules: tuple[str, ...]) -> tuple[set[Path], set[str]]:
    seen: set[str] = set()
    waiting = set(modules)
    while waiting:
        seen.add(module := waiting.pop())
        waiting |= _imports(module) - seen
    files = {source for module in seen if (source := _source(module))}
    # Region tables and page templates are part of the code that reads them.
    for source in list(files):
        if source.stem == "catalogue" and source.parent.name == "atlases":
            files.update(source.parent.glob("data/*"))
        if source.parent != PACKAGE:
            files.update(path for path in source.parent.glob("templates/**/*") if path.is_file())
    return files, {module.partition(".")[0] for module in seen} & set(DISTRIBUTIONS)


@cache
def _source(module: str) -> Path | None:
    top, *parts = module.split(".")
    base = PACKAGE.joinpath(*parts)
    candidates = [base / "__init__.py", base.with_suffix(".py")] if top == PACKAGE.name else []
    return next((path for path in candidates if path.is_file()), None)


@cache
def _imports(module: str) -> frozenset[str]:
    """Every import in the module's text, including those inside functions."""
    found: set[str] = set()
    if not (source := _source(module)):
        return frozenset()
    package = ".".join(source.parent.relative_to(PACKAGE.parent).parts)
    for origin, names, plain in IMPORT.findall(source.read_text("utf-8")):
        imported = resolve_name(origin or plain, package)
        found |= {imported, *(f"{imported}.{name}" for name in re.findall(r"\w+", names))}
    return frozenset(found)


@cache
def _file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
