"""What the models use: regions, pairs of networks and single edges."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from asdcli._util import layout
from asdcli.analysis.checks import CHANCE
from asdcli.atlases.atlas import UNKNOWN
from asdcli.report import words
from asdcli.report.figures import brain
from asdcli.report.page import Attachment, Block, Figure, Heading, Note, Section, Table
from asdcli.report.run import Run
from asdcli.report.usage import NO_NETWORK, TOP, Usage

TITLE = "What the models use"
TOP_REGIONS, DRAWN_EDGES, SAVED_EDGES = 15, 50, 100
PLANTED = layout.INGEST / "simulated" / "planted_edges.csv"
INTRODUCTION = (
    "Importance is the drop in test AUC when a group of edges is shuffled between subjects. It "
    "shows what a model relies on, not what causes {case}. Direction is the activation pattern "
    "(Haufe et al., 2014): an edge's correlation with the model's score, positive where it is "
    "stronger in {case}. Both come from the first repeat's folds. The built-in atlases' region "
    "names and networks are model-labelled, by overlap with other atlases."
)
BARS = (
    "Lines reach one standard error over folds, corrected for their overlap. A group's pattern is "
    "the mean over its edges, weighted towards the strongest."
)


def section(run: Run) -> Section:
    usage = run.usage
    models = [model for model in run.featured if model in set(usage.regions["model"])]
    of_tables = list(_tables(run, usage))
    if of_tables and not models:
        return Section(TITLE, of_tables)
    if not models:
        skipped = run.params.explain.shuffles == 0
        why = "explain.shuffles is 0" if skipped else "no imaging model shown here asks for it"
        return Section(TITLE, [Note(f"Importance was not measured: {why}.")])
    best = models[0]
    blocks = [
        INTRODUCTION.format(case=run.classes.case),
        *_doubt(run, best),
        *_regions(run, usage, best),
        *_networks(run, usage, best),
        *_edges(usage, best),
        *of_tables,
        *_across_models(run, usage, models),
        *_planted(run, usage, models),
    ]
    return Section(TITLE, blocks)


def _doubt(run: Run, model: str) -> Iterator[Block]:
    if run.evidence.scores("auc").at[model, "low"] <= CHANCE:
        yield Note(
            f"{model} is not shown to beat chance, so all that follows may be noise. Folds share "
            "their training subjects, and agree with each other even then."
        )


def _regions(run: Run, usage: Usage, model: str) -> Iterator[Block]:
    yield Heading(f"Regions, in {model}")
    regions, edges = (t[t["model"] == model] for t in (usage.regions, usage.edges))
    top = regions[:TOP_REGIONS]
    caption = f"The most important regions, with all of a region's edges shuffled together. {BARS}"
    draw = partial(brain.top_groups, top, run.palette.colour(model), run.classes.case)
    yield Figure("regions", caption, draw)
    atlases = [atlas for name, atlas in run.cohort.atlases.items() if name in set(edges["atlas"])]
    placed = [atlas for atlas in atlases if len(atlas.regions[["x", "y", "z"]].dropna()) > 1]
    if not placed:
        yield Note("There is no glass brain: the atlas's region table has no coordinates.")
        return
    atlas = placed[0]
    edges, regions = (t[t["atlas"] == atlas.name] for t in (edges, regions))
    drawn = edges.loc[edges["pattern"].abs().nlargest(DRAWN_EDGES).index].fillna({"pattern": 0})
    caption = (
        f"The {len(drawn)} edges of {atlas.name} with the strongest pattern. "
        "A larger dot is a more important region."
    )
    draw = partial(brain.glass_brain, drawn, regions, atlas, run.classes.case)
    yield Figure("glass_brain", caption, draw)


def _networks(run: Run, usage: Usage, model: str) -> Iterator[Block]:
    yield Heading(f"Pairs of networks, in {model}")
    pairs = usage.network_pairs[usage.network_pairs["model"] == model]
    if pairs.empty:
        yield Note("There is no importance by network: the atlas's region table names none.")
        return
    caption = (
        "All edges between two networks are shuffled together, so larger networks tend to matter "
        "more. A negative drop is drawn as none."
    )
    yield Figure("networks", caption, partial(brain.networks, pairs, run.classes.case))
    draw = partial(brain.top_groups, pairs[:TOP], run.palette.colour(model), run.classes.case)
    yield Figure("network_pairs", f"The most important pairs of networks. {BARS}", draw)


def _edges(usage: Usage, model: str) -> Iterator[Block]:
    yield Heading(f"Single edges, in {model}")
    top = usage.edges[usage.edges["model"] == model][:TOP]
    shown = {
        "Region": top["name_a"] + "\n" + top["network_a"].replace(UNKNOWN, NO_NETWORK),
        "Other region": top["name_b"] + "\n" + top["network_b"].replace(UNKNOWN, NO_NETWORK),
        "Atlas": top["atlas"],
        "Drop in AUC\n± standard error": [
            _drop(mean, error) for mean, error in top[["importance", "importance_se"]].to_numpy()
        ],
        "Pattern": top["pattern"].map(partial(words.number, form="+.2f")),
        "Same sign\nshare of folds": top["sign_agreement"].map(partial(words.number, form=".0%")),
    }
    if top["selected"].notna().any():
        shown["Kept by RFE\nshare of folds"] = top["selected"].map(
            partial(words.number, form=".0%")
        )
    caption = (
        "Among thousands of correlated edges, one edge's importance is mostly noise, and the "
        "largest are overstated: trust the groups above. "
        f"The file has each model's top {SAVED_EDGES}."
    )
    if top["importance"].isna().all():
        yield Note("Edges are ordered by pattern: set explain.network_edges to shuffle each one.")
    saved = usage.edges.groupby("model", sort=False).head(SAVED_EDGES)
    yield Table("top_edges", caption, saved, pd.DataFrame(shown))


def _tables(run: Run, usage: Usage) -> Iterator[Block]:
    if not (model := next((m for m in run.featured if m in set(usage.measures["model"])), None)):
        return
    yield Heading(f"Tables of measures, in {model}")
    measures, views = (t[t["model"] == model] for t in (usage.measures, usage.views))
    if len(views):
        caption = (
            "Each atlas and table shuffled whole. Views that say the same stand in for each other, "
            "so this understates what one could do alone."
        )
        drops = zip(views["importance"], views["importance_se"], strict=True)
        shown = {"View": views["name"], "Drop in AUC\n± standard error": [_drop(*d) for d in drops]}
        yield Table("views", caption, usage.views, pd.DataFrame(shown))
    caption = (
        "The most important measures, each shuffled alone. Among hundreds of correlated measures "
        "the largest are overstated. Lines reach one standard error over folds."
    )
    colour, case = run.palette.colour(model), run.classes.case
    draw = partial(brain.top_groups, measures[:TOP_REGIONS], colour, case, "larger")
    yield Figure("measures", caption, draw)
    yield Attachment("measures.csv", "Every measure:", usage.measures)


def _drop(mean: float, error: float) -> str:
    return words.number(mean, ".4f") + ("" if np.isnan(error) else f" ± {error:.4f}")


def _across_models(run: Run, usage: Usage, models: list[str]) -> Iterator[Block]:
    yield Heading("Across models and folds")
    for name, groups in (("regions", usage.regions), ("network_pairs", usage.network_pairs)):
        if len(groups):
            kind = name.replace("_", " ")
            caption = f"Each model's leading {kind}. The file has them all.{run.shown_note}"
            yield Table(name, caption, groups, _leaders(groups, models))
    if len(models) > 1:
        caption = "How far the models agree: the correlation of their importances over regions."
        draw = partial(brain.agreement, usage.agreement(models), run.palette)
        yield Figure("agreement", caption + run.shown_note, draw)
    else:
        yield Note("Only one model has importances, so there is no agreement to show.")
    selection = usage.selection()
    if run.folds["fold"].nunique() == 1:
        yield Note("With one fold there is no standard error, and stability was not measured.")
    elif selection.empty:
        yield Note("No model selects edges by RFE, so there is no selection to compare.")
    else:
        headings = ["Model", "Kept per fold", "In any fold", "In most folds", "In every fold"]
        caption = (
            "How many edges RFE kept. Training sets overlap, so some edges recur even in noise."
        )
        shown = selection[selection["model"].isin(models)].set_axis(headings, axis=1)
        yield Table("selection", caption + run.shown_note, selection, shown)


def _leaders(groups: pd.DataFrame, models: list[str]) -> pd.DataFrame:
    def cell(group: pd.Series) -> str:
        side = "stronger" if group["pattern"] > 0 else "weaker"
        drop, agreeing = words.number(group["importance"]), group["sign_agreement"]
        return f"{group['name']}\ndrop {drop}; {side} in {words.number(agreeing, '.0%')} of folds"

    rows = [[m, *(cell(g) for _, g in groups[groups["model"] == m][:3].iterrows())] for m in models]
    headings = ["Model", "First", "Second", "Third"]
    return pd.DataFrame(rows).reindex(columns=range(4)).set_axis(headings, axis=1)


def _planted(run: Run, usage: Usage, models: list[str]) -> Iterator[Block]:
    if (
        set(run.cohort.source.split("+")) != {"simulated"}
        or run.params.data.simulated.signal != "edges"
    ):
        return
    yield Heading("Against the planted truth")
    found = usage.recovery(run.read(PLANTED))
    headings = [
        "Model",
        f"Regions\nright among its top {TOP}",
        "Pairs of networks\nright among its first",
        "Planted edges\nwith the right sign",
    ]
    shown = found.set_index("model").loc[models].map(partial(words.number, form=".0%"))
    caption = (
        "A group is right where it holds planted edges and its pattern has their sign. As many "
        f"pairs of networks are judged as were planted.{run.shown_note}"
    )
    yield Table("planted", caption, found, shown.reset_index().set_axis(headings, axis=1))
