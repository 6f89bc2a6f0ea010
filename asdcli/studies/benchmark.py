"""Our most accurate models, by repeated cross-validation and at unseen institutions."""

from itertools import pairwise

import pandas as pd

from asdcli import params
from asdcli.analysis.comparisons import against_others
from asdcli.params import Params, merged
from asdcli.report.figures.scores import forest
from asdcli.report.page import Block, Figure, Note, Section
from asdcli.report.run import Run
from asdcli.studies.base import Settings, Study, scores, table_of

HEADLINE, BESIDE = "multimodal", "multimodal_pheno"
BUILT_IN: dict[str, Settings] = params.read_yaml(params.RECIPES)
ONE_VIEW: Settings = {"features": {"kind": "log"}, "steps": ["normalize"], "explain": False}
RECIPES: dict[str, Settings] = {
    **{name: BUILT_IN[name] | {"explain": False} for name in (HEADLINE, BESIDE, "multiview")},
    "ridge": ONE_VIEW | {"classifier": "ridge", "grid": BUILT_IN["multiview"]["grid"]},
    "region_gnn": ONE_VIEW | {"classifier": "region_gnn"},
    "region_gnn_no_messages": ONE_VIEW
    | {"classifier": "region_gnn", "settings": {"message_passing": False}},
}
SPLITS: dict[str, Settings] = {
    "folds": {"split": {"folds": 10, "repeats": 3}, "evaluate": {"learning_curve": True}},
    "sites": {"split": {"scheme": "site"}},
}
STEP = "up_to_"  # before a view's name: the headline's recipe on the views as far as that one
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


def _runs(own: Params) -> dict[str, Settings]:
    """Views are added in their order, but an atlas from other preprocessing comes last."""
    data, recipes = own.data, dict(RECIPES)
    # The default names stand for whichever atlas a folder has.
    atlases = ["first", "all"] if data.atlases == params.Data().atlases else list(data.atlases)
    late = [name for name, origin in data.abide1.per_atlas.items() if origin.folder]
    order = [*(name for name in atlases if name not in late), *data.measures, *late]
    for count, name in enumerate(order[:-1], start=1):
        tables = [source for source in order[:count] if source in data.measures]
        features = {"atlas": [s for s in order[:count] if s not in tables], "measures": tables}
        recipes[STEP + name] = merged(recipes[HEADLINE], {"features": features})
    recipes["multiview"] = merged(recipes["multiview"], {"features": {"atlas": atlases[:2]}})
    return {name: changes | {"recipes": recipes} for name, changes in SPLITS.items()}


def _added(run: Run) -> pd.DataFrame:
    """Each step's scores, and its paired gain over the step before."""
    steps = [*(name for name in run.models if name.startswith(STEP)), HEADLINE, BESIDE]
    sources = [dict.fromkeys(v.atlas for v in run.recipes[s].views(run.cohort)) for s in steps]
    added = [
        [name for name in own if name not in before] for before, own in pairwise([{}, *sources])
    ]
    tests = (against_others(run.evidence.comparisons, step) for step in steps[1:])
    gains = pd.concat(
        own[(own["against"] == before) & (own["metric"] == "auc")]
        for own, before in zip(tests, steps, strict=False)
    )
    names = {"difference": "auc_gain", "low": "auc_gain_low", "high": "auc_gain_high"}
    table = scores(run, steps, ("accuracy", "auc")).join(
        gains.set_index("model")[list(names)].rename(columns=names), on="model"
    )
    table.insert(1, "adds", [", ".join(own) for own in added[:-1]] + ["phenotypes"])
    return table[table["adds"] != ""]


def _sections(runs: dict[str, Run]) -> list[Section]:
    folds, sites = runs["folds"], runs["sites"]
    subsets = sites.evidence.subsets
    by_site = subsets[(subsets["model"] == HEADLINE) & (subsets["kind"] == "site")]
    overall = sites.evidence.scores("auc").loc[HEADLINE, "value"]
    blocks: list[Block] = [
        f"The headline is {HEADLINE}, with every view and age: {_figures(folds, HEADLINE)} by "
        f"cross-validation, and {_figures(sites, HEADLINE)} at an unseen institution. {BESIDE} "
        f"adds sex, eye status, handedness and IQ: {_figures(folds, BESIDE)}, and "
        f"{_figures(sites, BESIDE)}. Both are built-in recipes. So is multiview, which gets "
        "the first two atlases here. The other models have one view, and are not harmonized.",
        Note(
            "These recipes were designed on ABIDE I, so their scores on it are slightly "
            "optimistic, even though every fit and every grid stays inside a training set."
        ),
        table_of("benchmark", f"By {folds.split}.", scores(folds, list(RECIPES), METRICS)),
        table_of("unseen_institution", f"By {sites.split}.", scores(sites, list(RECIPES), METRICS)),
        *(
            table_of(
                f"views_{name}",
                f"What each view adds to those above it, by {run.split}. A view adds less the "
                "later it comes, since the views say much the same.",
                _added(run),
            )
            for name, run in runs.items()
        ),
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
    minutes=10,
    runs=_runs(Params()),
    further_runs=_runs,
    sections=_sections,
)
