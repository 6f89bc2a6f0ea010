"""The libraries that a run's methods rest on, with their versions."""

import platform
from collections.abc import Iterable
from importlib import metadata

from asdcli._util import fingerprint
from asdcli._util.methods import Method

ALWAYS = ("dvc", "numpy", "scipy", "pandas", "scikit-learn", "matplotlib", "nilearn")
# Where a library's distributions differ from the name that it is imported by.
DISTRIBUTIONS = {
    "neuroHarmonize": ("neuroHarmonize", "neuroCombat"),
    "sklearn": ("scikit-learn",),
    "xgboost": ("xgboost", "xgboost-cpu"),
}


def software(methods: Iterable[Method]) -> list[str]:
    """Each as 'name version'."""
    imported = fingerprint.versions(*(type(method).__module__ for method in methods))
    names = [name for library in imported for name in DISTRIBUTIONS.get(library, [library])]
    found = [each for name in (*ALWAYS, *names) for each in metadata.distributions(name=name)]
    versions = {each.name: each.version for each in reversed(found)}  # the first is what imports
    libraries = [f"{name} {versions[name]}" for name in sorted(versions, key=str.lower)]
    return [f"Python {platform.python_version()}", *libraries]
