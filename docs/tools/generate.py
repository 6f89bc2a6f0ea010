"""Write docs/settings.md and docs/api.md from the descriptions in the source."""

import ast
import inspect
import json
import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

import asdcli
from asdcli._util import methods
from asdcli.classifiers.base import Classifier
from asdcli.model.written import Written
from asdcli.params import RECIPES, Params
from asdcli.steps.base import Step

DOCS = Path(__file__).parents[1]
NOTICE = "<!-- Written by `python docs/tools/generate.py`. Edit the source, and run that. -->"
BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}

SETTINGS = """\
# Settings

Settings go in `params.yaml`, which needs only `models` and what you change. A dot in a name is a
level in that file, so `split.folds` is written as `split: {folds: 10}`. To try a value in one
[experiment](experiments.md), run `dvc exp run -S split.folds=10`."""
RECIPE = """\
## A recipe's keys

A recipe defines a model. These keys go under `recipes.NAME`, as
[Experiments](experiments.md#recipes) shows."""
STEPS = """\
## Steps

These go in a recipe's `steps`, as in `{pca: {components: 50}}`. Steps that aren't listed have no
settings. [Methods](methods.md#steps) says what each step does."""
CLASSIFIERS = """\
## Classifiers

These go in a recipe's `settings` or `grid`, and a built-in recipe may change their defaults.
[Methods](methods.md#classifiers) describes the classifiers."""
API = """\
# Python API

Import each of these names from `asdcli`. For examples, see [Working in Python](python.md) and
[Predicting](predicting.md#python)."""


def settings_page():
    parts = [SETTINGS, *_section(Params, "", "##"), RECIPE, *_section(Written, "", "###")]
    for family, opening in ((Step, STEPS), (Classifier, CLASSIFIERS)):
        parts.append(opening)
        for name in methods.names(family):
            if (method := methods.find(family, name, name)).model_fields:
                parts += [f"### `{name}`", *_section(method, "", "####")]
    recipes = RECIPES.read_text(encoding="utf-8")
    return _page([*parts, "## Built-in recipes", f"```yaml\n{recipes}```"])


def _section(model, prefix, level):
    """A table of the model's own settings, and then each group of them under a heading."""
    rows, groups = ["| Setting | Default | Meaning |", "|---|---|---|"], []
    for name, field in model.model_fields.items():
        key, meaning = prefix + (field.alias or name), _description(model, name)
        if group := _group(field):
            groups += [f"{level} `{key}`", meaning, *_section(group, f"{key}.", f"{level}#")]
        else:
            rows.append(f"| `{key}` | {_default(field)} | {meaning}{_allowed(field)} |")
    return ["\n".join(rows), *groups]


def _group(field):
    kinds = (field.annotation, *get_args(field.annotation))
    classes = (kind for kind in kinds if not get_origin(kind) and isinstance(kind, type))
    return next((kind for kind in classes if issubclass(kind, BaseModel)), None)


def _description(model, name):
    for owner in model.__mro__:
        if issubclass(owner, BaseModel) and name in (described := _described(owner)):
            return described[name]
    raise LookupError(f"{model.__name__}.{name} needs a string under it that describes it")


@cache
def _described(model):
    """Read here, since pydantic's `use_attribute_docstrings` would slow every command's start."""
    (definition,) = ast.parse(inspect.getsource(model)).body
    return {
        field.target.id: " ".join(after.value.value.split())
        for field, after in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }


def _default(field):
    if field.is_required():
        return "required"
    return "`{}`".format(json.dumps(field.get_default(call_default_factory=True)).replace('"', ""))


def _allowed(field):
    parts = [*field.metadata, *_parts(field.annotation)]
    choices = [
        f"`{each}`" for part in parts if get_origin(part) is Literal for each in get_args(part)
    ]
    if len(choices) > 1:
        return f" Values: {', '.join(choices)}."
    bounds = [
        f"{words} {getattr(part, key):,}"
        for part in parts
        for key, words in BOUNDS.items()
        if hasattr(part, key)
    ]
    return f" {' and '.join(bounds).capitalize()}." if bounds else ""


def _parts(annotation):
    """The types and constraints within a type, but for a mapping's."""
    yield from annotation.metadata if isinstance(annotation, FieldInfo) else [annotation]
    if get_origin(annotation) not in (dict, Literal):
        for inner in get_args(annotation):
            yield from _parts(inner)


def api_page():
    parts = [API]
    for name in asdcli.__all__:
        public = getattr(asdcli, name)
        parts += [f"## `{name}`", *_entry(name, public)]
        for member, method in vars(public).items() if isinstance(public, type) else ():
            # A method is public where its docstring says what it returns.
            if inspect.isfunction(method) and "Returns\n" in (method.__doc__ or ""):
                parts += [f"### `{name}.{member}`", *_entry(member, method)]
    return _page(parts)


def _entry(name, public):
    summary, *sections = re.split(r"^(\w[\w ]*)\n-+\n", inspect.getdoc(public), flags=re.MULTILINE)
    if "Parameters" in sections:
        yield f"```python\n{name}({_arguments(public)})\n```"
    yield summary.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        yield f"**{title}**"
        yield "\n".join(map(_item, re.split(r"\n(?=\S)", body.strip())))


def _arguments(public):
    given = inspect.signature(public).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return str(inspect.Signature(bare))[1:-1].replace("'", '"')  # as ruff would format it


def _item(text):
    head, _, meaning = text.partition("\n")
    name, _, kind = head.partition(" : ")
    meaning = " ".join(meaning.split())
    return f"- `{name}`" + f" ({kind})" * bool(kind) + f": {meaning}" * bool(meaning)


def _page(parts):
    return "\n\n".join([NOTICE, *parts]) + "\n"


PAGES = {"settings.md": settings_page, "api.md": api_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        (DOCS / file).write_text(page(), encoding="utf-8", newline="\n")
