"""The RFE graph network fused with phenotypes, against its ablations."""

import contextlib
from functools import partial
from itertools import product
from typing import cast

import numpy as np
import pandas as pd

from asdcli.classifiers.families.pooled import PooledClassifier
from asdcli.cohort.table import named
from asdcli.fitting.project import Project
from asdcli.model.phenotypes import PHENOTYPES
from asdcli.report import words
from asdcli.report.page import Block, Figure, Note, Section, Table
from asdcli.report.run import Run
from asdcli.studies import figures
from asdcli.studies.base import Settings, Study, scores, table_of

PAPER = (
    "Diagnosis of Autism Spectrum Disorder (ASD) Using Recursive Feature Elimination–Graph Neural "
    "Network (RFE–GNN) and Phenotypic Feature Extractor (PFE)"
)
CLASSIFIERS = {
    "svm": ("linear_svm", {}),
    "forest": ("random_forest", {"trees": 1600}),
    "gat": ("gat", {}),
    "gnn": ("gnn", {}),
}
CELLS = {"": "alone", "_pheno": "+ phenotypes", "_rfe": "+ RFE", "_rfe_pheno": "+ both"}
FULL = "gnn_rfe_pheno"
SWEEP = range(500, 5001, 500)
METRICS = ("accuracy", "sensitivity", "precision", "f1", "auc")

# The paper's Tables 6 and 7, in the order of METRICS. Its text gives the full model's AUC.
Published = dict[str, tuple[float, ...]]
PUBLISHED_ABIDE1: Published = {
    "svm": (0.6232, 0.5979, 0.6077, 0.6028),
    "svm_pheno": (0.6522, 0.5842, 0.6629, 0.6211),
    "forest": (0.6232, 0.5502, 0.6579, 0.5992),
    "forest_pheno": (0.6667, 0.6, 0.6477, 0.623),
    "gat": (0.6763, 0.6972, 0.6909, 0.6941),
    "gat_pheno": (0.7005, 0.6995, 0.7023, 0.7009),
    "gat_rfe": (0.715, 0.7045, 0.7092, 0.7068),
    "gnn": (0.6715, 0.7579, 0.6154, 0.6792),
    "gnn_pheno": (0.7291, 0.7813, 0.6944, 0.7353),
    "gnn_rfe": (0.7488, 0.7579, 0.7277, 0.7425),
    FULL: (0.7874, 0.7429, 0.8041, 0.7723, 0.82),
}
PUBLISHED_ABIDE2: Published = {
    "svm": (0.6216, 0.519, 0.6567, 0.5798),
    "svm_pheno": (0.6667, 0.549, 0.6667, 0.6022),
    "forest": (0.6486, 0.5455, 0.6207, 0.5806),
    "forest_pheno": (0.6712, 0.56, 0.7077, 0.6252),
    "gat": (0.6802, 0.6276, 0.6477, 0.6375),
    "gat_pheno": (0.7207, 0.6542, 0.7368, 0.6931),
    "gat_rfe": (0.7252, 0.6905, 0.745, 0.7167),
    "gnn": (0.6937, 0.6, 0.7582, 0.6699),
    "gnn_pheno": (0.75, 0.7604, 0.73, 0.7449),
    "gnn_rfe": (0.7808, 0.7267, 0.7533, 0.7398),
    FULL: (0.8063, 0.7624, 0.8021, 0.7817, 0.86),
}


def recipe(kind: str, cell: str, keep: int) -> Settings:
    """As published: nothing is harmonized or calibrated."""
    classifier, settings = CLASSIFIERS[kind]
    return {
        "features": {"atlas": "first", "kind": "pearson"},
        "steps": [{"rfe": {"keep": keep}}] if "rfe" in cell else [],
        "phenotypes": PHENOTYPES if "pheno" in cell else [],
        "classifier": classifier,
        "settings": settings,
        "calibration": "none",
        "explain": False,
    }


def _sweep_names(keep: int) -> dict[int, str]:
    return {size: FULL if size == keep else f"{FULL}_{size}" for size in SWEEP}


