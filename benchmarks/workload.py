"""The cohort that every row runs on."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from asdcli import params
from asdcli._util import layout
from asdcli.arrays import Array
from asdcli.classifiers.base import Inputs
from asdcli.connectivity.series import standardize
from asdcli.fitting.project import Project
from asdcli.fitting.steps import prepare
from asdcli.inputs.sources import abide1
from asdcli.model import recipes
from benchmarks import projects

SIMULATED = {"data.simulated.subjects": 1035, "data.simulated.sites": 20}
# The second study's 5,253 features.
SECOND_STUDY = {
    "features": {"atlas": "ho", "kind": "fisher_scaled"},
    "steps": [{"drop_regions": {"labels": ["3455"], "emptiest": 7}}, "harmonize", "scale"],
    "classifier": "linear_svm",
}
MODELS = {"models": ["rfe_gnn", "second_study", "multiview"], "recipes.second_study": SECOND_STUDY}


@dataclass(frozen=True, eq=False)
class Workload:
    description: str
    series: Path  # the folder of the scans' files
    changes: dict[str, Any]  # what another project needs to run on the same cohort
    folder: Path
    settings: params.Params
    project: Project

    def recipe(self, name: str) -> recipes.Recipe:
        return recipes.resolve(self.settings, name)

    def read_series(self, atlas: str) -> list[Array]:
        """Each subject's, standardized, as a script would read them."""
        files = {_number(path.name): path for path in self.series.glob(f"*_rois_{atlas}.1D")}
        subjects = self.project.cohort.table["subject"]
        return [standardize(np.loadtxt(files[_number(name)])) for name in subjects]

    def inputs(self, recipe: recipes.Recipe, train: Array, test: Array) -> tuple[Inputs, Inputs]:
        """Both sets' inputs, with the recipe's steps fitted on the first."""
        data = self.project.data
        model, inputs = prepare(recipe, recipe.views(self.project.cohort), data, train)
        return inputs, model.inputs(*data.subjects(test))


def at_abide_size(bfloat16: bool = True) -> AbstractContextManager[Workload]:
    """ABIDE I where nilearn's folder has it, or else as many simulated subjects."""
    cohort = {"data.source": "abide1"} if projects.has_abide() else SIMULATED
    return opened(cohort | {"train.bfloat16": bfloat16})


@contextmanager
def opened(changes: dict[str, Any]) -> Iterator[Workload]:
    with projects.temporary(changes | MODELS) as folder:
        list(projects.run_stages(folder, ["plan", "ingest", "validate", "connectivity", "split"]))
        with chdir(folder):
            settings, project = params.load(layout.PARAMS), Project.open()
        series = abide1.folder(settings.data.abide1)
        if project.cohort.simulated:  # so that no row is timed on simulating it again
            series = folder / layout.INGEST / "simulated"
            changes = changes | {"data.source": "folder", "data.path": str(series)}
        description = f"{project.cohort.description}, {len(project.cohort.table):,} subjects"
        yield Workload(description, series, changes, folder, settings, project)


def _number(name: str) -> int:
    """A subject's, from its id or its file's name."""
    return int(re.findall(r"\d+", name.partition("_rois")[0])[-1])
