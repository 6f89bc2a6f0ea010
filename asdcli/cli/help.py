"""Help that says PATH or NUMBER where Typer would show a Python type, and nothing for a flag."""

from functools import partial
from typing import Any

from typer.core import TyperCommand, TyperGroup

WORDS = {"bool": "", "path": "PATH", "float": "NUMBER", "int": "N", "str": "TEXT"}


def _in_words(param: Any, ctx: Any) -> str:
    shown = type(param).display_type(param, ctx)
    return next((word for name, word in WORDS.items() if name in shown.lower()), shown)


def _reworded(params: list[Any]) -> list[Any]:
    # A metavar won't do: it renames an argument, and `--help` itself takes none.
    for param in params:
        param.display_type = partial(_in_words, param)
    return params


class PlainCommand(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _reworded(super().get_params(ctx))


class PlainGroup(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _reworded(super().get_params(ctx))
