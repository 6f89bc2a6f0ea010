"""Cohorts with a known truth, and ridge models really fitted to them fold by fold.

`python -m tests.analysis.worlds` prints the table in docs/evidence.md.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from asdcli.analysis.comparisons import compare
from asdcli.analysis.intervals import Sampling, intervals
from tests.analysis.tables import predictions


@dataclass(frozen=True)
class World:
    scheme: str = "kfold"  # or `saved`: a model that was fitted elsewhere, on one test set
    subjects: int = 200
    features: int = 60
    distance: float = 1.6  # between the diagnoses' means, in standard deviations
    repeats: int = 1
    sites: int = 1
    site_spread: float = 0  # of the distance between sites, as a share of it
    one_case_in: int = 2

    def coverage(self, cohorts):
        """How often the intervals of AUC and of accuracy hold the recipe's mean true score."""
        rng = np.random.default_rng(0)
        runs = [self.run(rng) for _ in range(cohorts)]
        truth = np.mean([true for *_, true in runs], axis=0)
        found = [intervals(table, sampling, ("auc", "accuracy")) for table, sampling, _ in runs]
        return np.mean([(each["low"] <= truth) & (truth <= each["high"]) for each in found], axis=0)

    def false_alarms(self, cohorts):
        """How often two equal models differ at p < 0.05, in AUC and in accuracy."""
        rng = np.random.default_rng(1)
        p = [compare(*self.run(rng, ("a", "b"))[:2])["p"] for _ in range(cohorts)]
        return np.mean(np.array(p) < 0.05, axis=0)

    def run(self, rng, models=("m",)):
        """Predictions, their sampling and each fold's true AUC and accuracy.

        Every model sees features of its own that are equally good.
        """
        y = np.arange(self.subjects) % self.one_case_in == 0
        sizes = rng.lognormal(0, 0.6, self.sites)
        site = np.sort(rng.choice(self.sites, self.subjects, p=sizes / sizes.sum()))
        strength = 1 + self.site_spread * rng.normal(size=(len(models), self.sites))
        direction = np.full(self.features, self.distance / np.sqrt(self.features))
        noise = rng.normal(size=(len(models), self.subjects, self.features))
        views = noise + ((y - 0.5) * strength[:, site])[..., None] * direction
        tests = list(self._test_sets(rng, y, site))
        subject = np.concatenate([test for *_, test in tests])
        repeat, fold = (np.concatenate([[t[i]] * len(t[2]) for t in tests]) for i in (0, 1))
        tables, truth = [], []
        for model, x in zip(models, views, strict=True):
            scores = []
            for *_, test in tests:
                seen, target = np.delete(x, test, 0), np.delete(y, test) - 0.5
                ridge = seen.T @ seen + self.subjects * np.eye(self.features)
                weights = np.linalg.solve(ridge, seen.T @ target) if len(seen) else direction
                scores.append(x[test] @ weights)
                gap = weights @ direction / np.linalg.norm(weights)
                blur = (gap * self.site_spread) ** 2
                truth.append(ndtr(gap / np.sqrt([2 + blur, 4 + blur])))
            scores = np.concatenate(scores)
            tables.append(predictions(y[subject], scores, model, repeat, fold, subject=subject))
        training = self.subjects - np.mean([len(test) for *_, test in tests])
        sampling = Sampling(None, self.scheme == "site", training)
        return pd.concat(tables), sampling, np.mean(truth, axis=0)

    def _test_sets(self, rng, y, site):
        if self.scheme == "site":
            yield from ((0, n, np.flatnonzero(site == s)) for n, s in enumerate(np.unique(site)))
            return
        if self.scheme == "saved":
            yield 0, 0, np.arange(len(y))
            return
        for repeat in range(self.repeats):
            order = np.lexsort((rng.random(len(y)), y))
            for fold in range(1 if self.scheme == "holdout" else 5):
                yield repeat, fold, order[fold::5]


WORLDS = {
    "5 folds, no signal": World(distance=0),
    "5 folds, 150 features": World(features=150, distance=1.8),
    "5 folds by 3": World(repeats=3),
    "one holdout": World("holdout"),
    "12 unseen sites that differ": World("site", 400, sites=12, site_spread=0.3),
}
RARE = {
    f"{design}, {cases} against {subjects - cases}": World(
        scheme, subjects, features, distance, one_case_in=subjects // cases
    )
    for design, scheme, features, distance in (
        ("saved model", "saved", 1, 1.2),
        ("5 folds", "kfold", 60, 1.6),
    )
    for cases, subjects in ((20, 200), (10, 200), (5, 100))
}
CAUTIOUS = {  # where the corrections are more than is needed
    "5 folds, 5 features": World(features=5, distance=1),
    "12 unseen sites that are alike": World("site", 400, sites=12),
}

if __name__ == "__main__":
    for name, world in (RARE | WORLDS | CAUTIOUS).items():
        rates = [*world.coverage(2000), *world.false_alarms(2000)]
        print(f"| {name} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |", flush=True)
