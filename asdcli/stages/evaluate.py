"""Score every model and baseline from the table of predictions."""

from typing import Any

import pandas as pd

from asdcli._util import layout
from asdcli._util.files import write_csv, write_json, write_spreadsheet
from asdcli.analysis.dvc_plots import CONFUSION, ROC
from asdcli.analysis.evidence import Evidence
from asdcli.analysis.intervals import Sampling
from asdcli.cohort.table import Cohort, named, read_own_csv
from asdcli.project.planning import Plan

PLOTS = layout.REPORTS / "plots"


def run(plan: Plan) -> None:
    params, models = plan.params, plan.params.models
    cohort = Cohort.load(layout.VALIDATE)
    folds = read_own_csv(layout.SPLIT / "folds.csv")
    own = pd.concat(read_own_csv(layout.TRAIN / name / "predictions.csv") for name in models)
    baselines = read_own_csv(layout.CONFOUNDS / "predictions.csv")
    null_aucs = {
        name: read_own_csv(layout.TRAIN / name / "permutations.csv")["auc"].to_numpy(float)
        for name in models
    }

    sampling = Sampling.of(cohort.table, folds, params.split.scheme)
    evidence = Evidence.of(own, baselines, cohort, sampling, params.evaluate, null_aucs)

    evidence.save(layout.EVALUATE)
    write_spreadsheet(
        layout.REPORTS / "predictions.csv",
        own.assign(diagnosis=named(own["diagnosis"], cohort.classes)),
    )
    write_json(layout.REPORTS / "summary.json", _summary(cohort, folds, evidence, models))
    plots = {"roc": (evidence.roc, ROC), "confusion": (evidence.confusion, CONFUSION)}
    for name, (table, template) in plots.items():
        write_csv(PLOTS / f"{name}.csv", table[table["model"].isin(models)])
        write_json(PLOTS / f"{name}.json", template)


def _summary(
    cohort: Cohort, folds: pd.DataFrame, evidence: Evidence, models: list[str]
) -> dict[str, Any]:
    """Each entry is a column of `dvc exp show`, so there are few."""
    aucs = evidence.scores("auc").loc[models, "value"]
    best = evidence.contenders(models)[0]
    persons = cohort.table.loc[cohort.table["subject"].isin(folds["subject"].unique()), "person"]
    return {
        "source": cohort.source,
        "subjects": len(persons),
        **({} if persons.is_unique else {"people": persons.nunique()}),
        "best": best,
        "best_auc": round(aucs[best], 3),
        "auc": aucs.round(3).to_dict(),
    }