def _study(cohort: str, keep: int, published: Published) -> Study:
    cells = {kind + cell: recipe(kind, cell, keep) for kind, cell in product(CLASSIFIERS, CELLS)}
    sweep = {name: recipe("gnn", "_rfe_pheno", size) for size, name in _sweep_names(keep).items()}
    explained = {name: cells[name] | {"explain": True} for name in ("svm_rfe_pheno", FULL)}
    return Study(
        title="The RFE graph network, without leaks",
        minutes=24,
        runs={
            "folds": {"recipes": cells | sweep | explained},
            "holdout": {"recipes": {FULL: cells[FULL]}, "split": {"scheme": "holdout"}},
        },
        sections=partial(_sections, cohort, keep, published),
        needs_folder=cohort != "ABIDE I",
    )


def _sections(cohort: str, keep: int, published: Published, runs: dict[str, Run]) -> list[Section]:
    folds, holdout = runs["folds"], runs["holdout"]
    given = {name: dict(zip(METRICS, own, strict=False)) for name, own in published.items()}
    theirs = pd.DataFrame.from_dict(given, orient="index").reindex(columns=METRICS)
    theirs = theirs.add_prefix("published_")
    cells = [kind + cell for kind, cell in product(CLASSIFIERS, CELLS)]
    ablation = scores(folds, cells, METRICS).join(theirs, on="model")
    single = scores(holdout, [FULL], METRICS).join(theirs, on="model")
    sweep = scores(folds, list(_sweep_names(keep).values()), ("accuracy", "auc"))
    sweep.insert(1, "edges_kept", SWEEP)
    peak = sweep.loc[sweep["auc"].idxmax()]
    panels = {kind: {kind + cell: text for cell, text in CELLS.items()} for kind in CLASSIFIERS}
    blocks: list[Block] = [
        f"The published figures are from “{PAPER}”, for one 80/20 split of {cohort}. Ours are from "
        f"{folds.split}, with RFE inside each training set.",
        Figure(
            "ablation",
            "Accuracy of each cell with its 95% interval, beside the published figure.",
            partial(figures.beside_published, ablation, "accuracy"),
        ),
        table_of("ablation", "Every cell of the ablation, on shared folds.", ablation),
        table_of("holdout", f"The full model on {holdout.split}, as in the paper.", single),
        Figure(
            "ablation_roc",
            "ROC curves of the ablation.",
            partial(figures.roc_panels, folds.evidence.roc, panels),
        ),
        Figure(
            "sweep",
            "The full model by the number of edges that RFE keeps, with 95% intervals.",
            partial(figures.sweep, sweep),
        ),
        Note(
            f"The sweep's maximum, AUC {words.number(peak['auc'])} at {peak['edges_kept']:,} "
            "edges, is selected on test folds and so optimistic."
        ),
        table_of("sweep", "The RFE sweep.", sweep),
        Figure(
            "tsne",
            "t-SNE of the holdout's test subjects. Training subjects would look better separated.",
            partial(figures.tsne_panels, *_test_subjects(holdout), holdout.classes),
        ),
        _counts(folds),
    ]
    return [Section("Beside the published study", blocks)]


def _test_subjects(holdout: Run) -> tuple[dict[str, np.ndarray], np.ndarray]:
    with contextlib.chdir(holdout.project):
        project = Project.open()
        (fold,) = project.folds.outer
        model = project.trained(FULL, holdout.recipes[FULL], fold)
    features, table = project.data.subjects(fold.test)
    chain, network = model.chains[0], cast(PooledClassifier, model.recipe.classifier)
    spaces = {
        "Raw connectivity": chain.steps[0].apply(chain.states[0], features[chain.view], table),
        "The network's embedding": network.embed(model.state, model.inputs(features, table)),
    }
    return spaces, project.data.cases[fold.test]


def _counts(run: Run) -> Table:
    people = run.subjects.drop_duplicates("person")
    sex = people["sex"].fillna("unknown_sex").astype(str)
    group = named(people["diagnosis"], run.classes) + "_" + sex
    counts = pd.crosstab(people["institution"], group, margins=True).reset_index()
    return table_of("institutions", "Subjects by institution, as in the paper's Table 1.", counts)


ABIDE1 = _study("ABIDE I", 2500, PUBLISHED_ABIDE1)
ABIDE2 = _study("ABIDE II", 3500, PUBLISHED_ABIDE2)
