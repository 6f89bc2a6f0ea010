"""The first screen: how good, how sure, and whether imaging adds anything."""

from functools import partial

from asdcli.analysis import checks
from asdcli.analysis.comparisons import ALPHA
from asdcli.analysis.intervals import MIN_INSTITUTIONS
from asdcli.report import words
from asdcli.report.figures import scores
from asdcli.report.page import Card, Cards, Figure, Section
from asdcli.report.run import Run


def section(run: Run) -> Section:
    cards = Cards([_how_good(run), _how_sure(run), _against_baselines(run)])
    metrics, caption = ["auc"], "AUC on test subjects with 95% intervals; 0.5 is chance. "
    if run.has_sites:
        metrics.append("within_site_auc")
        caption += (
            "Within-site AUC compares only people of the same site, so knowing the site cannot "
            "raise it. "
        )
    caption += f"The baselines, in black and grey, see no image.{run.shown_note}"
    draw = partial(scores.ranking, run.evidence, metrics, run.shown, run.palette)
    return Section("Summary", [cards, Figure("ranking", caption, draw)])


def _how_good(run: Run) -> Card:
    value = run.evidence.metrics.set_index(["model", "metric"]).loc[run.best, "value"].dropna()
    rates = ("accuracy", "sensitivity", "specificity")
    details = [f"{run.best}: " + ", ".join(f"{name} {value[name]:.1%}" for name in rates) + "."]
    if run.has_sites and "within_site_auc" in value:
        details.append(f"Within-site AUC {value['within_site_auc']:.3f}.")
    if not run.recipes[run.best].features:
        details.append("It uses no imaging.")
    elif given := run.phenotypes_of(run.best):
        named = words.plain(words.listing(given)) if len(given) < 3 else "phenotypes"
        details.append(f"It uses {named} as well as imaging.")
    return Card("How good is the best model?", f"AUC {value['auc']:.3f}", details)


def _how_sure(run: Run) -> Card:
    low, high = run.evidence.scores("auc").loc[run.best, ["low", "high"]]
    details = ["The 95% confidence interval."]
    if low <= checks.CHANCE <= high:
        details = ["The 95% confidence interval. It includes chance."]
    if run.params.split.scheme == "site" and run.folds["fold"].nunique() < MIN_INSTITUTIONS:
        details.append("It is for these institutions: they are too few to say how another differs.")
    if len(run.contenders) > 1:
        details.append(
            f"Selected as the best of {len(run.contenders)} models on the same test subjects, "
            "so its score is optimistic."
        )
    return Card("How sure is that?", words.span(low, high), details)


def _against_baselines(run: Run) -> Card:
    question = "Does it beat no-imaging baselines?"
    if run.has_only_baselines:
        return Card(question, "It is one", ["No model in this run uses imaging."])
    gains = run.evidence.comparisons.query("family == 'baselines'")
    gains = gains[(gains["model"] == run.best) & (gains["metric"] == "auc")]
    beaten = (gains["difference"] > 0) & (gains["p_holm"] < ALPHA)
    details = [
        f"{gain.against}: AUC {words.number(gain.difference, '+.2f')}, "
        f"{words.p_clause(gain.p_holm)}"
        for gain in gains.itertuples()
    ]
    if "motion" not in run.baseline_of:
        details.append("Motion was not checked.")
    if beaten.all():
        return Card(question, f"Yes, {beaten.sum()} of {len(beaten)}", details)
    return Card(
        question, f"Only {beaten.sum()} of {len(beaten)}" if beaten.any() else "Not shown", details
    )
