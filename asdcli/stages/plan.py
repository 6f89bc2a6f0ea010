"""Check that a run is safe and its parameters sound, and write what each later stage depends on."""

from asdcli import params
from asdcli._util import layout
from asdcli.cohort import lockbox
from asdcli.project import outputs, privacy, watching
from asdcli.project.planning import write_plans


def run() -> None:
    settings = params.load(layout.PARAMS)
    targets = outputs.of(layout.OUTPUTS, settings.models)
    cohorts = watching.cohort_files(settings.data, targets)
    for folder, used in cohorts.items():
        if hidden := privacy.hide_cohort(folder, used):
            print(f"Git now ignores the cohort, by .git/info/exclude:{outputs.listed(hidden)}")
    outputs.check(targets)
    lockbox.keep_earlier_members()
    members = layout.LOCKBOX.read_text("utf-8") if layout.LOCKBOX.exists() else None
    with outputs.recorded("plan"):
        write_plans(settings, {"ingest": watching.state(settings.data, cohorts), "split": members})
