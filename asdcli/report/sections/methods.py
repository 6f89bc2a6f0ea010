"""A methods text from the parameters that ran."""

import platform
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib.metadata import version

from asdcli._util import fingerprint
from asdcli.analysis.intervals import MIN_INSTITUTIONS
from asdcli.analysis.metrics import THRESHOLD
from asdcli.atlases import catalogue
from asdcli.model.recipes import Recipe
from asdcli.report import counts, words
from asdcli.report.page import Attachment, Block, Heading, Quote, Section
from asdcli.report.references import Citations
from asdcli.report.results import Results
from asdcli.report.run import Run
from asdcli.steps.base import Step

ABIDE = ("Di Martino et al. (2014)", "Craddock et al. (2013)")
OVERLAP, HOLM, PATTERN = "Nadeau and Bengio (2003)", "Holm (1979)", "Haufe et al. (2014)"
LIBRARIES = (
    "dvc",
    "matplotlib",
    "nilearn",
    "numpy",
    "pandas",
    "scikit-learn",
    "scipy",
)  # any run's
UNCITED = {"joblib", "psutil", "pydantic", "rich", "ruamel.yaml", "threadpoolctl"}
FILTERS = {
    "sex": "{} subjects",
    "eyes": "scans with eyes {}",
    "min_age": "ages from {:g}",
    "max_age": "ages up to {:g}",
    "max_motion": "mean framewise displacement up to {:g} mm",
    "min_minutes": "at least {:g} minutes of data after censoring",
    "max_empty_share": "scans with at most {:.0%} of regions empty",
}


def section(run: Run) -> Section:
    cite = Citations()
    parts = [_cohort(run, cite), *_models(run, cite), _evaluation(run, cite)]
    paragraphs = [*(" ".join(sentences) for sentences in parts), _software(run)]
    return to_paste("the parameters of this run", paragraphs, cite)


def to_paste(source: str, paragraphs: list[str], cite: Citations) -> Section:
    blocks: list[Block] = [Quote(paragraphs), Heading("References"), Quote(cite.listed())]
    blocks.append(Attachment("references.bib", "The same as BibTeX.", cite.bibtex()))
    return Section("Methods", [f"Written from {source}, ready to paste.", *blocks])


def participants(run: Results, cite: Citations, limits: Iterable[str] = ()) -> Iterator[str]:
    """Who was analysed and who was not. `limits` are sentences on who could take part."""
    subjects, cohort = run.subjects, run.cohort
    sites = words.count(subjects["site"].nunique(), "site")
    yield cite(
        f"We analysed {counts.headcount(subjects)} ({counts.by_class(subjects, run.classes)}) at "
        f"{sites}, from {cohort.description}.",
        *(ABIDE if "abide1" in cohort.source else ()),
    )
    yield from limits
    if len(reasons := cohort.excluded["reason"].value_counts()):
        why = "; ".join(f"{reason}: {count:,}" for reason, count in reasons.items())
        yield f"We had left out {words.count(reasons.sum(), f'other {run.unit}')} ({why})."
    if locked := len(cohort.table) - len(subjects):
        yield f"A lockbox held {words.count(locked, f'more {run.unit}')}, not analysed here."
    if (subjects["runs"] > 1).any():
        yield (
            f"A {'person' if run.unit == 'subject' else 'session'}'s runs were combined into one "
            + (
                "connectome, each standardized and filtered by itself and weighted by its length."
                if cohort.has_series
                else "connectome, each weighted by its length where that was known."
            )
        )
    if run.unit == "session":
        yield "A person's sessions were scored separately."
    if cohort.repeats:
        yield f"{words.count(len(cohort.repeats), 'scan')} appeared under more than one id."


def _limits(run: Run) -> Iterator[str]:
    if "simulated" in run.cohort.source.split("+"):
        made = run.params.data.simulated
        yield f"The simulated signal was “{made.signal}”, at an effect of {made.effect:g}."
    filters = run.params.filters.model_dump(exclude_none=True)
    limits = [text.format(filters[name]) for name, text in FILTERS.items() if name in filters]
    if "sites" in filters:
        limits.append(f"the sites {', '.join(filters['sites'])}")
    if limits:
        yield f"The cohort was limited to {words.listing(limits)}."


def _cohort(run: Run, cite: Citations) -> Iterator[str]:
    cohort = run.cohort
    yield from participants(run, cite, _limits(run))
    used = {view.atlas for recipe in run.recipes.values() for view in recipe.views(cohort)}
    if used & set(cohort.atlases):
        named = [f"{name} with {atlas.size} regions" for name, atlas in cohort.atlases.items()]
        sentence = (
            f"The cohort's {'atlases were' if named[1:] else 'atlas was'} {words.listing(named)}."
        )
        yield cite(sentence, *(each for name in cohort.atlases for each in sources(name)))
    counted = {
        name: run.subjects["subject"].isin(ids).sum() for name, ids in cohort.lacking.items()
    }
    if lacking := [f"{count:,} lacked {name}" for name, count in counted.items() if name in used]:
        yield (
            f"Of those analysed, {words.listing(lacking)}. An atlas or table that some lacked was "
            "centred on the training subjects who had it, after a cubic in log age was regressed "
            "out, and was zero for the others, whose remaining inputs were rescaled."
        )


def sources(atlas: str) -> list[str]:
    listed = catalogue.REFERENCES.get(catalogue.split_order(atlas)[0], "")
    return re.sub(r", (\d{4})", r" (\1)", listed).split("; ")


