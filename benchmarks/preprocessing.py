"""`python -m benchmarks.preprocessing`: what other preprocessing does to a model, on ABIDE I."""

from collections.abc import Iterable, Iterator
from contextlib import chdir
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from asdcli._util import layout
from asdcli.arrays import Array
from asdcli.bundle.assemble import assemble
from asdcli.classifiers.base import Runtime
from asdcli.cohort.folds import Fold, Folds
from asdcli.cohort.scans import Scan, ScanStore
from asdcli.cohort.table import Cohort
from asdcli.connectivity.series import Context, after
from asdcli.connectivity.views import edges
from asdcli.errors import InputError, reported
from asdcli.fitting.crossval import Job
from asdcli.fitting.dataset import Dataset
from asdcli.inputs.matrices import correlations
from asdcli.model import recipes
from asdcli.predict.scoring import Scorer
from benchmarks import projects

ABIDE = {
    "data.source": "abide1",
    "data.abide1.download": False,
    "data.atlases": {"ho": None},
    "split.scheme": "holdout",
    "split.test_share": 0.5,
}
SAMPLE = 200  # subjects from each half
FEWEST_SCORED = 20  # for a share of them to mean anything
FILTER, GSR = "butterworth_filter", "gsr_median"  # `portable` is fitted to neither
Form = tuple[str, ...]
FORMS: dict[Form, str] = {
    (): "the series as published",
    (FILTER,): "filtered series",
    (GSR,): "series after GSR",
    (GSR, FILTER): "series after both",
}
DECIMALS = {"series": None, "matrices": 16, "matrices with four decimals": 4}
CHECKED = [("multiview", "series"), *(("linear_svm", saved_as) for saved_as in DECIMALS)]
USUAL, WITH_SITE = ("age", "tr"), ("age", "tr", "site")


class Outcome(NamedTuple):
    """For each test subject."""

    called: Array  # a case, were the scan scored
    refused: Array  # for its preprocessing


@dataclass(frozen=True, eq=False)
class Trial:
    """A cohort in one atlas, with its scans in the table's order, and who trains and tests."""

    cohort: Cohort
    scans: list[Scan]
    fold: Fold

    def reprocessed(self, form: Form, saved_as: str = "series") -> Trial:
        timed = zip(self.scans, self.cohort.table["tr"], strict=True)
        scans = [after(form, scan, Context(tr)) for scan, tr in timed]
        if (decimals := DECIMALS[saved_as]) is None:
            return replace(self, scans=scans)
        cohort = replace(self.cohort, matrix_atlases=list(self.cohort.atlases))
        return Trial(cohort, [_matrix(scan, decimals) for scan in scans], self.fold)

    def train(self, name: str) -> Scorer:
        cohort, recipe = self.cohort, recipes.resolve(projects.defaults(), name)
        (atlas,), views = cohort.atlases.values(), recipe.views(cohort)
        has_forms = recipe.features is not None and recipe.features.other_forms
        others = [form for view in views if has_forms for form in view.other_forms(cohort.atlases)]
        source = {}
        for view in views + others:  # the test subjects' rows stay blank
            source[view] = np.full((len(self.scans), atlas.edges), np.nan, np.float32)
            for row in self.fold.train:
                source[view][row] = edges(self.scans[row], view, cohort.table["tr"][row], atlas)
        data = Dataset(cohort.table, cohort.atlases, source, cohort.has_series)
        models = Job(recipe, views, data, Runtime()).fit_variants(self.fold)
        with TemporaryDirectory() as folder:
            ScanStore(Path(folder), atlas.name).write(self.scans)
            return Scorer(assemble(name, models, {}, cohort, self.fold.train, Path(folder)))

    def test(self, scorer: Scorer, phenotypes: Iterable[str] = USUAL) -> Outcome:
        """As `predict` treats scans, without its other checks."""
        atlases, called, refused = self.cohort.atlases, [], []
        for row in self.fold.test:
            scans = dict.fromkeys(atlases, self.scans[row])
            known = {name: self.cohort.table[name][row] for name in phenotypes}
            called.append(scorer.log_odds(scans, atlases, known) > 0)
            route = scorer.router.route(scans, atlases, known, site := known.get("site"))
            try:
                scorer.router.require_like_preprocessing(route, known, site)
                refused.append(False)
            except InputError:
                refused.append(True)
        return Outcome(np.array(called), np.array(refused))


