"""The model card. Every figure in it comes from the shipped folder."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from asdcli._util.files import read_json
from asdcli.bundle.load import load
from asdcli.shipped.measure import PUBLISHED

MEASUREMENTS = "measurements.json"
RARE = 0.01  # a prevalence like the general population's


def card(folder: Path) -> str:
    bundle, measured = load(folder), read_json(folder / MEASUREMENTS)
    scores = {
        name: {score.scheme: score for score in model.scores}
        for name, model in zip(measured["preprocessing"], bundle.models, strict=False)
    }
    first = next(iter(scores))
    fullest = scores[first]["site"].metrics
    hits, alarms = RARE * fullest["sensitivity"], (1 - RARE) * (1 - fullest["specificity"])
    shifts = {
        name: {form: 100 * (own[form]["called"] - own[PUBLISHED]["called"]) for form in own}
        for name, own in measured["preprocessing"].items()
    }
    further = measured["further"]
    atlases = [(name, "real files", "its own model", own) for name, own in further.items()]
    atlases += [
        (name, "real files" if name in further else "mapped CC400 series", "`any_atlas`", own)
        for name, own in measured["mapped"].items()
    ]
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["as"] = format
    return templates.get_template("card.md").render(
        measured,
        data=bundle.data,
        scores=scores,
        atlases=atlases,
        spoilt=list(next(iter(measured["mapped_checks"].values()))),
        shifts=shifts,
        largest=max(abs(shift) for own in shifts.values() for shift in own.values()),
        published=PUBLISHED,
        forms=[form for form in shifts[first] if form != PUBLISHED],
        split=bundle.parameters["split"],
        settings=bundle.models[0].recipe.classifier,
        rare=RARE,
        predictive_value=hits / (hits + alarms),
    )
