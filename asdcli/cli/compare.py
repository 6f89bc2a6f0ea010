import json
from typing import Annotated

import typer

from asdcli._util.prose import marked
from asdcli.cli import options


def compare(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[EXPERIMENT]...",
            help="Experiments, commits or `workspace`. The others are tested against the first.",
            show_default="this commit and its experiments",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Set DVC experiments side by side, by recipe, with intervals and paired tests."""
    from asdcli.analysis.experiments import differing, side_by_side
    from asdcli.project import comparison
    from asdcli.project.experiments import find

    experiments, left_out = find(names or [])
    table, settings = side_by_side(experiments), differing(experiments)
    data = {each.name: marked(each.data) for each in experiments}
    if as_json:
        rows = json.loads(table.to_json(orient="records", double_precision=15))
        about = {name: {"data": data[name], "settings": own} for name, own in settings.items()}
        print(json.dumps({"experiments": about, "scores": rows, "left_out": left_out}, indent=2))
    else:
        comparison.show(table, settings, data, left_out)
