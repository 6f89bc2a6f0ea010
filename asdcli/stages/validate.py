"""Check every cell, apply the filters, and list who is left out and why."""

from asdcli._util import layout
from asdcli.cohort.schema import listed
from asdcli.errors import InputError
from asdcli.inputs import screening
from asdcli.inputs.intake import Intake
from asdcli.project.planning import Plan


def run(plan: Plan) -> None:
    data = plan.params.data
    intake = Intake.load(layout.INGEST)
    if faults := screening.cell_faults(intake):
        raise InputError(f"in the table of subjects:{listed(faults)}")
    source = "+".join(filter(None, (data.source, data.second.source)))
    has_test = data.second.source is not None and data.second.role == "test"
    cohort = screening.screen(intake, plan.params.filters, source, has_test)
    if problems := screening.shortfalls(cohort, ["first", "second"] if has_test else []):
        raise InputError("; ".join(problems))
    cohort.save(layout.VALIDATE)
    print(screening.summary(cohort))
    if len(cohort.excluded):
        print(f"{layout.VALIDATE / 'excluded.csv'} gives each one's reason")
