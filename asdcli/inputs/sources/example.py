"""A small simulated study, laid out as XCP-D leaves one."""

import os
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli._util.files import write_json
from asdcli.arrays import Array
from asdcli.atlases.catalogue import built_in
from asdcli.cohort.table import named
from asdcli.errors import InputError
from asdcli.inputs.folders import EXAMPLE
from asdcli.inputs.sources.simulated import draw_brain, draw_series, draw_subjects
from asdcli.params import Classes, Simulated

ATLAS, SEGMENTATION = "4s156", "4S156Parcels"
VOLUMES, TR = 180, 2.0
CENSOR_ABOVE = 0.5  # mm of framewise displacement


def write_study(folder: Path, people: int, seed: int) -> None:
    """One site, and one resting run a person. The folder must be new or empty."""
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} already exists; name a new or an empty folder")
    rng = np.random.default_rng(seed)
    subjects = draw_subjects(Simulated(subjects=people, sites=1), rng).assign(time_points=VOLUMES)
    # The seed is in each id, so that two studies share no participant.
    ids = [f"sub-sim{seed}{number:03}" for number in range(1, people + 1)]
    brain = draw_brain(built_in(ATLAS), 1, rng)
    about = {
        "Name": "A simulated study. No real person is in it.",
        "BIDSVersion": "1.9.0",
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": EXAMPLE, "Version": version("asdcli")}],
    }
    write_json(folder / "dataset_description.json", about)
    table = {"participant_id": ids, "group": named(subjects["diagnosis"], Classes())}
    phenotypes = subjects[["age", "sex", "fiq"]].assign(
        site=f"Other lab {seed}" if seed else "Simulated"
    )
    _write_tsv(folder / "participants.tsv", pd.DataFrame(table).join(phenotypes))
    for name, (_, subject) in zip(ids, subjects.iterrows(), strict=True):
        series = pd.DataFrame(draw_series(brain, subject, rng), columns=brain.atlas.regions["name"])
        displacement = rng.gamma(2, subject["motion"] / 2, VOLUMES)
        _write_run(folder / name / "func" / f"{name}_task-rest", series, displacement)


def _write_run(stem: Path, series: pd.DataFrame, displacement: Array) -> None:
    """XCP-D removes the censored volumes, and writes `n/a` for a parcel without coverage."""
    censored = displacement > CENSOR_ABOVE
    kept = series.loc[~censored, series.any()].reindex(columns=series.columns)
    write_json(Path(f"{stem}_space-fsLR_desc-denoised_bold.json"), {"RepetitionTime": TR})
    tables = {
        f"space-fsLR_seg-{SEGMENTATION}_stat-mean_timeseries": kept,
        "motion": pd.DataFrame({"framewise_displacement": displacement}),
        "outliers": pd.DataFrame({"framewise_displacement": censored.astype(int)}),
    }
    for ending, table in tables.items():
        _write_tsv(Path(f"{stem}_{ending}.tsv"), table)


def _write_tsv(target: Path, table: pd.DataFrame) -> None:
    table.round(3).to_csv(target, sep="\t", na_rep="n/a", index=False, lineterminator="\n")
