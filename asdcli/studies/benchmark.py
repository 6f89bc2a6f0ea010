"""Our most accurate models, by repeated cross-validation and at unseen institutions."""

import pandas as pd

from asdcli import params
from asdcli.model.phenotypes import PHENOTYPES
from asdcli.report.figures.scores import forest
from asdcli.report.page import Block, Figure, Note, Section
from asdcli.report.run import Run
from asdcli.studies.base import Settings, Study, scores, table_of

HEADLINE, BESIDE = "multiview", "multiview_pheno"
ALPHAS = [0.1, 0.3, 1.0, 3.0]
BUILT_IN: dict[str, Settings] = params.read_yaml(params.RECIPES)
ONE_VIEW: Settings = {"features": {"kind": "log"}, "steps": ["normalize"], "explain": False}
RECIPES: dict[str, Settings] = {
    **{name: BUILT_IN[name] | {"explain": False} for name in (HEADLINE, BESIDE)},
    "multiview_tuned": {
        "features": {"atlas": "all", "kind": "log", "band_pass": "both"},
        "steps": ["normalize"],
        "phenotypes": PHENOTYPES,
        "classifier": "ridge",
        "settings": {"age_functions": 7},
        "grid": {"alpha": ALPHAS[:3], "age_functions": [1, 7], "phenotype_weight": [0.01, 0.1]},
    },
    "ridge": ONE_VIEW | {"classifier": "ridge", "grid": {"alpha": ALPHAS}},
    "region_gnn": ONE_VIEW | {"classifier": "region_gnn"},
    "region_gnn_no_messages": ONE_VIEW
    | {"classifier": "region_gnn", "settings": {"message_passing": False}},
}
# Each row is one paper's own pair of figures, with nothing fitted on test subjects.
PUBLISHED = pd.DataFrame(
    [
        ("Kunda et al. 2022", "ABIDE I, the same 1,035", "cross-validation", 0.712, 0.779),
        ("Kunda et al. 2022", "ABIDE I, the same 1,035", "unseen site", 0.685, 0.763),
        ("Dong et al. 2025", "ABIDE I, with structural MRI too", "cross-validation", 0.722, 0.77),
    ],
    columns=["study", "cohort", "tested_by", "accuracy", "auc"],
)
METRICS = ("accuracy", "auc", "within_site_auc", "brier")


def _sections(runs: dict[str, Run]) -> list[Section]:
    folds, sites = runs["folds"], runs["sites"]
    subsets = sites.evidence.subsets
    by_site = subsets[(subsets["model"] == HEADLINE) & (subsets["kind"] == "site")]
    overall = sites.evidence.scores("auc").loc[HEADLINE, "value"]
    blocks: list[Block] = [
        f"The headline is {HEADLINE}, which uses imaging and age: {_figures(folds, HEADLINE)} by "
        f"cross-validation, and {_figures(sites, HEADLINE)} at an unseen institution. {BESIDE} "
        f"adds site, sex, eye status, handedness and IQ: {_figures(folds, BESIDE)}, and "
        f"{_figures(sites, BESIDE)}. Both are built-in recipes. The other models are not "
        "harmonized, and multiview_tuned has those phenotypes and a larger grid.",
        Note(
            "These recipes were designed on ABIDE I, so their scores on it are slightly "
            "optimistic, even though every fit and every grid stays inside a training set."
        ),
        table_of("benchmark", f"By {folds.split}.", scores(folds, list(RECIPES), METRICS)),
        table_of("unseen_institution", f"By {sites.split}.", scores(sites, list(RECIPES), METRICS)),
        Figure(
            "unseen_sites",
            f"{HEADLINE} at each site, trained without that site's institution "
            f"({sites.classes.case} / {sites.classes.control}).",
            lambda: forest(by_site, sites.classes, overall, folds.palette.colour(HEADLINE)),
        ),
        table_of(
            "published",
            "The best published leak-free results, each as its paper gives it.",
            PUBLISHED,
        ),
    ]
    return [Section("The benchmark", blocks)]


def _figures(run: Run, model: str) -> str:
    accuracy, auc = (run.evidence.scores(name).at[model, "value"] for name in ("accuracy", "auc"))
    return f"accuracy {accuracy:.1%} with AUC {auc:.3f}"


STUDY = Study(
    title="The most accurate honest models",
    minutes=13,
    runs={
        "folds": {"recipes": RECIPES, "split": {"folds": 10, "repeats": 3}},
        "sites": {"recipes": RECIPES, "split": {"scheme": "site"}},
    },
    sections=_sections,
)
