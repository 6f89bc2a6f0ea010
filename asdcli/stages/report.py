"""Write the report, and end the run with its ranking."""

import pandas as pd

from asdcli._util import layout
from asdcli._util.files import write_spreadsheet
from asdcli.project.planning import Plan
from asdcli.report.run import Run
from asdcli.report.terminal import print_ranking
from asdcli.report.write import write_report

DECIMALS = 7


def run(plan: Plan) -> None:
    finished = Run(plan.params, plan.recipes)
    page = write_report(finished, layout.REPORTS, name_repeats=True, kept=layout.SHARED / "figures")
    write_spreadsheet(layout.REPORTS / "importance.csv", finished.usage.edges.round(DECIMALS))
    # These name subjects, so they are no part of what a study publishes.
    write_spreadsheet(layout.REPORTS / "tables" / "folds.csv", finished.folds)
    write_spreadsheet(layout.REPORTS / "tables" / "excluded.csv", finished.cohort.excluded)
    if repeats := finished.cohort.repeats:
        rows = [(scan, subject) for scan, ids in enumerate(repeats, start=1) for subject in ids]
        table = pd.DataFrame(rows, columns=["scan", "subject"])
        write_spreadsheet(layout.REPORTS / "tables" / "repeats.csv", table)
    print_ranking(finished, page)
