import json
from typing import Annotated

import typer

from asdcli._util.prose import marked
from asdcli.cli import options


def lockbox(
    recipes: Annotated[
        list[str] | None, typer.Argument(help="Recipes to score.", show_default="all of `models`")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Score the final models on the subjects that split.lockbox set aside. Do it once."""
    from asdcli.predict.display import say
    from asdcli.predict.lockbox import open_lockbox

    cohort, evaluation, warnings = open_lockbox(recipes or [])
    source = marked(cohort.description)
    if as_json:
        found = [
            each | {"data": source, "warnings": warnings[each["model"]]}
            for each in evaluation.to_dict()
        ]
        print(json.dumps(found, indent=2))
        return
    evaluation.show()
    for name, own in warnings.items():
        for warning in own:
            say(f"Warning: {name}: {warning}")
    say(f"Lockbox of {source}. After any choice made on these scores, it is no longer a test.")
