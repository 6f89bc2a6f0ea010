"""The first screen: how good, how sure, and whether imaging adds anything."""

from functools import partial

from asdcli.analysis import checks
from asdcli.report import words
from asdcli.report.figures import scores
from asdcli.report.page import Card, Cards, Figure, Section
from asdcli.report.results import Results


def section(run: Results) -> Section:
    cards = Cards([_how_good(run), _how_sure(run), _against_baselines(run)])
    metrics, caption = ["auc"], "AUC on test subjects with 95% intervals; 0.5 is chance. "
    if run.has_sites:
        metrics.append("within_site_auc")
        caption += (
            "Within-site AUC compares only people of the same site, so knowing the site cannot "
            "raise it. "
        )
    caption += "The baselines, in black and grey, see no image." * bool(run.baselines)
    draw = partial(scores.ranking, run.evidence, metrics, run.shown, run.palette)
    return Section("Summary", [cards, Figure("ranking", caption.strip() + run.shown_note, draw)])


def _how_good(run: Results) -> Card:
    value = run.evidence.metrics.set_index(["model", "metric"]).loc[run.best, "value"].dropna()
    rates = ("accuracy", "sensitivity", "specificity")
    details = [f"{run.best}: " + ", ".join(f"{name} {value[name]:.1%}" for name in rates) + "."]
    if run.has_sites and "within_site_auc" in value:
        details.append(f"Within-site AUC {value['within_site_auc']:.3f}.")
    if not run.uses_imaging(run.best):
        details.append("It uses no imaging.")
    elif given := [*run.tables_of(run.best), *_in_brief(run.phenotypes_of(run.best))]:
        details.append(f"It uses {words.listing(given)} as well as imaging.")
    question = f"How good is the {'model' if run.is_frozen else 'best model'}?"
    return Card(question, f"AUC {value['auc']:.3f}", details)


def _in_brief(phenotypes: list[str]) -> list[str]:
    return list(map(words.plain, phenotypes)) if len(phenotypes) < 3 else ["phenotypes"]


def _how_sure(run: Results) -> Card:
    low, high = run.evidence.scores("auc").loc[run.best, ["low", "high"]]
    details = ["The 95% confidence interval."]
    if low <= checks.CHANCE <= high:
        details = ["The 95% confidence interval. It includes chance."]
    if run.has_few_institutions:
        details.append("It is for these institutions: they are too few to say how another differs.")
    if len(run.contenders) > 1:
        details.append(
            f"Selected as the best of {len(run.contenders)} models on the same test subjects, "
            "so its score is optimistic."
        )
    return Card("How sure is that?", words.span(low, high), details)


def _against_baselines(run: Results) -> Card:
    question = "Does it beat no-imaging baselines?"
    if run.has_only_baselines:
        return Card(question, "It is one", ["No model in this run uses imaging."])
    if not run.baselines:
        return Card(question, "Not checked", ["The cohort has no ages or motion values."])
    gains = checks.gains_over_baselines(run.evidence, run.best)
    beaten = gains["holds"]
    details = [
        f"{gain.against}: AUC {words.number(gain.difference, '+.2f')}, "
        f"{words.p_clause(gain.p_holm)}"
        for gain in gains.itertuples()
    ]
    if run.evidence.scores("auc").at[run.best, "low"] <= checks.CHANCE:
        details.append("It is not shown to beat chance.")
    elif (run.evidence.scores("auc").loc[gains["against"][beaten], "value"] < checks.CHANCE).any():
        details.append("A baseline below 0.5 is only chance, so a gain over it is overstated.")
    if "motion" not in run.baseline_of:
        details.append("Motion was not checked.")
    if beaten.all():
        return Card(question, f"Yes, {beaten.sum()} of {len(beaten)}", details)
    return Card(
        question, f"Only {beaten.sum()} of {len(beaten)}" if beaten.any() else "Not shown", details
    )
