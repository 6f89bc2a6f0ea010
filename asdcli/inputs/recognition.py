"""Which atlas a grid is in, when nobody has said."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import DEFAULT_PAIR, NAMES, built_in
from asdcli.atlases.spellings import listing_of
from asdcli.errors import InputError
from asdcli.inputs.formats import text
from asdcli.inputs.formats.base import Grid
from asdcli.inputs.labels import is_counter
from asdcli.inputs.ordering import Columns
from asdcli.inputs.regions import PASSED_OVER, Clue, fit_by_width, fit_of


class UnknownAtlas(InputError):
    """A readable file whose atlas nothing tells. The message asks for it."""


def fitting(grid: Grid, is_matrix: bool, atlases: Iterable[Atlas], file: str) -> list[Columns]:
    """An upright grid's columns in each atlas that it could be in."""
    fits = ((atlas, fit_of(atlas, grid)) for atlas in atlases)
    found = (Columns(atlas, fit, grid.values, is_matrix) for atlas, fit in fits if fit)
    return [columns for columns in found if columns.is_plausible(file)]


def recognised(grid: Grid, is_matrix: bool, atlases: Sequence[Atlas], file: str) -> list[Columns]:
    """The atlases that a grid holds: by labels, or else by width.

    A width is enough for an atlas that the user chose. The default pair is nobody's choice, so
    there the connectivity must agree too; nor is the whole catalogue, where labels must tell.
    """
    offered = {atlas.name for atlas in atlases}
    unchosen = next((names for names in (NAMES, DEFAULT_PAIR) if offered >= set(names)), ())
    fits = fitting(grid, is_matrix, atlases, file)
    chosen = [e for e in fits if e.atlas.name not in unchosen or not listing_of(e.atlas)]
    found = _evident(fits)
    found += [each for each in chosen if not any(_share_columns(each, other) for other in found)]
    for first, second in combinations(found, 2):
        if _share_columns(first, second):
            raise UnknownAtlas(
                f"it fits {first.atlas.name} and {second.atlas.name} alike; put the atlas's name "
                "in the file name"
            )
    if found:
        return found
    fits = fitting(grid, is_matrix, map(built_in, NAMES), file)
    if found := _evident(fits):
        return found
    raise UnknownAtlas(_question(grid, atlases, fits))


def _evident(fits: list[Columns]) -> list[Columns]:
    told = [each for each in fits if each.fit.clue is Clue.LABELS]
    return told or [each for each in fits if listing_of(each.atlas) in DEFAULT_PAIR and each.agrees]


def _share_columns(first: Columns, second: Columns) -> bool:
    return bool(((first.fit.places != PASSED_OVER) & (second.fit.places != PASSED_OVER)).any())


def _question(grid: Grid, atlases: Sequence[Atlas], fits: list[Columns]) -> str:
    width = grid.values.shape[1]
    unlike = [each.atlas.name for each in fits if each.atlas.name in DEFAULT_PAIR]
    if unlike:
        problem = (
            f"nothing says which atlas its {width} columns are, and their connectivity is unlike "
            f"{unlike[0]}'s (another atlas, another order, or noise)"
        )
    elif atlases and not any(fit_of(atlas, grid) for atlas in atlases):
        problem = misfit(grid, atlases)
    else:
        problem = f"nothing says which atlas its {width} columns are"
    alike = [each for each in fits if each.agrees]
    name, hint = "my_atlas", "Give it any name, and its label image in place of null if you have it"
    if alike:
        best = max(alike, key=lambda each: max(each.agreements.values()))
        order = best.evident_order if len(best.readings) > 1 else None
        name = f"{best.atlas.name}_{order}" if order else best.atlas.name
        hint = f"Its connectivity looks like {name}'s"
    return (
        f"{problem}. Which atlas is it? {hint}. Pass --atlas {name}, or write under data in "
        f"params.yaml:\n  atlases: {{{name}: null}}"
    )


def either(atlases: Sequence[Atlas]) -> str:
    return " or ".join(f"{atlas.name} ({atlas.size} regions)" for atlas in atlases)


def misfit(grid: Grid, atlases: Sequence[Atlas]) -> str:
    height, width = grid.values.shape
    problem = f"wrong atlas: expected {either(atlases)}, but it has "
    problem += f"{height:,} rows by {width:,} columns"
    if not grid.columns or is_counter(tuple(grid.columns)):
        return problem
    for other in map(built_in, NAMES):
        if (fit := fit_of(other, grid)) and fit.clue is Clue.LABELS:
            return f"{problem}, whose labels are those of {other.name}"
    if any(fit_by_width(atlas, width) for atlas in atlases):
        shown = ", ".join(map(text.quoted, grid.columns[:3]))
        problem += (
            f" whose labels ({shown}, ...) are not that atlas's, or not distinct. If they are its "
            "regions in its order, remove the labels"
        )
    return problem
