"""A simulated cohort with known answers, written as the files that a real one has.

Regions load on latent signals: a global one, one per network, and smooth spatial fields. Site, age,
motion and the individual each perturb the loadings. Autism then changes the covariance of a few
planted edges: weaker within the default network, stronger between subcortex and somatomotor cortex.
"""

from dataclasses import dataclass
from functools import partial
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd

from asdcli._util.files import write_csv
from asdcli._util.parallel import LOCAL, run_tasks
from asdcli.arrays import Array
from asdcli.atlases.atlas import Atlas
from asdcli.atlases.catalogue import DEFAULT_PAIR, built_in
from asdcli.cohort.table import CASE, CONTROL, named
from asdcli.params import Classes, Compute, Simulated

SPATIAL_FIELDS = 10
NOISE_VARIANCE = 0.6
PLANTED_COVARIANCE = 0.17  # of an average autistic subject, at effect 1
SEVERITY_SD = 0.6  # the overlap between the groups, which no model can get past
SITE_SD, INDIVIDUAL_SD, AGE_SD = 0.04, 0.04, 0.02
EMPTY_REGION_RATE = 0.08  # share of scans with a few empty regions
SUBJECTS_PER_TASK = 50


@dataclass(frozen=True)
class _Brain:
    """What all subjects share in one atlas. Loadings are regions by latent signals."""

    atlas: Atlas
    loadings: Array
    by_site: Array
    by_age: Array
    planted: Array  # regions by regions: +1, -1 or 0


def write_cohort(
    settings: Simulated, folder: Path, compute: Compute = LOCAL, classes: Classes | None = None
) -> None:
    rng = np.random.default_rng(settings.seed)
    subjects = draw_subjects(settings, rng)
    subjects["diagnosis"] = named(subjects["diagnosis"], classes or Classes())
    brains = [draw_brain(built_in(name), settings.sites, rng) for name in DEFAULT_PAIR]
    hidden = ["site_number", "severity", "time_points", "seed"]
    write_csv(folder / "participants.csv", _with_gaps(subjects.drop(columns=hidden), rng))
    write_csv(folder / "planted_edges.csv", pd.concat([planted_edges(b.atlas) for b in brains]))
    starts = range(0, len(subjects), SUBJECTS_PER_TASK)
    batches = [subjects[start : start + SUBJECTS_PER_TASK] for start in starts]
    list(
        run_tasks(
            partial(_write_scans, brains, folder.resolve()), batches, "Simulating scans", compute
        )
    )


def planted_edges(atlas: Atlas) -> pd.DataFrame:
    """The same for every seed, so that one simulated cohort can test another's model."""

    def first(network: str, count: int) -> Array:
        return np.flatnonzero(atlas.networks == network)[:count]

    weaker = [(a, b, -1) for a, b in combinations(first("default", 6), 2)]
    pairs = product(first("subcortical", 4), first("somatomotor", 5))
    stronger = [(min(pair), max(pair), 1) for pair in pairs]
    table = pd.DataFrame(weaker + stronger, columns=["region_a", "region_b", "sign"])
    table.insert(0, "atlas", atlas.name)
    return table


def draw_subjects(settings: Simulated, rng: np.random.Generator) -> pd.DataFrame:
    count, sites = settings.subjects, settings.sites
    site = np.arange(count) * sites // count
    lopsided = np.linspace(0.15, 0.85, sites)
    share = lopsided if settings.signal == "site" else rng.uniform(0.44, 0.56, sites)
    place_in_site = pd.Series(rng.random(count)).groupby(site).rank(pct=True).to_numpy()
    cases = place_in_site <= share[site]
    # Phenotypes follow the diagnosis only beside real edges, so that the other cohorts are clean.
    affected = cases * (settings.signal == "edges")
    restless = cases * (settings.signal == "motion") * settings.effect
    fiq = rng.normal(110 - 4 * affected, 13)
    return pd.DataFrame(
        {
            "subject": [f"sim{number:05d}" for number in range(1, count + 1)],
            "site": [f"Site{number + 1:02d}" for number in site],
            "diagnosis": np.where(cases, CASE, CONTROL),
            "age": (6 + rng.gamma(3, 3.5, count)).clip(max=60).round(1),
            "sex": np.where(rng.random(count) < 0.78 + 0.06 * affected, "male", "female"),
            "fiq": fiq.round(),
            "viq": rng.normal(fiq, 7).round(),
            "piq": rng.normal(fiq, 7).round(),
            "handedness": rng.choice(["right", "left", "mixed"], count, p=[0.86, 0.1, 0.04]),
            "eyes": np.where(rng.random(count) < 0.8, "open", "closed"),
            "motion": rng.lognormal(-2.4 + 0.8 * restless, 0.5).round(3),
            "tr": rng.choice([1.5, 2.0, 2.5], sites)[site],
            "site_number": site,
            "severity": settings.effect * rng.normal(affected, SEVERITY_SD) * affected.any(),
            "time_points": rng.integers(120, 200, sites)[site],
            "seed": rng.integers(2**63, size=count),
        }
    )


