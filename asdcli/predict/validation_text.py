"""The methods text and the checklist of an external validation."""

from collections.abc import Iterator
from importlib.metadata import version

import pandas as pd

from asdcli.analysis.baselines import REPEATS, SEED, fold_count
from asdcli.analysis.metrics import THRESHOLD
from asdcli.predict.validated import Validated
from asdcli.report import counts, words
from asdcli.report.page import Section
from asdcli.report.references import Citations
from asdcli.report.sections import checklist, methods

LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")


def sections(run: Validated, recalibrated: pd.DataFrame, warnings: list[str]) -> list[Section]:
    """`recalibrated` is the table of `recalibration`."""
    cite = Citations()
    parts = methods.participants(run, cite), _model(run, cite), _analysis(run, cite)
    paragraphs = [" ".join(sentences) for sentences in parts]
    paragraphs.append(methods.software({name: version(name) for name in LIBRARIES}, SEED))
    paragraphs.append(" ".join([_findings(run, recalibrated), *map(words.sentence, warnings)]))
    text = methods.to_paste("the model and this cohort", paragraphs, cite)
    return [text, checklist.answered(_answers(run, recalibrated))]


def baselines(run: Validated) -> str:
    return (
        f"Baselines without imaging were logistic regressions on "
        f"{words.listing(run.baseline_of, 'or')} alone, tested within the cohort by "
        f"{fold_count(run.subjects)}-fold cross-validation, repeated {REPEATS} times. Their scores "
        "are means over folds, and the model was compared with them on the same folds."
    )


def _model(run: Validated, cite: Citations) -> Iterator[str]:
    trained_on = run.validation.predictor.trained_on.partition(". Licence")[0]
    predictions = [attempt.prediction for _, attempt in run.validation.scored]
    yield cite(
        f"We applied {run.best}, a model that tells {run.classes.case} from "
        f"{run.classes.control}, and had been trained on {trained_on}.",
        *(methods.ABIDE if "ABIDE I " in trained_on else ()),
    )
    yield "We did not refit, tune or recalibrate it."
    inputs = dict.fromkeys(name for prediction in predictions for name in prediction.inputs)
    read = {name for _, attempt in run.validation.scored for name in attempt.sketches}
    if atlases := [name for name in inputs if name in read or name in run.bundle.atlases]:
        yield cite(
            f"It scored connectivity in {words.listing(atlases)}.",
            *(each for name in atlases for each in methods.sources(name)),
        )
    if mapped := sum(any("were mapped to" in w for w in p.warnings) for p in predictions):
        whose = words.count(mapped, run.unit)
        yield f"For {whose}, regions were mapped to its atlas by voxel overlap."
    if phenotypes := run.phenotypes_of(run.best):
        yield f"It read {words.plain(words.listing(phenotypes))}."
    yield (
        f"Its probabilities assumed a prevalence of {100 * predictions[0].prevalence:.3g}%, and a "
        f"prediction was {run.classes.case} where the probability was above {THRESHOLD}."
    )


def _analysis(run: Validated, cite: Citations) -> Iterator[str]:
    yield (
        "The 95% intervals are Wilson's, with variances from the infinitesimal jackknife over "
        "people, which for the AUC was taken for each diagnosis, with Welch's degrees of freedom."
    )
    if run.subjects["group"].duplicated().any():
        yield "Scans of one person or family counted as one in them."
    yield (
        "The calibration slope is from a logistic regression of the diagnosis on the model's log "
        "odds, and the intercept from one with the slope held at 1; both have sandwich intervals."
    )
    if run.baselines:
        yield baselines(run)
        yield cite(
            "The paired two-sided t tests allow for overlapping training sets, and were corrected "
            "for the number of baselines.",
            methods.OVERLAP,
            methods.HOLM,
        )
    subsets = run.evidence.subsets
    if len(pairs := subsets["subset"][subsets["kind"].str.startswith("matched")].unique()):
        yield f"The AUC was also measured in pairs of one site that were {'; '.join(pairs)}."
    if "motion" not in run.baseline_of:
        yield "Motion was not checked."


def _findings(run: Validated, recalibrated: pd.DataFrame) -> str:
    own = run.evidence.metrics.set_index(["model", "metric"]).loc[run.best]
    names = {"auc": "AUC", "sensitivity": "sensitivity", "specificity": "specificity"}
    names |= {"slope": "calibration slope", "intercept": "calibration intercept"}
    rows = pd.concat([own, recalibrated]).loc[list(names), ["value", "low", "high"]].dropna()
    figures = [
        f"{names[key]} {words.number(value, '.2f')} ({words.span(low, high)})"
        for key, value, low, high in rows.itertuples()
    ]
    return f"The results, with 95% intervals, were {words.listing(figures)}."


def _answers(run: Validated, recalibrated: pd.DataFrame) -> dict[str, str]:
    subjects, classes = run.subjects, run.classes
    return {
        "Objectives": "An existing model was evaluated, and none was developed.",
        "Outcome": f"{classes.case} against {classes.control}, as the cohort's table gives it.",
        "Predictors": "The model's inputs are under Methods.",
        "Sample size": f"{counts.headcount(subjects)} ({counts.by_class(subjects, classes)}).",
        "Missing data": "Exclusions are under Cohort, and missing inputs under The model.",
        "Analysis": "One frozen model, beside baselines without imaging. See Methods.",
        "Fairness": "Scores are under Sites and subgroups.",
        "Model output": f"A probability of {classes.case}, with the threshold at {THRESHOLD}.",
        "Training against evaluation": f"Trained on {run.validation.predictor.trained_on}.",
        "Open science": "Software versions are under Methods.",
        "Who took part": "The flow and the two groups are under Cohort.",
        "Performance": _findings(run, recalibrated),
        "Model updating": "The model was not updated.",
        "Limitations": "The checks are under Confounds.",
    }
