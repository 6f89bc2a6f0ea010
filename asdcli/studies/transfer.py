"""What a small lab gains by starting from a model of the other institutions."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Canvas
from scipy.special import stdtrit

from asdcli import params
from asdcli._util import download, layout
from asdcli.fitting.transfer import ALONE, FROZEN, SIDES, TRANSFERRED
from asdcli.params import Params
from asdcli.report import style, words
from asdcli.report.page import Block, Figure, Note, Section
from asdcli.report.run import Run
from asdcli.shipped.parts import OWN_FORM
from asdcli.stages.transfer import REAL, START, WHOLE
from asdcli.studies.base import Settings, Study, table_of

STAGE = {
    "cmd": "python -m asdcli.stages transfer",
    "deps": [str(p) for p in (layout.PLAN / "transfer.json", layout.SPLIT, layout.TRAIN / START)],
    "outs": [str(layout.TRANSFER)],
}
DATA = {"same": "the same pipeline", "fmriprep": "fMRIPrep AAL matrices"}  # by run
MATRICES = "fmriprep_aal"
REPEATS = 4
LINES = {ALONE: ":", FROZEN: "--", TRANSFERRED: "-"}


def _run(changes: Settings) -> Settings:
    """A split by site has one repeat whatever it is told, so `repeats` is the labs' own."""
    own = {"explain": False, "fallbacks": {"tested": False}}
    start = params.merged(params.read_yaml(params.RECIPES)["portable"], changes | own)
    return {"recipes": {START: start}, "split": {"scheme": "site", "repeats": REPEATS}}


def _further_runs(own: Params) -> dict[str, Settings]:
    folder = download.abide_folder().parent / MATRICES
    # Those files have other ids and fewer phenotypes, so a lockbox or a filter wouldn't carry over.
    is_whole = own.split.lockbox == params.Lockbox() and own.filters == params.Filters()
    if own.data.source != "abide1" or not is_whole or not folder.is_dir():
        return {}
    data = {"source": "folder", "path": str(folder), "second": {"source": None}}
    return {"fmriprep": _run(OWN_FORM) | {"data": data | {"atlases": {"aal": None}}}}


def _sections(runs: dict[str, Run]) -> list[Section]:
    found = {DATA[name]: run.read(layout.TRANSFER / "labs.csv") for name, run in runs.items()}
    keys = ["lab_data", "condition", "size", "lab", "subjects"]
    labs = pd.concat(found, names=keys[:1]).groupby(keys, sort=False)[[*SIDES, "trust"]].mean()
    return [
        Section("Starting from the other institutions", list(_blocks(runs, labs.reset_index())))
    ]


def _blocks(runs: dict[str, Run], labs: pd.DataFrame) -> Iterator[Block]:
    whole = labs[labs["size"] == WHOLE].drop(columns="size")
    real = whole[whole["condition"] == REAL].drop(columns="condition")
    means, split = _means(real, ["lab_data"]), runs["same"].params.split
    yield (
        "Each institution in turn is the lab, and the starting model is portable, trained on all "
        f"the others. The lab tests the recipe transfer by {split.folds}-fold cross-validation "
        f"of its own subjects, {words.count(split.repeats, 'time')}. Alone is that recipe with no "
        "starting model, and frozen is the starting model as it is. An institution with under "
        f"{split.folds} people of a diagnosis is no lab. The rest of this page is about the "
        "starting model."
    )
    yield Note(
        "The recipes were designed on ABIDE I, so their scores on it are slightly optimistic, "
        "even though every fit and every choice stays inside a training set."
    )
    if "fmriprep" in runs:
        yield "The fMRIPrep matrices are from Xu et al., 2023. Their starting model has only those."
    else:
        yield Note(
            "The study went without fMRIPrep's matrices. They need ABIDE I with no filter or "
            f"lockbox, and a cohort's folder {MATRICES} in nilearn's data folder."
        )
    caption = "Mean AUC over labs. The gain is over the lab alone, with a 95% interval over labs."
    yield table_of("transfer", caption, means)
    weighted = real[list(SIDES)].mul(real["subjects"], axis=0).groupby(real["lab_data"], sort=False)
    by_size = weighted.sum().div(real.groupby("lab_data", sort=False)["subjects"].sum(), axis=0)
    yield table_of(
        "transfer_weighted", "The same, with labs weighted by size.", by_size.reset_index()
    )
    if len(sized := labs[labs["size"] != WHOLE].sort_values("size", kind="stable")):
        yield Figure(
            "transfer_sizes",
            "Mean AUC as the lab grows. Each panel follows the same labs throughout: those that "
            "are large enough for its last size.",
            partial(_curves, sized),
        )
        caption = (
            "By the lab's size, over all the labs that are that large, so rows differ in their "
            "labs. Training sets were cut to those of a lab of that size, and test sets kept."
        )
        table = _means(sized, ["lab_data", "size"]).sort_values(
            "lab_data", ascending=False, kind="stable"
        )
        yield table_of("transfer_sizes", caption, table)
    caption = (
        "Two controls. With the lab's diagnoses shuffled, all three should be at chance. With the "
        "starting model's scores shuffled, transfer should do no worse than the lab alone."
    )
    controls = _means(whole[whole["condition"] != REAL], ["lab_data", "condition"])
    yield table_of("transfer_controls", caption, controls)
    yield table_of("transfer_labs", "Each lab's AUC, and its mean trust in the start.", real)


def _means(labs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    groups = labs.assign(gain=labs[TRANSFERRED] - labs[ALONE]).groupby(by, sort=False)
    table = groups.size().to_frame("labs").join(groups[[*SIDES, "trust", "gain"]].mean())
    margin = groups["gain"].sem() * stdtrit(np.maximum(table["labs"] - 1, 1), 0.975)
    return table.assign(
        gain_low=table["gain"] - margin, gain_high=table["gain"] + margin
    ).reset_index()


def _curves(sized: pd.DataFrame) -> Canvas:
    sizes, kinds = sorted(sized["size"].unique()), sized.groupby("lab_data", sort=False)
    figure, ends = style.canvas(0.6 + 2.2 * kinds.ngroups), sizes[1:] or sizes
    grid = figure.subplots(kinds.ngroups, len(ends), sharey=True, squeeze=False)
    for panels, (kind, rows) in zip(grid, kinds, strict=True):
        panels[0].set_ylabel(f"AUC, {kind}")
        for axes, end in zip(panels, ends, strict=True):
            own = rows[(rows["subjects"] >= end) & (rows["size"] <= end)]
            for side, dashes in LINES.items():
                line = own.groupby("size")[side].mean()
                colour = style.COLOURS[0] if side == TRANSFERRED else style.INK
                axes.plot(line, dashes, color=colour, marker="o", markersize=3, label=side)
            axes.set_xscale("log")
            axes.minorticks_off()
            axes.set_xticks(ticks := [size for size in sizes if size <= end], map(str, ticks))
            title = f"{words.count(own['lab'].nunique(), 'lab')} of {end} or more"
            axes.set(title=title, xlabel="People in the lab")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


STUDY = Study(
    title="A small lab that starts from the others' model",
    minutes=6,
    runs={"same": _run({})},
    sections=_sections,
    stages={"transfer": STAGE},
    further_runs=_further_runs,
)
