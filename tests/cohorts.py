"""Small cohorts in memory, for tests of the fitting code."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli import params
from asdcli.atlases.catalogue import built_in
from asdcli.cohort.table import NUMBERS, TEXT, Cohort
from asdcli.connectivity.views import edges
from asdcli.fitting.dataset import Dataset
from asdcli.inputs.series import read_scan
from asdcli.inputs.sources.simulated import write_cohort
from asdcli.model import recipes

DEFAULTS = params.Params()
# Enough training to learn, and no more.
QUICK = {"epochs": 25, "trees": 60}


def people(count, sites=3, seed=0, **columns):
    rng = np.random.default_rng(seed)
    ids = [f"s{number}" for number in range(count)]
    site = [f"site{number}" for number in rng.integers(sites, size=count)]
    table = {
        "subject": ids,
        "person": ids,
        "group": ids,
        "cohort": "first",
        "site": site,
        "institution": site,
        "diagnosis": rng.permutation(np.resize(["case", "control"], count)),
        "age": rng.uniform(7, 40, count),
        "sex": rng.choice(["male", "female"], count),
        "motion": rng.uniform(0.05, 0.4, count),
    }
    return pd.DataFrame(table | columns).reindex(columns=[*TEXT, *NUMBERS])


class Views(dict):
    def __init__(self, scans, tr):
        self.scans, self.tr = scans, tr

    def __missing__(self, view):
        pairs = zip(self.scans, self.tr, strict=True)
        self[view] = np.array([edges(scan, view, tr, built_in(view.atlas)) for scan, tr in pairs])
        return self[view]


@cache
def simulated(**changes):
    """A simulated cohort in the smaller atlas, and its dataset."""
    atlases = {"ho": built_in("ho")}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_cohort(DEFAULTS.data.simulated.model_copy(update=changes), folder)
        table = pd.read_csv(folder / "participants.csv")
        scans = [
            read_scan(folder / f"{each}_rois_ho.1D", atlases["ho"]) for each in table["subject"]
        ]
    table = table.assign(
        diagnosis=table["diagnosis"].replace("autism", "case"),
        person=table["subject"],
        group=table["subject"],
        institution=table["site"],
        cohort="first",
    )
    cohort = Cohort(table, table[:0], atlases, "simulated", "simulated", [], "")
    useless_start = {"shipped on ho": np.random.default_rng(0).normal(size=len(table))}
    return cohort, Dataset(table.assign(**useless_start), atlases, Views(scans, table["tr"]))


def quick(name, keep=300, limits=QUICK, **changes):
    """A recipe of params.yaml, cut down to test size."""
    settings = DEFAULTS.model_copy(
        update={"select": DEFAULTS.select.model_copy(update={"keep": keep})}
    )
    written = recipes.resolve(settings, name).to_dict() | changes
    for setting in limits.keys() & written["settings"].keys():
        written["settings"][setting] = min(written["settings"][setting], limits[setting])
    return recipes.parse(written, name)


def split(**changes):
    return DEFAULTS.split.model_copy(update=changes)
