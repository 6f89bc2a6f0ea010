"""Make the folds that all models share."""

from asdcli._util import layout
from asdcli.cohort.folds import make_folds
from asdcli.cohort.lockbox import locked_rows
from asdcli.cohort.table import Cohort
from asdcli.project.planning import Plan


def run(plan: Plan) -> None:
    cohort, split = Cohort.load(layout.VALIDATE), plan.params.split
    folds = make_folds(cohort.table, split, plan.params.seed, locked_rows(cohort, split.lockbox))
    folds.save(layout.SPLIT, cohort.table)
    locked = f", and {len(folds.lockbox):,} in the lockbox" if len(folds.lockbox) else ""
    print(f"{len(folds.outer)} test sets over {len(folds.final.train):,} subjects{locked}")
