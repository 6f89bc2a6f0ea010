"""What steps and classifiers share: each is one file, found by its name."""

import importlib
import pkgutil
from typing import Any, ClassVar

from asdcli.errors import InputError
from asdcli.params import Section, checked, unknown


class Method(Section):
    """A method's fields are its settings. What it learns is returned as arrays, never kept."""

    reference: ClassVar[str] = ""

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def describe(self) -> str:
        """One sentence for a methods section."""
        raise NotImplementedError


def names(family: type[Method]) -> list[str]:
    package = importlib.import_module(family.__module__.rpartition(".")[0])
    modules = pkgutil.iter_modules(package.__path__)
    return [module.name for module in modules if _is_method(module)]


def _is_method(module: pkgutil.ModuleInfo) -> bool:
    return not (module.ispkg or module.name == "base" or module.name.startswith("_"))


def find[Family: Method](family: type[Family], name: str, where: str) -> type[Family]:
    """The member of `family` that the file `name` beside it defines."""
    if name not in names(family):
        raise InputError(f"{where}: {unknown(family.__name__.lower(), name, names(family))}")
    module = importlib.import_module(f"{family.__module__.rpartition('.')[0]}.{name}")
    (member,) = (
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, family)
        if value.__module__ == module.__name__
    )
    return member


def create[Family: Method](family: type[Family], name: str, settings: Any, where: str) -> Family:
    return checked(find(family, name, where), settings, where)
