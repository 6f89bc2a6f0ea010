"""The models of a bundle: the recipe in full, and its fallbacks for subjects who come with less."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any

from pydantic import Field

from asdcli.connectivity.views import View
from asdcli.params import Section


class Fallbacks(Section):
    refit: bool = True
    """Fit a model for each atlas alone, and for scans without a TR. With `false` there is one
    model, which scores a subject from whichever of its views they have."""
    tested: bool = False
    """Cross-validate the fallbacks in the outer folds, as the full model is. Otherwise they quote
    their AUC in the inner folds, which is quicker but optimistic."""
    without_age: dict[str, Any] = Field(default_factory=dict)
    """The classifier's settings for a further model that needs no age, such as `{age_functions:
    1}`. Without it, the training average stands in for a missing age."""


@dataclass(frozen=True)
class Variant:
    views: tuple[View, ...]
    changes: dict[str, Any] = field(default_factory=dict)  # to the recipe's settings
    needs_age: bool = False

    @property
    def name(self) -> str:
        """What a subject must come with, such as 'cc200 + ho, TR, age'."""
        atlases = " + ".join(dict.fromkeys(view.atlas for view in self.views))
        needs_tr = any(view.band_pass for view in self.views)
        return ", ".join(filter(None, [atlases, "TR" * needs_tr, "age" * self.needs_age]))


def variants(views: list[View], without_age: dict[str, Any], refit: bool = True) -> list[Variant]:
    """Every atlas or one, with a TR or not, with an age or not. The first lacks nothing."""
    atlases = list(dict.fromkeys(view.atlas for view in views if not view.is_table))
    view_sets = (
        tuple(v for v in views if (v.is_table or v.atlas in some) and (tr or not v.band_pass))
        for some, tr in product([atlases, *([atlas] for atlas in atlases)], [True, False])
        if refit
    )
    ages = [({}, True), (without_age, False)] if without_age else [({}, False)]
    distinct = dict.fromkeys([tuple(views), *filter(None, view_sets)])
    return [Variant(own, *age) for own, age in product(distinct, ages)]
