"""Working in the subjects' space, which is far smaller than the features'."""

import numpy as np

from asdcli._util import gpu
from asdcli.arrays import Array

BLOCK = 4096  # columns widened to float64 at a time
FEW_ROWS = 8  # likewise, few enough to stay in the processor's cache


def inner_products(rows: Array, others: Array) -> Array:
    """In their precision, on this task's device."""
    left = gpu.placed(rows)
    right = left if others is rows else gpu.placed(others)
    return gpu.fetched(left @ right.T)


def gram(rows: Array) -> Array:
    """Inner products of rows, in their precision. NumPy computes just half of this product."""
    return inner_products(rows, rows)


def centre(rows: Array, has: Array, counted: Array) -> Array:
    """In place, about the mean of the `counted` rows. Those that `has` leaves out become zeros."""
    rows[~has] = 0
    rows -= (counted / np.float32(max(counted.sum(), 1))).astype(rows.dtype) @ rows
    rows[~has] = 0
    return rows


def exact_gram(rows: Array) -> Array:
    kernel = gram(rows[:, :BLOCK].astype(np.float64))
    for start in range(BLOCK, rows.shape[1], BLOCK):
        kernel += gram(rows[:, start : start + BLOCK].astype(np.float64))
    return kernel


def exact_sum(rows: Array, weights: Array) -> Array:
    """`weights @ rows` in float64, with no wide copy of the rows."""
    total, used = np.zeros(rows.shape[1]), np.flatnonzero(weights)
    for some in np.split(used, range(FEW_ROWS, len(used), FEW_ROWS)):
        total += weights[some] @ rows[some].astype(np.float64)
    return total


def centred(kernel: Array) -> Array:
    """The Gram matrix that the rows would have with their mean removed."""
    means = kernel.mean(axis=0)
    output = kernel - means
    output -= (means - means.mean())[:, None]
    return output


def fit_svm(kernel: Array, cases: Array, cost: float) -> tuple[Array, float]:
    """Each subject's signed dual weight, and the intercept."""
    import sklearn
    from sklearn.svm import SVC

    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        machine = SVC(C=cost, kernel="precomputed").fit(kernel, cases)
    dual = np.zeros(len(kernel))
    dual[machine.support_] = machine.dual_coef_[0]
    return dual, float(machine.intercept_[0])
