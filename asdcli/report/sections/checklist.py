"""TRIPOD+AI's 27 topics in our own words, each with what the run knows and what it can't."""

import pandas as pd

from asdcli.analysis.metrics import THRESHOLD
from asdcli.report import counts, words
from asdcli.report.page import Section, Table
from asdcli.report.run import Run

INTRODUCTION = (
    "Journals ask prediction studies to follow TRIPOD+AI (Collins et al., 2024, "
    "https://doi.org/10.1136/bmj-2023-078378). This is an aid in our own words, numbered by its "
    "topics, and no substitute for the official checklist."
)
TOPICS = {  # each with what the authors must add
    "Title": "Say that a model was developed or validated, for whom, and for what outcome.",
    "Abstract": "Write it to the checklist for abstracts.",
    "Background": "The clinical context, the model's users and purpose, and known inequalities.",
    "Objectives": "Whether the aim is to develop a model, to evaluate one, or both.",
    "Data": "Why these data, whom they represent, and when they were collected.",
    "Participants": "The setting, who could be recruited, and any treatment.",
    "Data preparation": "Acquisition, preprocessing and quality checks before asdcli.",
    "Outcome": "How and by whom diagnoses were made, and whether blind to the scans.",
    "Predictors": "Why these, and how and when each was measured.",
    "Sample size": "How it was decided, and why it is enough.",
    "Missing data": "Why values are missing.",
    "Analysis": "Every other analysis that was tried on these people.",
    "Class imbalance": "Any balancing at recruitment.",
    "Fairness": "Groups that the table lacks, such as by ethnicity or income.",
    "Model output": "Whether that threshold suits the intended use.",
    "Training against evaluation": "How the two differ in setting, eligibility or diagnosis.",
    "Ethics": "The approving committee, and consent.",
    "Open science": "Funding, conflicts, protocol, registration, and access to data and code.",
    "Patient and public involvement": "What there was, or that there was none.",
    "Who took part": "Anyone who left before the table was made.",
    "Numbers in each analysis": "",
    "The model itself": "Where others can get it, and on what terms.",
    "Performance": "",
    "Model updating": "Any later recalibration or retraining.",
    "Interpretation": "What the results mean beside earlier studies, and for fairness.",
    "Limitations": "Bias, uncertainty, and how far the results carry over.",
    "Use in practice": "Handling of poor scans, the skill that users need, and next steps.",
}


def section(run: Run) -> Section:
    return answered(_answers(run))


def answered(answers: dict[str, str]) -> Section:
    """`answers` are by topic."""
    rows = [
        (number, topic, answers.get(topic, ""), missing)
        for number, (topic, missing) in enumerate(TOPICS.items(), start=1)
    ]
    table = pd.DataFrame(rows, columns=["Item", "Topic", "From this run", "The authors must add"])
    return Section("Checklist", [INTRODUCTION, Table("checklist", "What to report.", table)])


def _answers(run: Run) -> dict[str, str]:
    subjects, classes, recipe = run.subjects, run.classes, run.recipes[run.best]
    auc = words.estimates(run.evidence.scores("auc"), between=", 95% interval ")[run.best]
    views = (v.atlas if v.is_table else "connectivity" for v in recipe.views(run.cohort))
    inputs = [*dict.fromkeys(views), *run.phenotypes_of(run.best)]
    gaps = subjects[list(run.phenotypes_of(run.best))].isna().sum()
    lacking = [f"{name} for {count:,}" for name, count in gaps.items() if count]
    training = run.folds[run.folds["role"] == "train"].groupby(["repeat", "fold"]).size().mean()
    saved = f"Each is in models/latest, such as {run.best}, fitted on everyone analysed."
    has_curve = run.params.evaluate.learning_curve and len(run.learning[0]) > 0
    return {
        "Data": f"{run.cohort.description}; {words.count(subjects['site'].nunique(), 'site')}.",
        "Participants": "The limits on the cohort are under Methods.",
        "Data preparation": "Each model's connectivity and steps are under Methods.",
        "Outcome": f"{classes.case} against {classes.control}, as the cohort's table gives it.",
        "Predictors": f"For {run.best}: {words.plain(', '.join(inputs)) or 'none that vary'}.",
        "Sample size": f"{counts.headcount(subjects)} ({counts.by_class(subjects, classes)})."
        + " A learning curve is under Sample size." * has_curve,
        "Missing data": (
            f"{run.best} lacked {words.plain(words.listing(lacking))}; training values filled in."
            if lacking
            else f"No phenotype that {run.best} reads was missing."
        )
        + " Those who lack a view are under Cohort." * bool(run.cohort.lacking),
        "Analysis": f"{words.count(len(run.contenders), 'model')}, tested by {run.split}.",
        "Class imbalance": "Nobody was resampled. Balanced accuracy is in tables/metrics.csv.",
        "Fairness": "Scores are under Sites and subgroups. No model was adjusted for fairness.",
        "Model output": f"A probability of {classes.case}, with the threshold at {THRESHOLD}.",
        "Training against evaluation": f"The split is {run.split}.",
        "Open science": "Software versions and the seed are under Methods.",
        "Who took part": "The flow and the two groups are under Cohort.",
        "Numbers in each analysis": f"A fold trained on {training:,.0f} {run.unit}s on average.",
        "The model itself": saved if run.params.train.final_fit else "No final model was saved.",
        "Performance": f"{run.best}: AUC {auc}. The rest is under Models.",
        "Limitations": "The checks are under Confounds.",
    }
