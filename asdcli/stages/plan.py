"""Check that a run is safe and its parameters sound, and write what each later stage depends on."""

from pathlib import Path

from asdcli import params
from asdcli._util import layout
from asdcli.cohort import lockbox
from asdcli.project import outputs, privacy, watching
from asdcli.project.planning import COMPUTE, write_plans


def run() -> None:
    COMPUTE.unlink(missing_ok=True)  # without it, `predict` knows that this run failed
    settings = params.load(layout.PARAMS)
    targets = outputs.of(layout.OUTPUTS, settings.models)
    for folder in watching.cohort_folders(settings.data):  # even one that can't be read
        _hide(folder, [])
    cohorts = watching.cohort_files(settings.data, targets)
    for folder, used in cohorts.items():
        _hide(folder, used)
    outputs.check(targets)
    lockbox.keep_earlier_members()
    with outputs.recorded("plan"):
        write_plans(settings, {"ingest": watching.state(settings.data, cohorts)})


def _hide(folder: Path, used: list[Path]) -> None:
    if hidden := privacy.hide_cohort(folder, used):
        print(f"Git now ignores the cohort, by .git/info/exclude:{outputs.listed(hidden)}")