def _models(run: Run, cite: Citations) -> Iterator[list[str]]:
    """A paragraph for each set of models that share their features and steps."""
    sharing: dict[str, dict[str, str]] = defaultdict(dict)
    for name in run.params.models:
        recipe = _as_run(run, run.recipes[name])
        features = recipe.features.describe(run.cohort) if recipe.features else "No image was used."
        steps = [cite(words.plain(step.describe()), step.reference) for step in _steps(run, recipe)]
        classifier = recipe.classifier.describe()
        own = words.plain(recipe.describe())
        own = own.replace(classifier, cite(classifier, recipe.classifier.reference))
        if recipe.start_from:
            data = run.origin_of(name).trained_on
            own += " " + cite(
                f"The frozen model was trained on {data}.", *ABIDE * ("ABIDE I " in data)
            )
        if recipe.repeats and recipe.repeats < run.folds["repeat"].nunique():
            own += f" It ran {words.count(recipe.repeats, 'repeat')} only."
        sharing[" ".join([features, *steps])][name] = own
    for shared, models in sharing.items():
        sentences = [_led(f"For {words.listing(models)}", shared)]
        for text in dict.fromkeys(models.values()):
            names = [name for name, own in models.items() if own == text]
            is_shared = len(names) == len(models)
            sentences.append(text if is_shared else _led(f"In {words.listing(names)}", text))
        yield sentences


def _as_run(run: Run, recipe: Recipe) -> Recipe:
    """Less what had no effect, because the cohort lacks the sites or phenotypes for it."""
    varying = {name for name, values in run.subjects.items() if values.nunique() > 1}
    classifier = recipe.classifier
    if classifier.reads_age and "age" not in varying:
        classifier = classifier.model_copy(update={"age_functions": 1})
    kept = varying - {"site"}  # the effects that a step which removes the site's can keep
    steps = [
        step.model_copy(update={"covariates": [c for c in step.phenotypes if c in kept]})
        if "site" in step.phenotypes
        else step
        for step in recipe.steps
        if run.has_sites or "site" not in step.phenotypes
    ]
    phenotypes = tuple(name for name in recipe.phenotypes if name in varying)
    return replace(recipe, steps=tuple(steps), phenotypes=phenotypes, classifier=classifier)


def _led(phrase: str, text: str) -> str:
    return f"{phrase}, {text[0].lower()}{text[1:]}"


def _steps(run: Run, recipe: Recipe) -> tuple[Step, ...]:
    """With those that a recipe adds by itself, such as filling empty regions."""
    views = recipe.views(run.cohort)
    chains = recipe.chains([replace(view, lacked=False) for view in views])[: len(views)]
    of_scans = max((steps for view, steps in chains if not view.is_table), key=len, default=())
    of_tables = next((steps for view, steps in chains if view.is_table), ())
    return (*of_scans, *(step for step in of_tables if step not in of_scans))


def _evaluation(run: Run, cite: Citations) -> Iterator[str]:
    scheme, folds = run.params.split.scheme, run.folds["fold"].nunique()
    stratified = ", stratified by diagnosis" if scheme in ("kfold", "holdout") else ""
    yield f"Models were tested by {run.split}{stratified}."
    if run.subjects["group"].duplicated().any():
        yield "Scans of one person or family stayed on one side of every split."
    yield (
        "Every step, setting and calibration was fitted on training subjects alone, who were "
        f"divided into {run.params.split.inner_folds} inner folds for tuning and calibration."
    )
    yield f"A prediction was {run.classes.case} where its probability was above {THRESHOLD}."
    if folds > 1:
        yield "Metrics are means over test folds, weighted by size."
    by_institution = scheme == "site" and folds >= MIN_INSTITUTIONS
    yield cite(
        "The 95% intervals and the paired two-sided t tests use the infinitesimal jackknife over "
        f"people{' and the jackknife over institutions' if by_institution else ''}, with the "
        "variance raised to allow for the training sets.",
        OVERLAP,
    )
    yield "For an AUC, each class had its own variance, with Welch's degrees of freedom."
    yield f"Baselines without imaging used {words.listing(run.baseline_of, 'or')} alone."
    yield cite("P-values were corrected for the number of comparisons.", HOLM)
    if "motion" not in run.baseline_of:
        yield "Motion was not checked."
    if len(run.contenders) > 1:
        yield f"The best of {len(run.contenders)} was chosen by test AUC, which is optimistic."
    if len(run.evidence.permutations):
        tests = run.evidence.permutations
        yield (
            f"For {words.listing(tests['model'])}, a permutation test shuffled diagnoses within "
            f"site {tests['permutations'].max():,} times, and each time repeated every fit and "
            "choice that depends on them."
        )
    if run.params.evaluate.learning_curve and len(run.learning[0]):
        yield (
            f"For a learning curve, {run.best} was refitted on random parts of each training set, "
            "and its error was extrapolated as a power of the training set's size."
        )
    if len(run.usage.regions):
        yield cite(
            "Importance is the drop in test AUC when edges were shuffled, singly and in groups by "
            "region and by pair of networks, and direction is the activation pattern.",
            PATTERN,
        )


def _software(run: Run) -> str:
    recipes = [_as_run(run, recipe) for recipe in run.recipes.values()]
    methods = [each for recipe in recipes for each in (*recipe.steps, recipe.classifier)]
    used = fingerprint.versions(*(type(method).__module__ for method in methods))
    used |= {name: version(name) for name in LIBRARIES}
    return software(used, run.params.seed)


def software(used: dict[str, str], seed: int) -> str:
    """From the libraries' versions."""
    named = [f"{name} {used[name]}" for name in sorted(set(used) - UNCITED, key=str.lower)]
    libraries = words.listing([f"Python {platform.python_version()}", *named])
    return f"We ran asdcli {version('asdcli')} with seed {seed}, on {libraries}."
