"""Our most accurate models, by repeated cross-validation and at unseen institutions."""

import pandas as pd

from asdcli.model.phenotypes import PHENOTYPES
from asdcli.report.figures.scores import forest
from asdcli.report.page import Block, Figure, Note, Section
from asdcli.report.run import Run
from asdcli.studies.base import Settings, Study, scores, table_of

# Named before it was scored. Its inner folds choose among the candidates in its grid.
HEADLINE = "multiview_tuned"
ALPHAS = [0.1, 0.3, 1.0, 3.0]
MULTIVIEW: Settings = {
    "features": {"atlas": "all", "kind": "log", "band_pass": "both"},
    "steps": ["harmonize", "normalize"],
    "classifier": "ridge",
    "settings": {"age_functions": 7},
    "grid": {"alpha": ALPHAS},
    "explain": False,
}
ONE_VIEW: Settings = {"features": {"kind": "log"}, "steps": ["normalize"], "explain": False}
RECIPES: dict[str, Settings] = {
    HEADLINE: MULTIVIEW
    | {
        "steps": ["normalize"],
        "phenotypes": PHENOTYPES,
        "grid": {"alpha": ALPHAS[:3], "age_functions": [1, 7], "phenotype_weight": [0.01, 0.1]},
        "explain": True,
    },
    "multiview": MULTIVIEW,
    "multiview_pheno": MULTIVIEW | {"phenotypes": PHENOTYPES},
    "ridge": ONE_VIEW | {"classifier": "ridge", "grid": {"alpha": ALPHAS}},
    "region_gnn": ONE_VIEW | {"classifier": "region_gnn"},
    "region_gnn_no_messages": ONE_VIEW
    | {"classifier": "region_gnn", "settings": {"message_passing": False}},
}
# The best published results on ABIDE I that fit nothing on test subjects.
PUBLISHED = pd.DataFrame(
    [
        ("Kunda et al. 2022", "cross-validation", 0.712, 0.779),
        ("Dong et al. 2025", "cross-validation", 0.722, 0.77),
        ("Kunda et al. 2022", "unseen site", 0.685, 0.763),
    ],
    columns=["study", "tested_by", "accuracy", "auc"],
)
METRICS = ("accuracy", "auc", "within_site_auc", "brier")


def _sections(runs: dict[str, Run]) -> list[Section]:
    folds, sites = runs["folds"], runs["sites"]
    subsets = sites.evidence.subsets
    by_site = subsets[(subsets["model"] == HEADLINE) & (subsets["kind"] == "site")]
    overall = sites.evidence.scores("auc").loc[HEADLINE, "value"]
    blocks: list[Block] = [
        f"The headline recipe is {HEADLINE}, which was named before it was scored. It and the "
        "one-view models are not harmonized; multiview and multiview_pheno are the default run's.",
        Note(
            "These recipes were designed on ABIDE I, and the age functions were revised after a "
            "first scoring. Their scores on it are therefore slightly optimistic, even though "
            "every fit and every grid stays inside a training set."
        ),
        table_of("benchmark", f"By {folds.split}.", scores(folds, list(RECIPES), METRICS)),
        table_of("unseen_institution", f"By {sites.split}.", scores(sites, list(RECIPES), METRICS)),
        Figure(
            "unseen_sites",
            f"{HEADLINE} at each site, trained without that site's institution (autism / control).",
            lambda: forest(by_site, overall, folds.palette.colour(HEADLINE)),
        ),
        table_of("published", "The best published leak-free results on ABIDE I.", PUBLISHED),
    ]
    return [Section("The benchmark", blocks)]


STUDY = Study(
    title="The most accurate honest models",
    minutes=13,
    runs={
        "folds": {"recipes": RECIPES, "split": {"folds": 10, "repeats": 3}},
        "sites": {"recipes": RECIPES, "split": {"scheme": "site"}},
    },
    sections=_sections,
)
