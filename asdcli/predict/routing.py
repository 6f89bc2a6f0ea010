"""Which of a bundle's models scores a subject, and on which scans."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import NAMES
from asdcli.atlases.spellings import listing_of
from asdcli.bundle.contents import Bundle
from asdcli.cohort.scans import Scan
from asdcli.errors import InputError
from asdcli.model.fitted import Model
from asdcli.predict import needs
from asdcli.predict.checks import Checker, checker, checkers
from asdcli.predict.mapping import Bridge
from asdcli.predict.preprocessing import Preprocessing

# Of several that a subject comes in, the first is mapped: the finest that has the subcortex too.
BEST_TO_MAP = (
    *("cc400", "4s456", "schaefer400_tian2", "schaefer400_tian1", "4s256", "brainnetome"),
    *("schaefer200_tian2", "schaefer200_tian1", "schaefer400", "glasser", "gordon", "schaefer200"),
)
PREFERENCE = tuple(dict.fromkeys([*BEST_TO_MAP, *NAMES]))


class Route(NamedTuple):
    model: Model
    scans: dict[str, Scan]  # for the model, by its names for the atlases
    checked: list[tuple[Checker, Scan]]  # those that the subject came with
    mapped_from: str = ""


@dataclass(frozen=True, eq=False)
class Router:
    bundle: Bundle
    images: Mapping[str, str | None] = field(default_factory=dict)  # of the user's own atlases
    _bridges: dict[str, Bridge] = field(default_factory=dict)
    _preprocessing: dict[str, Preprocessing] = field(default_factory=dict)

    def route(
        self,
        scans: Mapping[str, Scan],
        atlases: Mapping[str, Atlas],
        known: Mapping[str, Any],
        site: str | None,
    ) -> Route:
        """A model that was trained in the scan's own atlas comes first, if it suits the scan."""
        own = {self._own_name(name, atlases.get(name)): scan for name, scan in scans.items()}
        if not self._mapping_models:
            return self._direct(own, known)
        with suppress(InputError):
            route = self._direct(own, known)
            self.require_like_preprocessing(route, known, site)
            return route
        if not scans:
            raise InputError("the model needs a scan")
        name = min(scans, key=lambda name: rank(listing_of(atlases[name]) or name))
        target = self._mapping_models.models[0].atlases[0]
        if (key := self._own_name(name, atlases[name])) == target:
            model = needs.best_model(self._mapping_models, own, known)
            return Route(model, own, [(self._checkers[key], scans[name])])
        if name not in self._bridges:
            self._bridges[name] = Bridge.of(
                self.bundle, target, atlases[name], self.images.get(name)
            )
        bridge = self._bridges[name]
        if key not in self._checkers:
            self._checkers[key] = checker(self.bundle, atlases[name], bridge.reference)
        mapped = {target: bridge.mapping(scans[name])}
        model = needs.best_model(self._mapping_models, mapped, known)
        return Route(model, mapped, [(self._checkers[key], scans[name])], name)

    def require_like_preprocessing(
        self, route: Route, known: Mapping[str, Any], site: str | None
    ) -> None:
        used = [name for name in route.model.atlases if name in route.scans]
        for name in () if route.model.tolerates_preprocessing else used:
            scan, was_matrix = route.scans[name], self.bundle.references[name].short_length is None
            if self._mapping_models and scan.is_matrix != was_matrix:
                raise InputError("a matrix doesn't show which filter its series had")
            if name not in self._preprocessing:
                self._preprocessing[name] = Preprocessing.of(self.bundle, name)
            self._preprocessing[name].check(scan, known.get("tr", np.nan), site)

    def _direct(self, scans: dict[str, Scan], known: Mapping[str, Any]) -> Route:
        models = tuple(model for model in self.bundle.models if not model.takes_any_atlas)
        model = needs.best_model(
            replace(self.bundle, models=models or self.bundle.models), scans, known
        )
        checked = [(self._checkers[name], scans[name]) for name in model.atlases if name in scans]
        return Route(model, scans, checked)

    def _own_name(self, name: str, atlas: Atlas | None) -> str:
        """The bundle's name for an atlas, or else one that is none of the bundle's."""
        own = self.bundle.atlases.get(name)
        if atlas is None or (own and own.labels == atlas.labels):
            return name
        listed = listing_of(atlas)
        same = (
            key for key, own in self.bundle.atlases.items() if listed and listing_of(own) == listed
        )
        return next(same, f"other {name}" if own else name)

    @cached_property
    def _mapping_models(self) -> Bundle | None:
        models = tuple(model for model in self.bundle.models if model.takes_any_atlas)
        return replace(self.bundle, models=models) if models else None

    @cached_property
    def _checkers(self) -> dict[str, Checker]:
        return checkers(self.bundle)


def rank(atlas: str) -> int:
    """A user's own atlas is one that they asked for, so it comes first."""
    return PREFERENCE.index(atlas) if atlas in PREFERENCE else -1
