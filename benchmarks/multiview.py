"""The ridge recipe and its permutation test, against scripts on the stock libraries."""

from dataclasses import replace
from typing import Any

import joblib
import numpy as np
import pandas as pd
from neuroHarmonize import harmonizationApply, harmonizationLearn
from nilearn.connectome import ConnectivityMeasure
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import permutation_test_score
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from asdcli._util import layout
from asdcli.arrays import Array
from asdcli.cohort.table import read_own_csv
from asdcli.connectivity.views import View
from asdcli.fitting.permutation import null_aucs_in
from asdcli.fitting.steps import NO_STORE
from asdcli.model import recipes
from benchmarks import projects
from benchmarks.timing import Comparison, once
from benchmarks.workload import Workload

ALONE = {"models": ["multiview"], "train.final_fit": False, "train.permutations": 0}
PREPARING = ["plan", "ingest", "validate", "connectivity", "split", "harmonize", "select"]
LEAST_CORRELATION = 0.7  # tangent features are close to the matrix logarithm, and not the same
PERMUTATIONS, PEER_PERMUTATIONS = 1000, 2
AUC_TOLERANCE = 2e-3


def from_files(workload: Workload) -> Comparison:
    with projects.temporary(workload.changes | ALONE) as folder:
        ours_s = sum(cost.seconds for cost in projects.run_stages(folder, [*PREPARING, "train"]))
        ours = read_own_csv(folder / layout.TRAIN / "multiview/predictions.csv")
    project, cores = workload.project, joblib.cpu_count()
    table, cases, fold = project.cohort.table, project.data.cases, project.folds.outer[0]
    series, reading_s = once(lambda: list(map(workload.read_series, project.cohort.atlases)))

    def first_fold() -> Array:
        views = []
        for own in series:
            tangent = ConnectivityMeasure(kind="tangent", vectorize=True, discard_diagonal=True)
            edges = tangent.fit([own[row] for row in fold.train]).transform(own)
            edges = harmonized(edges, table, fold.train)
            views.append(normalize(edges - edges[fold.train].mean(axis=0)))
        features = np.hstack(views)
        ridge = RidgeClassifierCV(len(views) * np.array(workload.recipe("multiview").grid["alpha"]))
        model = CalibratedClassifierCV(
            ridge, cv=workload.settings.split.inner_folds, ensemble=False
        )
        return model.fit(features[fold.train], cases[fold.train]).predict_proba(features[fold.test])

    with threadpool_limits(1):
        theirs, fold_s = once(first_fold)
    mine = ours.set_index("subject")["probability"][table["subject"].iloc[fold.test]]
    correlation, folds = np.corrcoef(mine, theirs[:, 1])[0, 1], len(project.folds.outer)
    return Comparison(
        ours_s,
        (reading_s + fold_s * folds) / cores,
        correlation > LEAST_CORRELATION,
        f"the probabilities on the first fold correlate at {correlation:.2f}",
        f"From files to tuned and calibrated scores in {folds} folds. Ours in full, with each "
        "stage's start-up, four views, and its steps refitted in every inner fold. The script has "
        "two views and fits its steps once a fold; it is scaled from one fold on one core, as if "
        f"it used {cores} cores perfectly.",
    )


def harmonized(edges: Array, table: pd.DataFrame, train: Array) -> Array:
    edges = np.where(np.isnan(edges), np.nanmean(edges[train], axis=0), edges)
    covariates = pd.DataFrame({"SITE": table["site"], "age": table["age"]})
    model: Any = harmonizationLearn(edges[train], covariates.iloc[train])[0]
    return harmonizationApply(edges, covariates, model)


def permutations(workload: Workload) -> Comparison:
    changes = workload.changes | ALONE | {"train.permutations": PERMUTATIONS}
    with projects.temporary(changes) as folder:
        *_, training = projects.run_stages(folder, [*PREPARING, "train"])
    project = workload.project
    folds, everyone = project.folds.outer, np.arange(len(project.cohort.table))
    # Fitted on everyone, which a timing can afford and a result can't.
    features = workload.inputs(workload.recipe("multiview"), everyone, everyone[:1])[0].edges
    size, tested = float(np.square(features).sum(axis=1).mean()), []

    def scorer(model: RidgeClassifier, edges: Array, cases: Array) -> float:
        tested.append((cases, roc_auc_score(cases, model.decision_function(edges))))
        return float(tested[-1][1])

    _, peer_s = once(
        lambda: permutation_test_score(
            RidgeClassifier(size),
            features,
            project.data.cases,
            groups=project.cohort.table["site"],
            cv=[(fold.train, fold.test) for fold in folds],
            n_permutations=PEER_PERMUTATIONS,
            scoring=scorer,
        )
    )
    shuffled = np.empty((1 + PEER_PERMUTATIONS, len(everyone)), bool)
    for place, (cases, _) in enumerate(tested):
        shuffled[place // len(folds), folds[place % len(folds)].test] = cases
    plain, view = recipes.parse({"features": {}, "classifier": "ridge"}, ""), View("all", "log")
    data = replace(project.data, source={view: features})
    job = replace(project.job(plain), views=[view], data=data, store=NO_STORE)
    ours = np.transpose([null_aucs_in(job, fold, shuffled) for fold in folds])
    difference = np.abs(ours.ravel() - [auc for _, auc in tested]).max()
    return Comparison(
        training.seconds,
        peer_s * (1 + PERMUTATIONS) / (1 + PEER_PERMUTATIONS),
        difference < AUC_TOLERANCE,
        f"with the same features, penalty and permutations, AUCs differ by {difference:.0e}",
        f"{PERMUTATIONS:,} permutations of {len(folds)} folds. Ours is the whole `train` stage, "
        "which also tunes the penalty for each permutation. The peer has one penalty and cached "
        f"features, and is scaled from {PEER_PERMUTATIONS} permutations.",
    )
