"""The parts of the shipped bundle, each a run of the ordinary pipeline in a project of its own."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from asdcli._util import download, layout
from asdcli._util.files import write_csv
from asdcli.cohort.table import Cohort, named
from asdcli.errors import InputError
from asdcli.stages._running import run_stage

PREPARING = ("ingest", "validate", "connectivity")
FITTING = ("split", "harmonize", "select")
BY_SITE = {"scheme": "site"}
PHENOTYPES = ["subject", "site", "institution", "diagnosis", "age", "sex", "motion", "tr"]
# The further parts need tolerate no other preprocessing: `any_atlas` takes scans unlike theirs.
OWN_FORM: dict[str, Any] = {
    "features": {"band_pass": False},
    "steps": ["normalize"],
    "grid": {"alpha": [0.3, 1.0, 3.0]},
}


@dataclass(frozen=True)
class Part:
    name: str
    recipe: str
    data: dict[str, Any]  # the settings under `data`
    changes: dict[str, Any] = field(default_factory=dict)  # to the built-in recipe
    scans: tuple[Path, str] | None = None  # a folder of further scans, and a pattern for them
    source: str = ""  # of those scans

    @contextlib.contextmanager
    def project(self, work: Path) -> Iterator[None]:
        (work / self.name).mkdir(parents=True, exist_ok=True)
        with contextlib.chdir(work / self.name):
            yield

    def train(self, stages: tuple[str, ...], **settings: Any) -> None:
        """Run these stages and then `train` in the working folder, as `dvc repro` would."""
        own = {"models": [self.recipe], "data": self.data, "recipes": {self.recipe: self.changes}}
        YAML().dump(own | settings, layout.PARAMS)
        for stage in ("plan", *stages):
            run_stage(stage)
        run_stage("train", self.recipe)

    def link_scans(self, cohort: Cohort) -> None:
        """Make a cohort's folder of the further scans, with the main cohort's table."""
        if self.scans is None:
            return
        folder, pattern = self.scans
        if not (files := sorted(folder.glob(pattern))):
            raise InputError(f"{folder} has no {pattern}: they are {self.source}")
        table = cohort.table.assign(diagnosis=named(cohort.table["diagnosis"], cohort.classes))
        home = Path(self.data["path"])
        write_csv(home / "participants.csv", table[PHENOTYPES])
        for file in files:
            with contextlib.suppress(FileExistsError):
                (home / file.name).symlink_to(file.resolve())


def abide() -> tuple[Part, Part, list[Part]]:
    """The main part, the one that takes any atlas, and those of the further real scans."""
    home = download.abide_folder()

    def further(atlas: str, folder: Path, pattern: str, source: str) -> Part:
        data = {"source": "folder", "path": "scans", "atlases": {atlas: None}}
        return Part(atlas, "portable", data, OWN_FORM, (folder, pattern), source)

    data = {"source": "abide1", "atlases": {"cc200": None, "ho": None}}
    raw = {"features": {"raw": True}}
    return (
        Part("main", "portable", data, raw),
        Part("mapped", "any_atlas", data, raw),
        [
            further(
                "cc400",
                home / "cpac/filt_global",
                "*_rois_cc400.1D",
                "C-PAC's CC400 series, band-passed and with the global signal regressed",
            ),
            further(
                "aal",
                home.parent / "fmriprep_aal",
                "*_atlas-aal_correlation.tsv",
                "fMRIPrep's AAL correlation matrices, by Xu et al. (2023)",
            ),
        ],
    )