def _with_gaps(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    rates = {"fiq": 0.06, "viq": 0.15, "piq": 0.15, "handedness": 0.2}
    gaps = {name: table[name].mask(rng.random(len(table)) < rate) for name, rate in rates.items()}
    return table.assign(**gaps)


def draw_brain(atlas: Atlas, sites: int, rng: np.random.Generator) -> _Brain:
    anatomy = np.random.default_rng(0)  # the same in every cohort
    centres = atlas.regions[["x", "y", "z"]].to_numpy()
    waves = centres @ anatomy.normal(0, 0.03, (3, SPATIAL_FIELDS))
    fields = 0.16 * np.sin(waves + anatomy.uniform(0, 2 * np.pi, SPATIAL_FIELDS))
    networks = 0.5 * pd.get_dummies(atlas.networks).to_numpy(float)
    loadings = np.column_stack([np.full(atlas.size, 0.45), networks, fields])
    by_site = rng.normal(0, SITE_SD, (sites, *loadings.shape))
    by_site[:, :, 0] += rng.normal(0, 0.07, (sites, 1))
    planted = np.zeros((atlas.size, atlas.size))
    truth = planted_edges(atlas)
    planted[truth["region_a"], truth["region_b"]] = truth["sign"]
    by_age = anatomy.normal(0, AGE_SD, loadings.shape)
    return _Brain(atlas, loadings, by_site, by_age, planted + planted.T)


def _write_scans(brains: list[_Brain], folder: Path, subjects: pd.DataFrame) -> None:
    for _, subject in subjects.iterrows():
        rng = np.random.default_rng(subject["seed"])
        for brain in brains:
            series = np.rint(100 * draw_series(brain, subject, rng)).astype(int)
            header = "\t".join(f"#{label}" for label in brain.atlas.labels)
            target = folder / f"{subject['subject']}_rois_{brain.atlas.name}.1D"
            # Each number is spelt once: `savetxt` would take longer than all the simulating.
            spelt = np.array([*map(str, range(series.min(), series.max() + 1))], object)
            lines = [header, *map("\t".join, spelt[series - series.min()].tolist())]
            target.write_text("\n".join(lines) + "\n", encoding="utf-8")


def draw_series(brain: _Brain, subject: pd.Series, rng: np.random.Generator) -> Array:
    regions, length = brain.atlas.size, subject["time_points"]
    loadings = rng.normal(brain.loadings, INDIVIDUAL_SD) + brain.by_site[subject["site_number"]]
    loadings += brain.by_age * np.log(subject["age"] / 16) / 0.4
    loadings[:, 0] += 0.12 * np.log(subject["motion"] / 0.1)  # motion correlates everything
    signal = rng.standard_normal((length, loadings.shape[1])) @ loadings.T

    noise = np.sqrt(NOISE_VARIANCE) * rng.standard_normal((length, regions))
    touched = np.flatnonzero(brain.planted.any(axis=0))
    change = PLANTED_COVARIANCE * subject["severity"] * brain.planted[np.ix_(touched, touched)]
    values, vectors = np.linalg.eigh(np.eye(len(touched)) + change / NOISE_VARIANCE)
    noise[:, touched] = noise[:, touched] @ (vectors * np.sqrt(values.clip(0.02))) @ vectors.T

    series = signal + noise
    if rng.random() < EMPTY_REGION_RATE:
        series[:, rng.choice(regions, rng.integers(1, 5), replace=False)] = 0
    return series
