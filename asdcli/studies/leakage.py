"""How much each common shortcut inflates a score, on real and on shuffled diagnoses."""

from functools import partial

from asdcli._util import layout
from asdcli.report.page import Block, Figure, Note, Section
from asdcli.report.run import Run
from asdcli.studies import figures
from asdcli.studies.base import Study, table_of
from asdcli.studies.rfe_gnn import recipe

STAGE = {
    "cmd": "python -m asdcli.stages leakage",
    "deps": [str(path) for path in (layout.PLAN / "leakage.json", layout.SPLIT, layout.SELECT)],
    "outs": [str(layout.LEAKAGE)],
}


def _sections(runs: dict[str, Run]) -> list[Section]:
    table = runs["folds"].read(layout.LEAKAGE / "inflation.csv")
    blocks: list[Block] = [
        Note("Every “shortcut” figure here is wrong on purpose. Never quote one as a result."),
        "With shuffled diagnoses there is nothing to learn, so whatever rises above 0.5 is the "
        "shortcut's doing. “Best” is taken for each metric by itself, in each test set.",
        Figure(
            "inflation", "What each shortcut adds to accuracy.", partial(figures.inflation, table)
        ),
        table_of(
            "inflation", "Each shortcut beside the honest procedure, on the same folds.", table
        ),
    ]
    return [Section("What leaks would add", blocks)]


_SVM = recipe("svm", "", 2500)
STUDY = Study(
    title="An audit of common leaks",
    minutes=7,
    runs={
        "folds": {
            "split": {"repeats": 4},  # twenty 80/20 splits to pick the best of
            "recipes": {
                "svm_rfe": recipe("svm", "_rfe", 2500),
                "gnn_rfe_pheno": recipe("gnn", "_rfe_pheno", 2500) | {"repeats": 1},
                "svm_harmonized": _SVM | {"steps": ["harmonize"], "repeats": 1},
                "svm_harmonized_on_controls": _SVM
                | {"steps": [{"harmonize": {"fit_on": "controls"}}], "repeats": 1},
            },
        }
    },
    sections=_sections,
    stages={"leakage": STAGE},
)
