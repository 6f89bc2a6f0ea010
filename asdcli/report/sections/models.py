"""The models side by side."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from asdcli._util import layout
from asdcli.analysis.checks import CHANCE
from asdcli.analysis.comparisons import ALPHA, against_others
from asdcli.analysis.metrics import THRESHOLD
from asdcli.cohort.table import is_case
from asdcli.report import words
from asdcli.report.figures import scores
from asdcli.report.page import Block, Figure, Heading, Note, Section, Table
from asdcli.report.results import Results
from asdcli.report.run import Run

NAMED_TIES = 3


def section(run: Run) -> Section:
    blocks = [*metrics(run), *comparisons(run), *_permutations(run), *curves(run)]
    blocks += [*_uncalibrated(run), *calls(run, run.params.evaluate.prevalence), *_training(run)]
    return Section("Models", blocks)


def metrics(run: Results) -> Iterator[Block]:
    table, order = run.evidence.metrics, run.contenders + run.baselines
    cells = table.assign(text=words.estimates(table))
    wide = cells.pivot(index="model", columns="metric", values="text")
    shown = wide.loc[order, run.metrics].rename(columns=words.METRIC_NAMES)
    what = "Scores" if run.is_frozen else "Means over test folds, weighted by size,"
    caption = (
        f"{what} with 95% intervals. A prediction is "
        f"{run.classes.case} where the probability is above {THRESHOLD}. A lower Brier score is "
        "better."
    )
    yield Table("metrics", caption, table, shown.reset_index(names="Model"))
    if table["value"].isna().any():
        yield Note(
            "A dash marks a metric that is undefined, such as precision where a model "
            f"never predicts {run.classes.case}."
        )
    if (run.evidence.scores("auc").loc[run.baselines, "high"] < CHANCE).any():
        yield Note(
            "Read a baseline below chance as chance. Where the groups are alike in a measure, any "
            "lean in a training set leaves the opposite lean in its test set."
        )
    repeats = run.evidence.scores("auc")["repeats"]
    fewer = repeats[repeats < repeats.max()]
    if len(fewer) and not run.is_frozen:
        named = words.listing(f"{model} ({count})" for model, count in fewer.items())
        yield Note(f"These ran fewer than {repeats.max()} repeats: {named}.")


def comparisons(run: Results) -> Iterator[Block]:
    yield Heading("Paired comparisons")
    own = against_others(run.evidence.comparisons, run.best)
    if own.empty:
        yield Note("There is no imaging model to compare.")
        return
    rivals = [name for name in run.contenders + run.baselines if name in set(own["against"])]
    shown = {f"{run.best}\nagainst": rivals}
    for metric, rows in own.groupby("metric", sort=False):
        rows = rows.set_index("against").loc[rivals]
        name = words.METRIC_NAMES[metric]
        shown[f"{name}\ndifference"] = [words.number(gap, "+.3f") for gap in rows["difference"]]
        shown[f"{name}\n95% interval"] = [
            words.span(low, high, "+.3f") for low, high in rows[["low", "high"]].to_numpy()
        ]
        shown[f"{name}\ncorrected p"] = [*map(words.p_value, rows["p_holm"])]
    ties = own.query(f"family == 'models' and metric == 'auc' and p_holm >= {ALPHA}")["against"]
    if len(ties):
        others = len(run.contenders) - 1
        counted = f"{'any' if len(ties) == others else len(ties)} of the {others} other models"
        named = words.listing(ties, "or") if len(ties) <= NAMED_TIES else counted
        yield f"By AUC, these data do not tell {run.best} apart from {named}."
    caption = (
        "Differences on the folds that both models ran. The tests allow for overlapping training "
        "sets. The p-values, but not the intervals, also have Holm's correction for every pair "
        "that was tested; the file lists them all."
    )
    yield Table("comparisons", caption, run.evidence.comparisons, pd.DataFrame(shown))


def _permutations(run: Run) -> Iterator[Block]:
    tests = run.evidence.permutations
    if tests.empty:
        yield Note("There is no label-permutation test: set train.permutations to run one.")
        return
    shown = tests.assign(p=tests["p"].map(words.p_value))
    shown.columns = ["Model", "AUC, first repeat", "Mean AUC, permuted", "Permutations", "p"]
    caption = "Diagnoses were shuffled within each site, and all that reads them was fitted again."
    yield Table("permutations", caption, tests, shown)
    for test in tests.sort_values("model", key=lambda m: m.map(run.ranking.index))[:1].itertuples():
        null = run.read(layout.TRAIN / test.model / "permutations.csv")["auc"]
        caption = f"{test.model} against its permutations, {words.p_clause(test.p)}."
        draw = partial(scores.permutation_null, null, test.auc, run.palette.colour(test.model))
        yield Figure("permutation_null", caption, draw)


def curves(run: Results, line: tuple[float, float] | None = None) -> Iterator[Block]:
    """`line` is a slope and an intercept that take the best model's log odds to the observed."""
    yield Heading("ROC, calibration and predictive values")
    averaged = "" if run.is_frozen else "ROC curves are averaged over test folds. "
    caption = (
        f"{averaged}The ROC curve of {run.best} has a pointwise 95% band. "
        "A calibration curve (LOESS) lies on the diagonal where probabilities mean what they say. "
        f"That of {run.best} has a band too, and a dot for each bin of subjects.{run.shown_note}"
    )
    caption += " The dashed curve is a logistic fit to all of them." * bool(line)
    draw = partial(
        scores.roc_and_calibration, run.evidence, run.shown, run.palette, run.classes.case, line
    )
    yield Figure("roc_and_calibration", caption, draw)


