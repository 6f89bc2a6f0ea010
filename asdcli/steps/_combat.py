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
    def of(cls, edges: Array, covariates: Array) -> "Moments":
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


def estimate(sites: list[Moments], columns: Array) -> Estimates:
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
    intercepts = means - covariate_means @ slopes
    unexplained = (squares - (slopes * (2 * crossed - products @ slopes)).sum(axis=1)).clip(0)
    mean = (counts * intercepts).sum(axis=0) / counts.sum()
    spread = np.sqrt(unexplained.sum(axis=0) / counts.sum())
    with np.errstate(divide="ignore", invalid="ignore"):
        location, variance = _shrunk((intercepts - mean) / spread, unexplained / spread**2, counts)
    # A site whose scans are all alike has no variance to estimate, and is left as it is.
    sound = np.isfinite(location) & (variance > 0)
    shift, scale = np.where(sound, location * spread, 0), np.where(sound, variance, 1) ** -0.5
    return Estimates(mean, slopes, shift, scale)


def _shrunk(means: Array, squares: Array, counts: Array) -> tuple[Array, Array]:
    """neuroHarmonize's empirical Bayes, on two stand-ins for each site's standardized scans.

    Two scans with the site's mean and variance have its posterior, under priors that are weaker in
    proportion. So the library's work doesn't grow with the number of subjects.
    """
    from neuroHarmonize.harmonizationLearn import (
        find_parametric_adjustments,
        fitLSModelAndFindPriors,
    )

    def stand_ins(variances: Array) -> Array:
        return np.concatenate([means - np.sqrt(variances), means + np.sqrt(variances)]).T

    sites, share = len(counts), 2 / counts[:, 0]
    pairs = [slice(site, None, sites) for site in range(sites)]
    layout = {"n_batch": sites, "batch_info": pairs, "ref_level": None}
    design = np.tile(np.eye(sites), (2, 1))
    # The priors come from unbiased variances, and that of a pair is twice its mean square.
    priors = fitLSModelAndFindPriors(stand_ins(squares / (counts - 1) / 2), design, layout)
    priors["t2"] = priors["t2"] / share
    priors["a_prior"] = 1 + share * (np.array(priors["a_prior"]) - 1)
    priors["b_prior"] = share * np.array(priors["b_prior"])
    return find_parametric_adjustments(stand_ins(squares / counts), priors, layout, mean_only=False)
