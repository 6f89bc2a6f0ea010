"""Whether site, motion, phenotypes or a covariate could account for the result."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from asdcli._util import layout
from asdcli.analysis import checks
from asdcli.analysis.comparisons import ALPHA
from asdcli.analysis.confounds import further_confounds
from asdcli.analysis.matching import CALIPERS, OTHER_CALIPER
from asdcli.analysis.subsets import MIN_PER_DIAGNOSIS
from asdcli.report import words
from asdcli.report.figures import scores
from asdcli.report.page import Block, Figure, Heading, Note, Section, Table
from asdcli.report.results import Results
from asdcli.report.run import Run
from asdcli.report.sections.subgroups import MAX_SITES, auc_by_model

SENTENCES = {
    checks.HOLDS: "{model} passes every check for {confounds}.",
    checks.NOT_SHOWN: "These data do not rule out {confounds} as the source of {model}'s score.",
    checks.NOT_CHECKED: "No check could be made for {confounds}.",
}


def section(run: Run) -> Section:
    return Section("Confounds", [*verdicts(run), *controlled(run), *_site_effects(run)])


def verdicts(run: Results) -> Iterator[Block]:
    if run.has_only_baselines:
        yield Note("No model in this run uses imaging, so there is none to check.")
        return
    known = run.confounds
    data = pd.concat(checks.confound_checks(run.evidence, model, known) for model in run.contenders)
    if not run.has_sites:
        data = data[data["confound"] != "site"]
        yield Note(
            "The cohort's table shows one site, so site cannot account for a score. If the scans "
            "come from several sites or scanners, name them in a site column."
        )
    own = data[data["model"] == run.best]
    given, sentences = checks.verdicts(own), []
    for verdict, sentence in SENTENCES.items():
        if names := [name for name, found in given.items() if found == verdict]:
            named = words.listing(names, "and" if verdict == checks.HOLDS else "or")
            sentences.append(sentence.format(model=run.best, confounds=named))
    yield " ".join(sentences)
    shown = {
        "Confound": own["confound"],
        "Check": own["check"],
        "Result": own["value"],
        "95% interval": [words.span(low, high) for low, high in own[["low", "high"]].to_numpy()],
        "Corrected p": own["p_holm"].map(words.p_value),
        "Verdict": own["verdict"],
    }
    caption = (
        f"Checks of {run.best}. A gain in AUC holds where its corrected p is under {ALPHA} and the "
        "model beats chance, and an AUC where its interval is above chance. “Not shown” can also "
        "mean too few subjects."
    )
    caption += " The file has every model." * (len(run.contenders) > 1)
    yield Table("confound_checks", caption, data, pd.DataFrame(shown))


def controlled(run: Results) -> Iterator[Block]:
    kinds = [kind for confound in run.confounds for kind in confound.kinds]
    subsets = run.evidence.subsets[run.evidence.subsets["kind"].isin(kinds)]
    if len(subsets):
        caption = (
            "AUC where a confound is held down. A matched pair is one subject of each diagnosis "
            "from one site, alike in what the row names: of one sex, and within "
            f"{CALIPERS['age']:g} years, {CALIPERS['fiq']:g} IQ points or "
            f"{CALIPERS['motion']:.0%} in motion."
        )
        if further_confounds(run.cohort):
            caption += f" Any other number is within {OTHER_CALIPER:g} SD, and a category is equal."
        shown = auc_by_model(run, subsets, subsets["subset"], "Subset")
        yield Table("confound_subsets", caption + run.shown_note, subsets, shown)
    if "low_motion" not in set(subsets["kind"]):
        yield Note("Motion was not checked: the test subjects have no motion values.")
    if "matched" not in set(subsets["kind"]):
        yield Note("There is no subset matched on age, sex or IQ: most subjects lack them.")


def _site_effects(run: Run) -> Iterator[Block]:
    yield Heading("Site effects before and after harmonization")
    if not run.has_sites:
        yield Note("The cohort has one site, so there is nothing to harmonize.")
        return
    effects = run.read(layout.CONFOUNDS / "site_effects.csv")
    if len(effects):
        shown = effects.assign(stage=effects["stage"] + " harmonization")
        shown.columns = ["Features", "Balanced accuracy for site", "Chance"]
        caption = "How well the features tell a test subject's site."
        yield Table("site_effects", caption, effects, shown)
    elif run.params.split.scheme in ("site", "external"):
        yield Note("Site was not predicted from the features: no test site is seen in training.")
    else:
        yield Note("Site was not predicted: that needs imaging features from several sites.")
    sizes = run.subjects["site"].value_counts()
    means = run.read(layout.CONFOUNDS / "site_means.csv")
    means = means[means["site"].isin(sizes[sizes >= MIN_PER_DIAGNOSIS].index[:MAX_SITES])]
    if len(means):
        caption = "Subjects' mean connectivity at each site, as mean ± SD."
        if means["site"].nunique() < len(sizes):
            caption += f" {means['site'].nunique()} of {len(sizes)} sites are drawn."
        yield Figure("site_means", caption, partial(scores.site_means, means))
    if set(means["stage"]) == {"before"}:
        yield Note("No model was harmonized, so there is nothing to show after harmonization.")