def _uncalibrated(run: Run) -> Iterator[Block]:
    raw = [model for model in run.contenders if run.recipes[model].calibration == "none"]
    if raw:
        named = "every model" if raw == run.contenders else words.listing(raw)
        yield Note(f"Calibration was off for {named}, so probabilities are only rescaled scores.")
    flat = run.evidence.flat_folds
    flat = flat[(flat["flat"] > 0) & flat["model"].isin(run.contenders)]
    if len(flat):
        named = words.listing(f"{m.model} ({m.flat} of {m.folds} folds)" for m in flat.itertuples())
        yield Note(
            f"Calibration was flat for {named}. In those folds the scores did not follow the "
            "diagnosis among training subjects, so every test subject got the base rate as their "
            "probability. Accuracy there shows only that rate; AUC still comes from the scores."
        )


def calls(run: Results, prevalence: float) -> Iterator[Block]:
    case, control, counts = run.classes.case, run.classes.control, run.evidence.confusion
    repeated = "" if run.is_frozen else ", as a mean over any repeats,"
    caption = (
        f"The confusion matrix of {run.best}: test {run.unit}s{repeated} and "
        "their share of the diagnosis."
    )
    own = counts[counts["model"] == run.best]
    yield Figure("confusion", caption, partial(scores.confusion, own, run.palette.colour(run.best)))
    values = run.evidence.predictive_values
    rates = values.set_index("model").loc[run.shown, ["ppv", "npv"]]
    shown = rates.map(partial(words.number, form=".1%")).reset_index()
    shown.columns = [
        "Model",
        f"Positive predictive value\nshare of {case} calls that are right",
        f"Negative predictive value\nshare of {control} calls that are right",
    ]
    share = is_case(run.subjects).mean()
    caption = (
        f"What a prediction would be worth where the prevalence of {case} is "
        f"{100 * prevalence:g}%, against {share:.0%} in this cohort, if sensitivity and "
        "specificity carried over."
    )
    yield Table("predictive_values", caption + run.shown_note, values, shown)


def _training(run: Run) -> Iterator[Block]:
    yield Heading("Training")
    losses = run.per_model(layout.TRAIN, "curves.csv")
    losses = losses[losses["model"].isin(run.featured)]
    if losses.empty:
        yield Note("No model shown here trains in epochs, so there are no training curves.")
    else:
        by_epoch = losses.groupby(["model", "epoch"], sort=False)["loss"]
        spans = by_epoch.agg(["mean", "min", "max"]).reset_index()
        caption = f"Loss on the training subjects: the mean and range over folds.{run.shown_note}"
        yield Figure("training", caption, partial(scores.training, spans, run.palette))
    choices = run.per_model(layout.TRAIN, "choices.csv")
    if len(choices):
        by_value = choices.groupby(["model", "setting", "value"], sort=False, dropna=False)
        counts = by_value.size().reset_index(name="folds")
        texts = counts["value"].fillna("none") + " (×" + counts["folds"].astype(str) + ")"
        chosen = texts.groupby([counts["model"], counts["setting"]], sort=False).agg(", ".join)
        shown = chosen.reset_index().set_axis(["Model", "Setting", "Value (× folds)"], axis=1)
        caption = f"What each grid chose inside the training folds.{run.shown_note}"
        yield Table("choices", caption, counts, shown[shown["Model"].isin(run.shown)])
