"""(K + alpha I)⁻¹ times some columns, in the quickest way that keeps about five digits."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.blas import ssymv

from asdcli.arrays import Array

# With a penalty of this share of the kernel's diagonal, single precision loses next to nothing.
WELL_CONDITIONED = 0.05
# A factorization costs about as much as a product with the kernel for every so many subjects.
SUBJECTS_PER_PRODUCT = 20
FEWEST_PRODUCTS = 60  # that a column is likely to need
RESIDUAL = 1e-6


def penalized_solve(kernel: Array, alpha: float, columns: Array) -> Array:
    """`kernel` is symmetric and in single precision, and is left as it was."""
    is_sound = alpha >= WELL_CONDITIONED * kernel.diagonal().mean()
    products = len(kernel) // (SUBJECTS_PER_PRODUCT * columns.shape[1])
    is_worth_trying = is_sound and products >= FEWEST_PRODUCTS
    found = _by_iteration(kernel, alpha, columns, products) if is_worth_trying else None
    if found is None:
        found = _by_factors(kernel, alpha, columns, np.float32 if is_sound else np.float64)
    return found


def _by_iteration(kernel: Array, alpha: float, columns: Array, products: int) -> Array | None:
    """Conjugate gradients, or None where a column needs more than that many products."""
    from scipy.sparse.linalg import LinearOperator, cg

    system = LinearOperator(kernel.shape, lambda x: ssymv(1, kernel.T, x) + alpha * x, dtype=float)
    solved = []
    for column in columns.T:
        solution, unfinished = cg(system, column.astype(float), rtol=RESIDUAL, maxiter=products)
        if unfinished:
            return None
        solved.append(solution)
    return np.column_stack(solved)


def _by_factors(kernel: Array, alpha: float, columns: Array, precision: type) -> Array:
    system: Array = kernel.astype(precision).T  # in Fortran's order, so LAPACK makes no copy
    system[np.diag_indices_from(system)] += alpha
    root = cho_factor(system, overwrite_a=True, check_finite=False)
    sides: Array = columns.astype(precision, order="F")
    return np.asarray(cho_solve(root, sides, overwrite_b=True, check_finite=False), float)
