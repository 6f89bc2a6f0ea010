"""Tangent-space connectivity: log(M^-1/2 C M^-1/2), with M the training set's geometric mean."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from asdcli.arrays import Array, State
from asdcli.atlases.edges import to_edges, to_matrices
from asdcli.steps.base import Step, Training

SMALLEST_EIGENVALUE = 1e-6


class Tangent(Step):
    """The first step for the `tangent` kind of connectivity, which comes as shrunk correlations."""

    takes_missing = is_kind = True
    reference = "Varoquaux et al. (2010), MICCAI, LNCS 6361:200"

    def fit(self, edges: Array, training: Training) -> State:
        """One step from the first guess comes within about 2e-3 of the iteration's limit."""
        guess = _first_guess(edges)
        whitening, root = _whitening(guess), _spectral(guess, np.sqrt)
        gradient, curvature = np.zeros_like(guess), 0.0
        for row in edges:
            logarithm, values = _tangent(row, whitening)
            gradient += logarithm
            curvature += _curvature(values)
        return {"whitening": _whitening(root @ _spectral(gradient / curvature, np.exp) @ root)}

    def apply(self, state: State, edges: Array, table: pd.DataFrame) -> Array:
        output = np.array([to_edges(_tangent(row, state["whitening"])[0]) for row in edges])
        output[np.isnan(edges)] = np.nan
        return output

    def describe(self) -> str:
        return "Matrices were projected to the tangent space at the training set's geometric mean."


def _matrix(edges: Array) -> Array:
    # An empty region stands in as independent of the others, which keeps the matrix definite.
    return to_matrices(np.where(np.isnan(edges), 0, edges), 1)


def _first_guess(edges: Array) -> Array:
    """The midpoint of the arithmetic and harmonic means, between which the geometric one lies."""
    from scipy.linalg.lapack import spotrf, spotri

    total, inverses = np.zeros((2, *_matrix(edges[0]).shape))
    for matrix in map(_matrix, edges):
        total += matrix
        inverses += spotri(spotrf(matrix)[0])[0]  # its upper triangle
    root = _spectral(total, np.sqrt)
    inverses += np.triu(inverses, 1).T
    return root @ _spectral(root @ inverses @ root, lambda values: values**-0.5) @ root


def _whitening(mean: Array) -> Array:
    return _spectral(mean, lambda values: values**-0.5).astype(np.float32)


def _tangent(edges: Array, whitening: Array) -> tuple[Array, Array]:
    """The whitened matrix's logarithm, and that one's eigenvalues."""
    from scipy.linalg import eigh  # NumPy's would widen float32, at twice the cost

    values, vectors = eigh(whitening @ _matrix(edges) @ whitening, driver="evd", check_finite=False)
    values = np.log(np.maximum(values, SMALLEST_EIGENVALUE))
    return (vectors * values) @ vectors.T, values


def _curvature(values: Array) -> float:
    """The mean eigenvalue of the squared distance's Hessian. Over it, a step is nearly Newton's."""
    gaps = np.abs(values[:, None] - values) / 2 + SMALLEST_EIGENVALUE
    return float((gaps / np.tanh(gaps)).mean())


def _spectral(matrix: Array, function: Callable[[Array], Array]) -> Array:
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * function(values)) @ vectors.T
