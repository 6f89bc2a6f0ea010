"""A methods text from the parameters that ran."""

import platform
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version

from asdcli._util import fingerprint
from asdcli.analysis.comparisons import BASELINES
from asdcli.analysis.intervals import MIN_INSTITUTIONS
from asdcli.analysis.metrics import THRESHOLD
from asdcli.cohort.table import is_case
from asdcli.model.recipes import Recipe
from asdcli.params import Harmonize
from asdcli.report import words
from asdcli.report.page import Block, Heading, Quote, Section
from asdcli.report.run import Run
from asdcli.steps.base import Step

ABIDE = (
    "Di Martino et al. (2014), Molecular Psychiatry 19:659",
    "Craddock et al. (2013), Frontiers in Neuroinformatics, doi:10.3389/conf.fninf.2013.09.00041",
)
ATLASES = {
    "cc200": "Craddock et al. (2012), Human Brain Mapping 33:1914",
    "ho": "Desikan et al. (2006), NeuroImage 31:968",
}
OVERLAP = "Nadeau and Bengio (2003), Machine Learning 52:239"
HOLM = "Holm (1979), Scandinavian Journal of Statistics 6:65"
PATTERN = "Haufe et al. (2014), NeuroImage 87:96"
FILTERS = {
    "sex": "{} subjects",
    "eyes": "scans with eyes {}",
    "min_age": "ages from {:g}",
    "max_age": "ages up to {:g}",
    "max_motion": "mean framewise displacement up to {:g} mm",
    "max_empty_share": "scans with at most {:.0%} of regions empty",
}


class Citations:
    """Collects what the text cites, so that the list of references matches it."""

    def __init__(self) -> None:
        self.cited: set[str] = set()

    def __call__(self, sentence: str, *references: str) -> str:
        """End the sentence with the authors and year of each reference."""
        self.cited.update(filter(None, references))
        short = [each.partition(")")[0].replace(" (", ", ") for each in references if each]
        if not short:
            return sentence
        stem = sentence.removesuffix(".")
        return (f"{stem[:-1]}; " if stem.endswith(")") else f"{stem} (") + f"{'; '.join(short)})."


def section(run: Run) -> Section:
    cite = Citations()
    parts = [_cohort(run, cite), *_models(run, cite), _evaluation(run, cite)]
    paragraphs = [*(" ".join(sentences) for sentences in parts), _software(run)]
    blocks: list[Block] = [Quote(paragraphs), Heading("References"), Quote(sorted(cite.cited))]
    return Section("Methods", ["Written from the parameters of this run, ready to paste.", *blocks])


def _cohort(run: Run, cite: Citations) -> Iterator[str]:
    people, cohort = run.people, run.cohort
    cases, sites = is_case(people).sum(), words.count(people["site"].nunique(), "site")
    yield cite(
        f"We analysed {len(people):,} subjects ({cases:,} with autism, "
        f"{words.count(len(people) - cases, 'control')}) at {sites}, from {cohort.description}.",
        *(ABIDE if "abide1" in cohort.source else ()),
    )
    if cohort.simulated:
        made = run.params.data.simulated
        yield f"The simulated signal was “{made.signal}”, at an effect of {made.effect:g}."
    filters = run.params.filters.model_dump(exclude_none=True)
    limits = [text.format(filters[name]) for name, text in FILTERS.items() if name in filters]
    if "sites" in filters:
        limits.append(f"the sites {', '.join(filters['sites'])}")
    if limits:
        yield f"The cohort was limited to {words.listing(limits)}."
    if len(cohort.excluded):
        yield f"We had left out {words.count(len(cohort.excluded), 'other subject')}."
    if locked := len(cohort.table) - len(people):
        yield f"A lockbox held {locked:,} more, who were not analysed."
    used = {view.atlas for recipe in run.recipes.values() for view in recipe.views(cohort)}
    if used:
        named = [f"{name} with {atlas.size} regions" for name, atlas in cohort.atlases.items()]
        sentence = (
            f"The cohort's {'atlases were' if named[1:] else 'atlas was'} {words.listing(named)}."
        )
        yield cite(sentence, *(ATLASES.get(name, "") for name in cohort.atlases))


