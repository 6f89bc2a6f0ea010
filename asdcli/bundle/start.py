"""The frozen bundle that a recipe starts from, and that the recipe's own bundle then carries."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from asdcli._util import fingerprint
from asdcli.atlases.spellings import listing_of
from asdcli.bundle.contents import Bundle
from asdcli.bundle.load import SHIPPED, SHIPPED_NAME, load, read_manifest
from asdcli.cohort.table import Cohort
from asdcli.inputs.abide import institution_of
from asdcli.params import Classes, Section

ORIGIN_FILE = "origin.json"


def start_folder(start_from: str) -> Path:
    return SHIPPED if start_from == SHIPPED_NAME else Path(start_from).expanduser()


def start_key(folder: Path) -> str:
    """A hash of the bundle and of its methods' code, which it finds by name and not by import."""
    manifest = read_manifest(folder)
    return fingerprint.digest(manifest, fingerprint.code(*sorted(set(_modules(manifest)))))


def _modules(manifest: dict[str, Any]) -> Iterator[str]:
    for model in manifest["fits"]:
        yield f"asdcli.classifiers.{model['recipe']['classifier']}"
        for chain in model["chains"]:
            yield from (f"asdcli.steps.{step['name']}" for step in chain["steps"])
    if manifest.get("start"):
        yield from _modules(manifest["start"])


def open_start(start_from: str, classes: Classes) -> Bundle:
    """Turned round where the cohort's contrast is the bundle's own, backwards."""
    start = load(start_folder(start_from))
    ours, theirs = (
        [c.case.casefold(), c.control.casefold()] for c in (classes, start.data.classes)
    )
    if ours[0] != theirs[1] and ours[1] != theirs[0]:
        return start
    turned = (replace(m, calibration=(-m.calibration[0], -m.calibration[1])) for m in start.models)
    return replace(start, models=tuple(turned))


def carrying(bundle: Bundle, start: Bundle) -> Bundle:
    """`bundle` with its start inside it, under that one's name in place of its folder.

    Models of other atlases stay behind.
    """
    ours = {listing_of(atlas) or name for name, atlas in bundle.atlases.items()} | {*bundle.atlases}
    theirs = {name for name, atlas in start.atlases.items() if {name, listing_of(atlas)} & ours}
    needed = (m for m in start.models if m.takes_any_atlas or theirs.issuperset(m.atlases))
    start = replace(start, models=tuple(needed))
    models = (replace(m, recipe=replace(m.recipe, start_from=start.name)) for m in bundle.models)
    recipe = bundle.parameters["recipe"] | {"start_from": start.name}
    parameters = bundle.parameters | {"recipe": recipe}
    return replace(bundle, models=tuple(models), parameters=parameters, start=start)


class Origin(Section):
    """What a reader should know of a cohort's starting model."""

    name: str
    trained_on: str
    contrast: str
    licence: str | None
    shared_sites: list[str]  # the cohort's, by name or by ABIDE's institution

    @classmethod
    def of(cls, start: Bundle, cohort: Cohort) -> Self:
        data = [each.data for each in start.lineage]
        theirs = {_institution(site) for each in data for site in each.site_names}
        sites = sorted(cohort.table["site"].unique())
        return cls(
            name=start.name,
            trained_on=start.trained_on,
            contrast=f"{data[0].classes.case} from {data[0].classes.control}",
            licence=start.licence,
            shared_sites=[site for site in sites if _institution(site) in theirs],
        )

    @property
    def site_warning(self) -> str:
        return bool(self.shared_sites) * (
            f"The starting model was trained at {', '.join(self.shared_sites)} too, to go by the "
            "name. That is no leak, unless some of the same people were scanned again."
        )


def _institution(site: str) -> str:
    return (institution_of(site) or site).casefold()
