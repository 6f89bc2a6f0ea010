"""Whether a scan was preprocessed like a model's training scans.

Global signal regression or a low-pass filter moves every score the same way, by enough to change a
third of a small model's calls. A high-pass filter alone hardly moves them, and is not looked for.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from asdcli.arrays import Array
from asdcli.bundle.contents import Bundle
from asdcli.bundle.reference import OTHER_SITES
from asdcli.bundle.traits import FAST_SPAN, GLOBAL_SPAN, global_share, traits
from asdcli.cohort.scans import Scan
from asdcli.errors import InputError

TOLERANCES = {"global": 0.2, "fast": 0.6, "band": 0.3, "rank": 0.5}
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
ALREADY_FILTERED = 0.04  # our band-pass changes such scans' mean edges by less than this share


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """Of one atlas's training scans."""

    by_site: dict[str, Array]  # scans by the traits of TOLERANCES

    @classmethod
    def of(cls, bundle: Bundle, atlas: str) -> "Preprocessing":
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
        sites = [self.by_site[site]] if site in self.by_site else list(self.by_site.values())
        shown = ~np.isnan(np.vstack(sites))
        with_rank = shown[:, 3].any() and (scan.is_matrix or not shown[:, 1].all())
        own = traits(scan, tr, with_rank)
        gaps = [_gaps(own, training) for training in sites]
        unlike = [gap for gap in gaps if (np.abs(gap) <= 1).all(axis=1).mean() < COMMON]
        if sum(map(len, unlike)) <= (1 - MOST) * len(shown):
            return
        whose, advice = "the training scans'", REMEDY
        if len(unlike) < len(gaps):
            whose = "that of some of the training sites"
            advice = f"If it is from a training site, name that with --site. Or else: {REMEDY}"
        elif len(sites) < len(self.by_site):
            whose = f"that of the training scans from {site}"
        raise InputError(
            f"its preprocessing is unlike {whose}, which would bias its score: "
            f"{_causes(np.vstack(unlike))}. {advice}"
        )


def _gaps(own: dict[str, float], training: Array) -> Array:
    """From each training scan, in tolerances. 0 for a trait that either doesn't show."""
    gaps = ([own[name] for name in TOLERANCES] - training) / list(TOLERANCES.values())
    gaps[~np.isnan(gaps[:, 1]), 3] = 0  # the rank also follows length, so it is a last resort
    return np.nan_to_num(gaps)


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
            found["fast"] = [FAST_SPAN[int(change > ALREADY_FILTERED)]]
    return found