def _models(run: Run, cite: Citations) -> Iterator[list[str]]:
    """A paragraph for each set of models that share their features and steps."""
    sharing: dict[str, dict[str, str]] = defaultdict(dict)
    for name in run.params.models:
        recipe = _as_run(run, run.recipes[name])
        features = recipe.features.describe(run.cohort) if recipe.features else "No image was used."
        steps = [cite(step.describe(), step.reference) for step in _steps(run, recipe)]
        classifier = recipe.classifier.describe()
        own = recipe.describe().replace(classifier, cite(classifier, recipe.classifier.reference))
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
    varying = {name for name, values in run.people.items() if values.nunique() > 1}
    classifier = recipe.classifier
    if hasattr(classifier, "age_functions") and "age" not in varying:
        classifier = classifier.model_copy(update={"age_functions": 1})
    steps = [
        step.model_copy(update={"covariates": [c for c in step.covariates if c in varying]})
        if isinstance(step, Harmonize)
        else step
        for step in recipe.steps
        if run.has_sites or not isinstance(step, Harmonize)
    ]
    phenotypes = tuple(name for name in recipe.phenotypes if name in varying)
    return replace(recipe, steps=tuple(steps), phenotypes=phenotypes, classifier=classifier)


def _led(phrase: str, text: str) -> str:
    return f"{phrase}, {text[0].lower()}{text[1:]}"


def _steps(run: Run, recipe: Recipe) -> tuple[Step, ...]:
    """With those that a recipe adds by itself, such as filling empty regions."""
    views = recipe.views(run.cohort)
    chains = [chain for _, chain in recipe.chains(views)[: len(views)]]
    return max(chains, key=len) if chains else ()


def _evaluation(run: Run, cite: Citations) -> Iterator[str]:
    scheme, folds = run.params.split.scheme, run.folds["fold"].nunique()
    stratified = ", stratified by diagnosis" if scheme in ("kfold", "holdout") else ""
    yield f"Models were tested by {run.split}{stratified}."
    if run.people["group"].duplicated().any():
        yield "Scans of one person or family stayed on one side of every split."
    yield "Every step, setting and calibration was fitted on training subjects alone."
    yield f"A prediction was autism where its probability was above {THRESHOLD}."
    if folds > 1:
        yield "Metrics are means over test folds, weighted by size."
    by_institution = scheme == "site" and folds >= MIN_INSTITUTIONS
    yield cite(
        "The 95% intervals and the paired two-sided t tests use the infinitesimal jackknife over "
        f"people{' and the jackknife over institutions' if by_institution else ''}, with the "
        "variance raised to allow for the training sets.",
        OVERLAP,
    )
    baselines = [name.removesuffix("_only") for name in BASELINES if name in run.ranking]
    yield f"Baselines without imaging used {words.listing(baselines, 'or')} alone."
    yield cite("P-values were corrected for the number of comparisons.", HOLM)
    if "motion_only" not in run.ranking:
        yield "Motion was not checked."
    if len(run.contenders) > 1:
        yield f"The best of {len(run.contenders)} was chosen by test AUC, which is optimistic."
    if len(run.evidence.permutations):
        yield (
            f"A permutation test shuffled diagnoses within site {run.params.train.permutations:,} "
            "times, and fitted everything again each time."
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
    used = fingerprint.versions(
        "asdcli.report.write", *(type(method).__module__ for method in methods)
    )
    # The last of a library's distributions has the name that people know.
    libraries = [f"{fingerprint.DISTRIBUTIONS[name].split()[-1]} {v}" for name, v in used.items()]
    software = [f"Python {platform.python_version()}", f"DVC {version('dvc')}", *libraries]
    return (
        f"We ran asdcli {version('asdcli')} with seed {run.params.seed}, on "
        f"{words.listing(software)}."
    )