def main() -> None:
    with projects.temporary(ABIDE) as folder, chdir(folder):
        list(projects.run_stages(folder, ["plan", "ingest", "validate", "split"]))
        trial = _sample(Cohort.load(layout.VALIDATE))
    print(f"{trial.cohort.description}: {SAMPLE} subjects train, and {SAMPLE} others test.\n")
    print(*portable_table(trial), "", sep="\n", flush=True)
    print(*checks_table(trial), sep="\n")


def portable_table(trial: Trial) -> Iterator[str]:
    yield "| Trained on | Scans with a TR | Without |\n|---|---:|---:|"
    trials = {form: trial.reprocessed(form) for form in FORMS}
    for trained, label in FORMS.items():
        scorer, cells = trials[trained].train("portable"), []
        for phenotypes in (USUAL, ("age",)):
            found = {form: own.test(scorer, phenotypes) for form, own in trials.items()}
            cells.append(f"{max(shift(found[trained], other) for other in found.values()):.1f}")
        yield _row(label, *cells)


def checks_table(trial: Trial) -> Iterator[str]:
    yield (
        "| Recipe and input | Wrongly refused: same preprocessing | Rightly refused: GSR differs "
        "| Rightly refused: only filtering differs | Largest shift without the check "
        "| Largest shift among those scored |\n|---|---:|---:|---:|---:|---:|"
    )
    for name, saved_as in CHECKED:
        trials = {form: trial.reprocessed(form, saved_as) for form in FORMS}
        scorers = {form: own.train(name) for form, own in trials.items()}
        for given in [USUAL] if saved_as == "series" else [USUAL, WITH_SITE]:
            found = {(a, b): trials[b].test(scorers[a], given) for a in FORMS for b in FORMS}
            label = f"`{name}`, {saved_as}" + ", site named" * ("site" in given)
            yield _row(label, *_verdicts(found))


def shift(usual: Outcome, other: Outcome, checked: bool = True) -> float:
    """The change in the share called cases, in points, among subjects who are scored both times."""
    scored = ~(checked & (usual.refused | other.refused))
    if scored.sum() < FEWEST_SCORED:
        return np.nan
    return 100 * abs(float(other.called[scored].mean() - usual.called[scored].mean()))


def _verdicts(found: dict[tuple[Form, Form], Outcome]) -> Iterator[str]:
    """`found` is by the form of the training scans, and then of the test scans."""
    unlike = list(permutations(FORMS, 2))
    by_gsr = [(a, b) for a, b in unlike if (GSR in a) != (GSR in b)]
    for pairs in ([(a, a) for a in FORMS], by_gsr, set(unlike) - set(by_gsr)):
        yield f"{np.mean([found[pair].refused for pair in pairs]):.1%}"
    for checked in (False, True):
        largest = np.fmax.reduce([shift(found[a, a], found[a, b], checked) for a, b in unlike])
        yield "too few scored" if np.isnan(largest) else f"{largest:.0f} points"


def _sample(cohort: Cohort) -> Trial:
    halves, rng = Folds.load(layout.SPLIT, cohort.table).outer[0], np.random.default_rng(0)
    train = rng.choice(len(halves.train), SAMPLE, replace=False)
    table = cohort.table.iloc[[*halves.train[train], *rng.choice(halves.test, SAMPLE, False)]]
    store, rows = ScanStore(layout.SCANS, next(iter(cohort.atlases))), np.arange(2 * SAMPLE)
    return Trial(
        replace(cohort, table=table.assign(scan=rows).reset_index(drop=True)),
        [store[position] for position in table["scan"]],
        Fold(0, 0, rows[:SAMPLE], rows[SAMPLE:], halves.inner[train]),
    )


def _matrix(scan: Scan, decimals: int) -> Scan:
    with np.errstate(invalid="ignore"):  # an empty region
        written = np.corrcoef(scan.values.T).round(decimals)
    return Scan(correlations(written).astype(np.float32), is_matrix=True)


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    with reported():
        main()
