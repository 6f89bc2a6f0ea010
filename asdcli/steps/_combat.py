"""ComBat's estimates. They depend on a site's scans only through a few sums, taken in one pass."""

from typing import NamedTuple

import numpy as np

from asdcli.arrays import Array


class Moments(NamedTuple):
    """One site's. Sums of products are about its own means."""

    subjects: int
    mean: Array
    covariate_mean: Array
    squares: Array
    crossed: Array  # covariates by edges
    covariate_products: Array

    @classmethod
    def of(cls, edges: Array, covariates: Array) -> Moments:
        edges, covariates = edges.astype(np.float64), covariates.astype(np.float64)
        mean, covariate_mean = edges.mean(axis=0), covariates.mean(axis=0)
        edges -= mean
        covariates -= covariate_mean
        squares = np.einsum("ij,ij->j", edges, edges)
        products = covariates.T @ edges, covariates.T @ covariates
        return cls(len(edges), mean, covariate_mean, squares, *products)


class Estimates(NamedTuple):
    mean: Array
    slopes: Array  # covariates by edges
    shift: Array  # sites by edges, to subtract
    scale: Array  # and then to multiply by


def estimate(sites: list[Moments], columns: Array | slice) -> Estimates:
    """What neuroHarmonize's `harmonizationLearn` finds for these columns."""
    counts, means, covariate_means, squares, crossed, products = map(
        np.array, zip(*sites, strict=True)
    )
    counts, means, squares, crossed = (
        counts[:, None],
        means[:, columns],
        squares[:, columns],
        crossed[..., columns],
    )
    slopes = np.linalg.solve(products.sum(axis=0), crossed.sum(axis=0))
    intercepts = means - np.dot(covariate_means, slopes)
    fitted = np.array([np.dot(own, slopes) for own in products])  # `@` would pass BLAS by
    unexplained = (squares - np.einsum("ce,sce->se", slopes, 2 * crossed - fitted)).clip(0)
    mean = (counts * intercepts).sum(axis=0) / counts.sum()
    spread = np.sqrt(unexplained.sum(axis=0) / counts.sum())
    with np.errstate(divide="ignore", invalid="ignore"):
        location, variance = _shrunk((intercepts - mean) / spread, unexplained / spread**2, counts)
    # A site whose scans are all alike has no variance to estimate, and is left as it is.
    sound = np.isfinite(location) & (variance > 0)
    shift, scale = np.where(sound, location * spread, 0), np.where(sound, variance, 1) ** -0.5
    return Estimates(mean, slopes, shift, scale)


def _shrunk(means: Array, squares: Array, counts: Array) -> tuple[Array, Array]:
    """neuroCombat's empirical Bayes, on one stand-in for each site's standardized scans.

    A scan at the site's mean has the site's posterior, if the priors are weaker in proportion and
    take in the spread about that mean. So the library's work doesn't grow with the subjects.
    """
    from neuroCombat.neuroCombat import aprior, bprior, find_parametric_adjustments

    variances, sizes = squares / (counts - 1), counts[:, 0]
    priors = {
        "gamma_hat": means,
        "delta_hat": variances,
        "gamma_bar": means.mean(axis=1),
        "t2": means.var(axis=1, ddof=1) * sizes,
        "a_prior": 1 + (np.array([*map(aprior, variances)]) - 1) / sizes,
        "b_prior": (np.array([*map(bprior, variances)])[:, None] + squares / 2) / counts,
    }
    layout = {
        "batch_info": [slice(site, site + 1) for site in range(len(sizes))],
        "ref_level": None,
    }
    return find_parametric_adjustments(means.T, priors, layout, mean_only=False)
