"""Check every cell and file, apply the filters, and list who is left out and why."""

from asdcli._util import layout
from asdcli.inputs.intake import Intake
from asdcli.inputs.reading import summary, validated
from asdcli.project.planning import Plan


def run(plan: Plan) -> None:
    cohort = validated(
        Intake.load(layout.INGEST), plan.params.data, plan.params.filters, plan.needs
    )
    cohort.save(layout.VALIDATE)
    print(summary(cohort))
    if len(cohort.excluded):
        print(f"{layout.VALIDATE / 'excluded.csv'} gives the reason for each who was left out")
