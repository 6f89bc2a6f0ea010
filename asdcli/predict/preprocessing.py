"""Whether a scan was preprocessed like a model's training scans.

Global signal regression or a low-pass filter moves every score the same way, by enough to change
many of a model's calls. A high-pass filter alone hardly moves them, and is not looked for.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from asdcli.arrays import Array
from asdcli.bundle.contents import Bundle
from asdcli.bundle.reference import OTHER_SITES
from asdcli.bundle.traits import FAST_SPAN, GLOBAL_SPAN, global_share, traits
from asdcli.cohort.scans import Scan
from asdcli.errors import InputError

TOLERANCES = {"global": 0.2, "fast": 0.6, "band": 0.3, "rank": 0.7}
USUAL = np.array(list(TOLERANCES.values()))
FAST, RANK = map(list(TOLERANCES).index, ("fast", "rank"))
# Scans of one length have much the same rank, so among them a smaller change shows a filter.
RANK_SPREADS, LEAST_RANK_TOLERANCE, FEWEST_FOR_SPREAD = 4, 0.2, 4
COMMON = 0.15  # of a site's scans must be within them
MOST = 0.7  # of the training scans must be at such sites
CAUSES = {  # of a trait that is lower than in training, and higher
    "global": (
        "its global signal was regressed out, and theirs was not",
        "their global signal was regressed out, and its own was not",
    ),
    "fast": (
        "it was band-pass or low-pass filtered, and they were not",
        "they were band-pass or low-pass filtered, and it was not",
    ),
    "band": (
        "its filter kept lower frequencies than theirs, or its TR is wrong",
        "its filter kept higher frequencies than theirs, or its TR is wrong",
    ),
    "rank": (
        "it has far fewer components, so it was filtered more or is much shorter",
        "it has far more components, so it was filtered less or is much longer",
    ),
}
REMEDY = (
    "Preprocess it as they were, or use a model that tolerates this: train the recipe `portable`, "
    "or give `--model shipped`"
)
SHOW_GLOBAL = ("pearson", "fisher", "fisher_scaled", "log")  # kinds whose mean edge rises with it
CLEARLY_REGRESSED = 0.1
# How far our band-pass changes the mean edges, as a share. Between the two, it could be either.
ALREADY_FILTERED, UNFILTERED = 0.008, 0.06


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """Of one atlas's training scans."""

    by_site: dict[str, Array]  # scans by the traits of TOLERANCES

    @classmethod
    def of(cls, bundle: Bundle, atlas: str) -> Preprocessing:
        stored = bundle.references[atlas].traits or {OTHER_SITES: _from_means(bundle, atlas)}
        return cls(
            {
                site: np.array([given[name] for name in TOLERANCES], float).T
                for site, given in stored.items()
            }
        )

    def check(self, scan: Scan, tr: float, site: str | None) -> None:
        """Raise InputError for a scan that is unlike them.

        Harmonization takes a training site's preprocessing out along with its other effects. So a
        scan from there must be like that site's, and one from elsewhere like nearly every site's.
        """
        sites = [site] if site in self.by_site else list(self.by_site)
        everyone = np.vstack([self.by_site[name] for name in sites])
        with_rank = scan.is_matrix or bool(np.isnan(everyone[:, FAST]).any())
        found = traits(scan, tr, with_rank)
        own = np.array([found[name] for name in TOLERANCES])
        usual = np.vstack([self._usual[name] for name in sites])
        tolerances, counts = _tolerances(usual), [len(self._usual[name]) for name in sites]
        site_of = np.repeat(np.arange(len(sites)), counts)
        shares = np.bincount(site_of, _alike(own, usual, tolerances), len(sites)) / counts
        unlike = list(compress(sites, shares < COMMON))
        if sum(len(self.by_site[name]) for name in unlike) <= (1 - MOST) * len(everyone):
            return
        whose, advice = "the training scans'", REMEDY
        if len(unlike) < len(sites):
            whose = "that of some of the training sites"
            advice = f"If it is from a training site, name that with --site. {REMEDY}"
        elif _alike(own, everyone, tolerances).mean() >= COMMON:
            whose = "that of most training scans (they mix two kinds, which the model scores apart)"
        elif len(sites) < len(self.by_site):
            whose = "that of the training scans from its site"
        causes = _causes(_gaps(own, np.vstack([self._usual[name] for name in unlike]), tolerances))
        raise InputError(
            f"its preprocessing is unlike {whose}, which would bias its score: {causes}. {advice}"
        )

    @cached_property
    def _usual(self) -> dict[str, Array]:
        """Each site's scans of one kind: the whole cohort's commonest, or else its own.

        A model that trains on two kinds is no safer. It learns whichever has more cases by chance.
        """
        commonest, usual = _commonest(np.vstack(list(self.by_site.values()))), {}
        for site, scans in self.by_site.items():
            has_it = _alike(commonest, scans).mean() >= COMMON
            usual[site] = scans[_alike(commonest if has_it else _commonest(scans), scans)]
        return usual


def _tolerances(scans: Array) -> Array:
    tolerances, ranks = USUAL.copy(), scans[~np.isnan(scans[:, RANK]), RANK]
    if len(ranks) >= FEWEST_FOR_SPREAD:
        tolerances[RANK] = np.clip(
            RANK_SPREADS * ranks.std(ddof=1), LEAST_RANK_TOLERANCE, USUAL[RANK]
        )
    return tolerances


def _gaps(own: Array, scans: Array, tolerances: Array) -> Array:
    """From each scan, in tolerances. 0 for a trait that either doesn't show."""
    gaps = (own - scans) / tolerances
    gaps[~np.isnan(gaps[:, FAST]), RANK] = 0  # it also follows length, so it is a last resort
    return np.nan_to_num(gaps)


def _alike(own: Array, scans: Array, tolerances: Array = USUAL) -> Array:
    return np.asarray((np.abs(_gaps(own, scans, tolerances)) <= 1).all(axis=1))


def _commonest(scans: Array) -> Array:
    return max(scans, key=lambda own: _alike(own, scans).sum())


def _causes(gaps: Array) -> str:
    names = list(TOLERANCES)
    counts = Counter(
        CAUSES[names[trait]][int(gaps[scan, trait] > 0)]
        for scan, trait in np.argwhere(np.abs(gaps) > 1)
    )
    return "; ".join(sorted(c for c, count in counts.items() if 2 * count > max(counts.values())))


def _from_means(bundle: Bundle, atlas: str) -> dict[str, list[float | None]]:
    """What the mean edges of a bundle show, where it is too old to have traits."""
    means = {
        (chain.view.kind, chain.view.band_pass): chain.states[0]["mean"]
        for chain in bundle.models[0].chains
        if chain.view.atlas == atlas and chain.view.kind in SHOW_GLOBAL
        if not chain.view.remove_global and chain.states and "mean" in chain.states[0]
    }
    found: dict[str, list[float | None]] = {name: [None] for name in TOLERANCES}
    for (kind, band_pass), mean in means.items():
        # A mean has less noise than a scan, so the two compare only at the ends of the span.
        share = global_share(mean)
        found["global"] = [None if CLEARLY_REGRESSED < share < GLOBAL_SPAN[1] else share]
        if band_pass and (plain := means.get((kind, False))) is not None:
            change = np.linalg.norm(mean - plain) / np.linalg.norm(plain)
            if not ALREADY_FILTERED < change < UNFILTERED:
                found["fast"] = [FAST_SPAN[int(change >= UNFILTERED)]]
    return found
