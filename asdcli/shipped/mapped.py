"""How the model that takes any atlas does on scans that are mapped to it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from asdcli._util import layout
from asdcli._util.progress import track
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import NAMES, built_in
from asdcli.atlases.overlap import TARGETS
from asdcli.bundle.contents import Bundle
from asdcli.cohort.scans import Scan, ScanStore
from asdcli.cohort.table import Cohort
from asdcli.connectivity.mapping import between
from asdcli.connectivity.views import edges
from asdcli.errors import InputError
from asdcli.fitting.project import Project
from asdcli.model.recipes import Recipe
from asdcli.predict.checks import TooLittle
from asdcli.predict.routing import Router
from asdcli.shipped import measure

OTHERS = tuple(name for name in NAMES if name not in TARGETS)  # we have no real files in these
CHECKED_SCANS = 60


@dataclass(frozen=True, eq=False)
class Source:
    """Real scans of the same people in one further atlas."""

    atlas: Atlas
    store: ScanStore
    positions: pd.Series  # in the store, by subject

    @classmethod
    def open(cls, project: Path) -> Self:
        cohort = Cohort.load(project / layout.VALIDATE)
        (atlas,) = cohort.atlases.values()
        store = ScanStore((project / layout.SCANS).resolve(), atlas.name)
        return cls(atlas, store, cohort.table.set_index("subject")["scan"])

    def scans(self, through: str | None = None, count: int | None = None) -> Iterator[Scan]:
        step = len(self.positions) // count + 1 if count else 1
        for scan in map(self.store.__getitem__, self.positions[::step]):
            yield between(self.atlas.name, through)(scan) if through else scan


def held_out(project: Project, name: str, recipe: Recipe, sources: list[Source]) -> pd.DataFrame:
    """Predictions by the models that never saw a subject's institution. `form` is the atlas.

    An atlas without real files gets the first source's scans, mapped to it.
    """
    job, table = project.job(recipe), project.cohort.table
    found: list[pd.DataFrame] = []
    (view,) = job.views
    trained = [project.trained_variants(name, recipe, fold) for fold in project.folds.outer]
    routes = [*((source, None) for source in sources), *((sources[0], other) for other in OTHERS)]
    for source, through in track(routes, len(routes), "Scoring other atlases"):
        atlas = through or source.atlas.name
        values = np.array(
            [edges(between(atlas, view.atlas)(s), view) for s in source.scans(through)]
        )
        place = source.positions.index.get_indexer(table["subject"])
        for fold, models in zip(project.folds.outer, trained, strict=True):
            if len(rows := fold.test[place[fold.test] >= 0]):
                own = {view: values[place[rows]]}
                found += measure.predicted(project, job, fold, models, rows, own, atlas)
    return pd.concat(found, ignore_index=True)


def note(model: str, measured: dict[str, Any], real: list[str]) -> str:
    """The figures that a result in a mapped atlas quotes."""
    figures = (
        f"{atlas} scored AUC {own['auc']:.2f}, with {own['called']:.0%} called autistic where "
        f"{measured[atlas]['prevalence']:.0%} were"
        for atlas in real
        for own in [measured[atlas]["models"][model]]
    )
    return f"Those are real scans that were mapped in the same way: {'; '.join(figures)}."


def verdicts(bundle: Bundle, sources: list[Source]) -> dict[str, Any]:
    """By atlas and kind of input: how many scans were tried, and refused for their pattern."""
    rng, router = np.random.default_rng(0), Router(bundle)
    found: dict[str, Any] = defaultdict(lambda: defaultdict(Counter))
    for source, through in [*((own, None) for own in sources), *((sources[0], a) for a in OTHERS)]:
        atlas = built_in(through) if through else source.atlas
        for scan in source.scans(through, CHECKED_SCANS):
            ((checker, _),) = router.route(
                {atlas.name: scan}, {atlas.name: atlas}, {}, None
            ).checked
            for kind, tried in {
                measure.PUBLISHED: scan,
                **measure.spoilt(scan, atlas, rng),
            }.items():
                found[atlas.name][kind]["tried"] += 1
                try:
                    checker.check(tried, np.nan)
                except InputError as error:
                    found[atlas.name][kind]["pattern"] += not isinstance(error, TooLittle)
    return found
