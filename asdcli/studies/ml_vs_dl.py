"""Classical against deep classifiers, with site harmonization and permutation importance."""

from functools import partial
from itertools import product

import pandas as pd

from asdcli.report.page import Block, Figure, Note, Section, Table
from asdcli.report.run import Run
from asdcli.studies import figures
from asdcli.studies.base import Settings, Study, scores, table_of

PAPER = (
    "Exploring Autism Spectrum Disorder: A Comparative Study of Traditional Classifiers and Deep "
    "Learning Techniques to Analyze Functional Connectivity Measures from a Multicentric Dataset"
)
CLASSIFIERS: dict[str, Settings] = {
    "linear_svm": {},
    "rbf_svm": {},
    "xgboost": {
        "settings": {"trees": 100},
        "grid": {"depth": [2, 4], "learning_rate": [0.05, 0.2]},
    },
    "tabnet": {"grid": {"width": [8, 16], "sparsity": [0.001, 0.02]}},
    "mlp": {},
}
COMPONENTS = (None, 30, 50, 100, 200, 300)
IN_DEPTH = (None, 100)  # where importance and harmonization are examined, on one repeat
TOP = 50
LEADING_REGIONS = 15
# Mean AUC and its SD, for the settings that the text names: each classifier's best of six.
PUBLISHED = {
    "linear_svm_pca50": (0.74, 0.02),
    "linear_svm_pca100": (0.74, 0.02),
    "rbf_svm_pca100": (0.75, 0.03),
    "tabnet": (0.65, 0.02),
    "mlp": (0.71, 0.02),
    "mlp_pca200": (0.71, 0.02),
}


def _name(classifier: str, components: int | None) -> str:
    return f"{classifier}_pca{components}" if components else classifier


def _recipe(classifier: str, components: int | None, harmonized: bool) -> Settings:
    steps = [
        {"drop_regions": {"labels": ["3455"], "emptiest": 7}},
        *[{"harmonize": {"fit_on": "controls"}}] * harmonized,
        "scale",
        *[{"pca": {"components": components}}] * bool(components),
    ]
    recipe = {
        "features": {"atlas": "ho", "kind": "fisher_scaled"},
        "steps": steps,
        "classifier": classifier,
        "calibration": "none",
        "explain": harmonized and components in IN_DEPTH,
    }
    return recipe | CLASSIFIERS[classifier] | ({} if harmonized else {"repeats": 1})


def _sections(runs: dict[str, Run]) -> list[Section]:
    run = runs["folds"]
    importance = [block for components in IN_DEPTH for block in _importance(run, components)]
    return [
        Section("Beside the published study", [*_performance(run), _harmonization(run)]),
        Section("Each classifier's top edges", importance),
    ]


def _performance(run: Run) -> list[Block]:
    cells = list(product(CLASSIFIERS, COMPONENTS))
    names = [_name(*cell) for cell in cells]
    table = scores(run, names, ("auc", "accuracy"))
    table[["sd_over_folds", "repeats"]] = (
        run.evidence.scores("auc").loc[names, ["sd", "repeats"]].values
    )
    theirs = pd.DataFrame.from_dict(
        PUBLISHED, orient="index", columns=["published_auc", "published_sd"]
    )
    table = table.astype({"repeats": int}).join(theirs, on="model")
    return [
        f"The published figures are from “{PAPER}”, on 1,001 males of ABIDE I and II. Its text "
        "gives only each classifier's best of six PCA settings, and none for XGBoost.",
        Figure(
            "classifiers",
            "AUC of each classifier and number of components, with its 95% interval.",
            partial(figures.beside_published, table, "auc"),
        ),
        Note("A classifier's best setting here is selected on test folds, and so optimistic."),
        table_of("classifiers", "Every classifier, without PCA and with it.", table),
    ]


def _harmonization(run: Run) -> Table:
    pairs = run.evidence.comparisons
    pairs = pairs[
        (pairs["against"] == pairs["model"] + "_unharmonized") & (pairs["metric"] == "auc")
    ]
    without = run.evidence.scores("auc")["value"][pairs["against"]].to_numpy()
    table = pd.DataFrame(
        {
            "model": pairs["model"],
            "auc_harmonized": without + pairs["difference"],
            "auc_unharmonized": without,
            "gain": pairs["difference"],
            "gain_low": pairs["low"],
            "gain_high": pairs["high"],
        }
    )
    return table_of("harmonization", "Harmonization on against off, on the first repeat.", table)


def _importance(run: Run, components: int | None) -> list[Block]:
    names = {_name(classifier, components): classifier for classifier in CLASSIFIERS}
    edges = run.usage.edges
    top = edges[edges["model"].isin(names)].groupby("model").head(TOP)
    top = top.assign(classifier=top["model"].map(names))
    chosen = pd.crosstab([top["region_a"], top["region_b"]], top["classifier"])[list(CLASSIFIERS)]
    overlap = (chosen.T @ chosen).rename_axis(columns=None).reset_index()

    ends = top.melt("classifier", ["region_a", "region_b"], value_name="region")
    counts = pd.crosstab(ends["region"], ends["classifier"])[list(CLASSIFIERS)]
    counts = counts.assign(total=counts.sum(axis=1)).sort_values(
        "total", ascending=False, kind="stable"
    )
    atlas = run.cohort.atlases["ho"]
    counts.insert(0, "mesulam_class", atlas.regions["mesulam"].to_numpy()[counts.index])
    counts.insert(0, "region", atlas.names[counts.index])
    counts = counts.reset_index(drop=True).rename_axis(columns=None)
    by_class = counts.groupby("mesulam_class", as_index=False).sum(numeric_only=True)
    by_class.insert(
        1, "regions", by_class["mesulam_class"].map(atlas.regions["mesulam"].value_counts())
    )

    setting, suffix = (
        (f"with {components} components", f"_pca{components}")
        if components
        else ("without PCA", "")
    )
    listed = top[["model", "name_a", "name_b", "importance", "importance_se"]]
    return [
        f"Each classifier's {TOP} most important region pairs, {setting}. "
        f"{chosen.all(axis=1).sum()} are common to all five; the paper found none.",
        Table(
            f"top{TOP}{suffix}", "The first two of each.", listed, listed.groupby("model").head(2)
        ),
        Table(f"overlap{suffix}", f"Pairs in common, {setting}.", overlap),
        Table(
            f"region_counts{suffix}",
            f"How often a region occurs in those pairs, {setting}. The Mesulam classes are "
            "model-labelled and approximate.",
            counts,
            counts[:LEADING_REGIONS],
        ),
        Table(
            f"mesulam_counts{suffix}", "The same by class, beside its number of regions.", by_class
        ),
    ]


STUDY = Study(
    title="Classical against deep classifiers",
    minutes=30,
    runs={
        "folds": {
            "validate": {"sex": "male", "eyes": "open", "min_age": 5, "max_age": 40},
            "split": {"repeats": 10},
            "recipes": {
                _name(classifier, components) + suffix: _recipe(classifier, components, not suffix)
                for suffix, sizes in (("", COMPONENTS), ("_unharmonized", IN_DEPTH))
                for classifier, components in product(CLASSIFIERS, sizes)
            },
        }
    },
    sections=_sections,
)
