"""Each atlas's and table's share of a kernel, learnt from the marginal likelihood.

With a thousand people that likelihood is still noisy, and the weights that maximize it predict
worse than a fixed rule. So they start from the rule, and a prior with heavy tails lets them go far
from it only on strong evidence.
"""

import numpy as np

from asdcli.arrays import Array
from asdcli.classifiers.base import Inputs
from asdcli.classifiers.kernel.lacking import unit_length
from asdcli.classifiers.kernel.matrix import Kernel

PRIOR_SCALE, PRIOR_FREEDOM = 0.25, 4  # Student's t, on the logarithm of a weight over the rule's
FURTHEST = 6.0  # in that logarithm
MOST_SUBJECTS = 2000  # the work grows with their cube


def learnt_shares(kernel: Kernel, targets: Array, alpha: float) -> Array:
    """For each block. The views of one atlas divide its share equally."""
    from scipy.optimize import minimize

    train = kernel.train
    sources = np.array([block.source for block in train.blocks] or [""])
    members = (sources == np.unique(sources[kernel.sizes > 0])[:, None]) & (kernel.sizes > 0)
    to_blocks = members / np.maximum(members.sum(axis=1, keepdims=True), 1)
    if len(members) < 2:
        return to_blocks.sum(axis=0)
    # The rule: an atlas counts by its number of regions, which is the root of its edges'.
    start = np.log(to_blocks @ [block.width for block in train.blocks]) / 2
    rows = _unrelated(train)
    some = Kernel(train.subset(rows, rows), kernel.age_functions)
    kernels = np.array([some.against(some.train, own) for own in to_blocks], float)
    given = (start, kernels, some.train.present @ to_blocks.T, targets[rows], alpha)
    bounds = [(-FURTHEST, FURTHEST)] * len(start)
    found = minimize(_cost, 0 * start, given, "L-BFGS-B", True, bounds=bounds, tol=1e-6)
    return _shares(start + found.x) @ to_blocks


def _unrelated(train: Inputs) -> Array:
    """A person's second session would favour whichever view best tells who they are."""
    groups = np.arange(len(train.age)) if train.groups is None else train.groups
    rows = np.sort(np.unique(groups, return_index=True)[1])
    return rows[:: -(-len(rows) // MOST_SUBJECTS)]


def _shares(logarithms: Array) -> Array:
    return np.asarray(np.exp(logarithms) / np.exp(logarithms).sum())


def _cost(
    moves: Array, start: Array, kernels: Array, has: Array, targets: Array, alpha: float
) -> tuple[float, Array]:
    """Minus the log posterior, with the overall variance at its best, and its gradient."""
    from scipy.linalg import cholesky
    from scipy.linalg.lapack import dpotri

    shares, count = _shares(start + moves), len(targets)
    stretch = unit_length(shares, has)
    stretches = np.outer(stretch, stretch)
    summed = np.tensordot(shares, kernels, 1) * stretches
    root = cholesky(summed + alpha * np.eye(count) + 1, check_finite=False)  # 1 is the intercept's
    upper = dpotri(root)[0]
    inverse = upper + np.triu(upper, 1).T
    dual = inverse @ targets
    misfit = targets @ dual
    on_kernel = (inverse - count / misfit * np.outer(dual, dual)) / 2
    on_shares = np.tensordot(kernels, on_kernel * stretches, 2)
    on_shares -= (np.einsum("ij,ij->i", on_kernel, summed) * stretch**2) @ has
    width = PRIOR_FREEDOM * PRIOR_SCALE**2
    prior = (PRIOR_FREEDOM + 1) / 2 * np.log1p(moves**2 / width).sum()
    cost = count / 2 * np.log(misfit) + np.log(root.diagonal()).sum() + prior
    on_moves = shares * (on_shares - shares @ on_shares)
    return cost, on_moves + (PRIOR_FREEDOM + 1) * moves / (width + moves**2)
