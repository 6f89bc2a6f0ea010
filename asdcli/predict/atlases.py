"""The atlases in which a bundle takes scans, and the reading of a subject in the best of them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import NAMES, built_in, split_order
from asdcli.atlases.spellings import catalogue_name, listed_as
from asdcli.bundle.contents import Bundle
from asdcli.cohort.scans import Scan
from asdcli.errors import InputError
from asdcli.inputs.names import ANY_ATLAS
from asdcli.inputs.region_tables import named_atlas
from asdcli.inputs.series import OtherAtlas
from asdcli.inputs.subjects import Subject
from asdcli.params import Data
from asdcli.predict.routing import rank


@dataclass(frozen=True, eq=False)
class Reader:
    bundle: Bundle
    data: Data
    one_atlas: bool  # read only that of `data.atlases`
    _loaded: dict[str, Atlas] = field(default_factory=dict)

    @cached_property
    def takes_any(self) -> bool:
        return any(model.takes_any_atlas for model in self.bundle.models)

    @cached_property
    def usual(self) -> list[Atlas]:
        """Those that a file may be in without saying so."""
        if self.one_atlas and self.bundle.atlases:
            return [self.atlas(name) for name in self.data.atlases]
        return [self.bundle.atlases[name] for name in self.bundle.models[0].atlases]

    @cached_property
    def names(self) -> list[str]:
        """Of every atlas that is wanted, the best first."""
        others = [*self.data.atlases, *NAMES] if self.takes_any and not self.one_atlas else []
        return list(
            dict.fromkeys([*(atlas.name for atlas in self.usual), *sorted(others, key=rank)])
        )

    def atlas(self, name: str) -> Atlas:
        if name not in self._loaded:
            self._loaded[name] = self._load(name, self.data.atlases.get(name))
        return self._loaded[name]

    def read(self, subject: Subject) -> tuple[dict[str, Scan], dict[str, Atlas], dict[str, Any]]:
        """Its scans, their atlases, and all that is known of it."""
        atlases = self.usual
        if not atlases:
            return {}, {}, subject.phenotypes
        usual = {name: subject.runs[name] for a in atlases if (name := a.name) in subject.runs}
        if usual:
            subject = replace(subject, runs=usual)
        elif self.takes_any and not self.one_atlas and set(subject.runs) - {ANY_ATLAS}:
            best = next((name for name in self.names if name in subject.runs), min(subject.runs))
            subject, atlases = replace(subject, runs={best: subject.runs[best]}), [self.atlas(best)]
        try:
            scans, known = subject.read(atlases)
        except OtherAtlas:
            if self.one_atlas or not self.takes_any:
                raise
            scans, known = subject.read(atlases := list(map(built_in, NAMES)))
        return scans, {atlas.name: atlas for atlas in atlases}, known

    def _load(self, name: str, image: str | None) -> Atlas:
        trained = self.bundle.atlases
        same = [own for own in trained if (listed_as(own) or own) == (listed_as(name) or name)]
        given = named_atlas(name, image) if image or not same else None
        if same and (given is None or given.size == trained[same[0]].size):
            spelled = catalogue_name(name) or name
            states_order = split_order(spelled)[1] is not None  # of Schaefer's unlabelled columns
            return replace(trained[same[0]], name=spelled) if states_order else trained[same[0]]
        if self.takes_any and given:
            return given
        if self.takes_any:
            raise InputError(
                f"{name} is not in the catalogue of atlases. Give its label image in MNI space: "
                f"--atlas {name}=IMAGE"
            )
        size = f" with {given.size} regions" if given else ""
        raise InputError(
            f"wrong atlas: the model was trained on {' and '.join(trained)}, not {name}{size}. "
            f"Extract the series in its atlas, or train a model on {name}"
        )
