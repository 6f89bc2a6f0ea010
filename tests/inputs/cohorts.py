"""Small cohorts on disk, and the two stages that read them."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from asdcli import params
from asdcli._util import layout
from asdcli.atlases.catalogue import built_in
from asdcli.atlases.patterns import expected
from asdcli.cohort.table import Cohort
from asdcli.model.recipes import atlases_needed
from asdcli.stages import ingest, validate


def signals(seed, regions=111, time_points=60, atlas=None):
    """Demeaned, with a global signal and, at the width of cc200 or ho, a brain's pattern."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(time_points, regions))
    if atlas := atlas or {200: built_in("cc200"), 111: built_in("ho")}.get(regions):
        values = values @ np.linalg.cholesky(expected(atlas) + 0.2 * np.eye(regions)).T
    values = 10 * (values + rng.normal(size=(time_points, 1)))
    return values - values.mean(axis=0)


def people(count=8, **columns):
    table = {
        "subject": [f"s{number:02}" for number in range(count)],
        "site": np.resize(["north", "north", "south", "south"], count),
        "diagnosis": np.resize(["autism", "control"], count),
        "age": 10.0 + np.arange(count),
        "sex": np.resize(["male", "male", "male", "female"], count),
    }
    return pd.DataFrame(table | columns)


def write_cohort(folder, table, atlases=("ho",), seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(folder / "participants.csv", index=False)
    for number, subject in enumerate(table.iloc[:, 0]):
        for atlas in atlases:
            values = signals([seed, number], built_in(atlas).size)
            np.save(folder / f"{subject}_{atlas}.npy", values)
    return folder


def run_stages(**changes):
    """Ingest and validate in the working folder. `data__source=...` sets `data.source`."""
    given = {}
    for key, value in {"data__source": "folder", "compute__workers": 1, **changes}.items():
        *sections, name = key.split("__")
        section = given
        for step in sections:
            section = section.setdefault(step, {})
        section[name] = value
    settings = params.checked(params.Params, given)
    plan = SimpleNamespace(params=settings, needs=atlases_needed(settings))
    ingest.run(plan)
    validate.run(plan)
    return Cohort.load(layout.VALIDATE)


def reasons(cohort):
    return dict(zip(cohort.excluded["subject"], cohort.excluded["reason"], strict=True))


def aseg_stats(hippocampus):
    """As FreeSurfer 5.1 names things."""
    return (
        "# Measure IntraCranialVol, ICV, Intracranial Volume, 1500000.5, mm^3\n# NRows 2\n"
        "# ColHeaders  Index SegId NVoxels Volume_mm3 StructName normMean\n"
        f"  1  17  4100  {hippocampus}  Left-Hippocampus  65.6\n"
        "  2  10  8600  8178.8  Left-Thalamus-Proper  83.4\n"
    )
