"""What the earlier stages have written, opened for fitting."""

from dataclasses import dataclass
from pathlib import Path

from asdcli._util import layout
from asdcli._util.files import read_json
from asdcli.classifiers.base import Runtime
from asdcli.cohort.folds import Fold, Folds
from asdcli.cohort.table import Cohort
from asdcli.connectivity.store import ViewStore
from asdcli.fitting.crossval import Job, load_results
from asdcli.fitting.dataset import Dataset
from asdcli.fitting.steps import StepStore
from asdcli.model.fitted import Model
from asdcli.model.recipes import Recipe

START_FILE = "start-{}.json"  # beside the views: a starting model's log odds, by column


@dataclass(frozen=True, eq=False)
class Project:
    cohort: Cohort
    folds: Folds
    data: Dataset
    store: StepStore
    root: Path  # absolute, since a cluster's workers start elsewhere

    @classmethod
    def open(cls) -> Project:
        cohort = Cohort.load(layout.VALIDATE)
        views = ViewStore.open(layout.CONNECTIVITY)
        folders = (layout.HARMONIZE.resolve(), layout.SELECT.resolve())
        store = StepStore(folders, views.key, layout.SHARED.resolve())
        starts = map(read_json, sorted(layout.CONNECTIVITY.glob(START_FILE.format("*"))))
        table = cohort.table.assign(**{k: v for start in starts for k, v in start.items()})
        data = Dataset(table, cohort.atlases, views, cohort.has_series)
        return cls(cohort, Folds.load(layout.SPLIT, cohort.table), data, store, Path.cwd())

    def job(self, recipe: Recipe, runtime: Runtime | None = None) -> Job:
        return Job(recipe, recipe.views(self.cohort), self.data, runtime or Runtime(), self.store)

    def trained(self, name: str, recipe: Recipe, fold: Fold) -> Model:
        """The model that `train` fitted for a fold of the first repeat."""
        return self.trained_variants(name, recipe, fold)[0]

    def trained_variants(self, name: str, recipe: Recipe, fold: Fold) -> list[Model]:
        """That model, then its fallbacks if the recipe has them tested."""
        return self.job(recipe).models(fold, load_results(self.result_path(name, fold)))

    def result_path(self, name: str, fold: Fold) -> Path:
        return self.root / layout.TRAIN / name / "folds" / f"{fold.name}.npz"
