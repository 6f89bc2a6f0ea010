"""Giving an older project this release's pipeline and ignore rules."""

import io
import shutil
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from asdcli import params
from asdcli._util import layout
from asdcli._util.files import replacing
from asdcli.errors import InputError
from asdcli.project.scaffold import template

COPIES = Path(".before-upgrade")
RULES = (".gitignore", ".gitattributes", ".dvcignore")


def upgrade(folder: Path) -> list[str]:
    """Update the project in this folder, and return what there is to tell of it."""
    if "asdcli.stages" not in _text(folder / "dvc.yaml"):
        raise InputError(f"{folder.resolve()} has no dvc.yaml of asdcli's: name a project's folder")
    given = params.read_yaml(folder / layout.PARAMS) or {}
    settings = params.checked(params.Params, given)
    new = {name: _rules(folder / name, template(name)) for name in RULES}
    new["dvc.yaml"] = _pipeline(folder / "dvc.yaml")
    if "models" not in given:  # DVC makes a stage of each, and knows no default
        listed = f"\nmodels: [{', '.join(settings.models)}]\n"
        new[str(layout.PARAMS)] = _text(folder / layout.PARAMS) + listed
    changed = {name: text for name, text in new.items() if text != _text(folder / name)}

    copies = next(p for n in count(1) if not (p := folder / COPIES / str(n)).exists())
    for name, text in changed.items():
        copies.mkdir(parents=True, exist_ok=True)
        if (folder / name).exists():
            shutil.copyfile(folder / name, copies / name)
        with replacing(folder / name) as partial:
            partial.write_bytes(text.encode(errors="surrogateescape"))
    done = f"Updated {', '.join(changed)}. The earlier versions are in {copies}."
    return [done if changed else "The project is up to date.", *_recipe_notes(settings)]


def _text(path: Path) -> str:
    return path.read_text("utf-8", "surrogateescape") if path.is_file() else ""


def _rules(own: Path, ours: Path) -> str:
    """Ours, and after them the user's, which so have the last word."""
    lines = _text(ours).splitlines()
    return "\n".join([*lines, *(line for line in _text(own).splitlines() if line not in lines), ""])


def _pipeline(own: Path) -> str:
    """Ours, with the stages, plots and other entries that the user added."""
    params.read_yaml(own)  # for its message on a broken file
    yaml, ours = YAML(), template("dvc.yaml")
    yaml.indent(sequence=4, offset=2)
    yaml.preserve_quotes, yaml.width = True, 100
    pipeline = yaml.load(ours)
    for key, entries in yaml.load(own).items():
        if key == "stages":
            pipeline[key].update({k: v for k, v in entries.items() if k not in pipeline[key]})
        elif key in pipeline:
            known = list(map(_name, pipeline[key]))
            pipeline[key].extend(entry for entry in entries if _name(entry) not in known)
        else:
            pipeline[key] = entries
    if pipeline == yaml.load(ours):
        return _text(ours)
    yaml.dump(pipeline, text := io.StringIO())
    return text.getvalue()


def _name(entry: Any) -> str:
    return str(next(iter(entry)) if isinstance(entry, dict) else entry)


def _recipe_notes(settings: params.Params) -> list[str]:
    def spelt(recipe: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in recipe.items() if value != {}}

    built_in = params.Params().recipes
    own = [name for name in built_in if spelt(built_in[name]) != spelt(settings.recipes[name])]
    note = (
        f"params.yaml keeps its own {', '.join(own)}. For this release's version of one, delete "
        "its entry under `recipes`."
    )
    return [note] if own else []
