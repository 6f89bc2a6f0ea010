"""A simulated cohort in a twelve-region atlas, and bundles trained on it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli.atlases.atlas import Atlas
from asdcli.bundle.assemble import assemble
from asdcli.bundle.save import save
from asdcli.classifiers.base import Runtime
from asdcli.cohort.folds import Fold
from asdcli.cohort.scans import Scan, ScanStore
from asdcli.cohort.table import NUMBERS, TEXT, Cohort
from asdcli.connectivity.views import edges
from asdcli.fitting.crossval import Job
from asdcli.fitting.dataset import Dataset
from asdcli.model import recipes

SUBJECTS, REGIONS = 72, 12
NETWORKS = np.repeat(["default", "visual", "limbic"], 4)
ATLAS = Atlas.of("toy", pd.DataFrame({"label": range(1, REGIONS + 1), "yeo7": NETWORKS}))
PLANTED = {"toy: region 1 (1)", "toy: region 5 (5)"}
HARMONIZE = {"harmonize": {"fit_on": "all", "covariates": ["age"]}}
RFE = {"rfe": {"keep": 30, "step": 0.2, "C": 1.0}}
FOLD = Fold(0, 0, np.arange(60), np.arange(60, SUBJECTS), np.arange(60) // 2 % 2)


def series(number):
    """Odd subjects are autistic: their first and fifth regions share a signal."""
    rng = np.random.RandomState(number)  # its stream is frozen across NumPy releases
    values = rng.randn(90, REGIONS) + rng.randn(90, 3).repeat(4, axis=1)
    values[:, [0, 4]] += 1.5 * (number % 2) * rng.randn(90, 1)
    return (values - values.mean(axis=0)).astype(np.float32)


def phenotypes(number):
    sex = ["male", "female"][number // 2 % 2]
    return {"site": f"Clinic{number // 4 % 2}", "age": 8.0 + number % 23, "sex": sex, "tr": 2.0}


@dataclass
class Toy:
    folder: Path

    def __post_init__(self):
        table = pd.DataFrame(map(phenotypes, range(SUBJECTS))).reindex(columns=[*TEXT, *NUMBERS])
        table["subject"] = table["group"] = [f"person{number}" for number in table.index]
        table["diagnosis"] = np.where(table.index % 2, "case", "control")
        table["scan"] = table.index
        about = ("simulated", "simulated data (toy)", [], "0" * 64)
        self.cohort = Cohort(table, pd.DataFrame(), {"toy": ATLAS}, *about)
        self.scans = [Scan(series(number)) for number in range(SUBJECTS)]
        ScanStore(self.folder, "toy").write(self.scans)

    def job(self, **written):
        recipe = recipes.parse({"features": {}} | written, "recipe")
        views = recipe.views(self.cohort)
        source = {
            form: np.array([edges(scan, form, 2.0) for scan in self.scans])
            for view, _ in recipe.chains(views)
            for form in [view, *view.other_forms({"toy": ATLAS}) * recipe.features.other_forms]
        }
        return Job(recipe, views, Dataset(self.cohort.table, {"toy": ATLAS}, source), Runtime())

    def bundle(self, target, *jobs):
        models = [job.fit(FOLD) for job in jobs]
        save(assemble("toy", models, {}, self.cohort, FOLD.train, self.folder), Path(target))
        return Path(target)
