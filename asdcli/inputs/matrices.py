"""Telling a matrix from a series, and a correlation matrix from any other."""

import numpy as np

from asdcli.arrays import Array
from asdcli.errors import InputError

ROUNDING = 2e-3  # what saving a correlation with three decimals may change


def is_symmetric(values: Array) -> bool:
    if values.shape[0] != values.shape[1] or not values.size:
        return False
    scale = np.abs(values[np.isfinite(values)]).max(initial=0)
    return np.allclose(values, values.T, rtol=0, atol=ROUNDING * min(scale, 1), equal_nan=True)


def correlations(matrix: Array) -> Array:
    if np.isposinf(matrix.diagonal()).any():  # Fisher's z, as DPARSF saves it
        matrix = np.tanh(matrix)
    diagonal = np.nan_to_num(matrix.diagonal())
    between = np.where(np.eye(len(matrix), dtype=bool), 0, matrix)
    present = np.nan_to_num(between).any(axis=0)
    is_unit = (np.abs(diagonal - 1) < ROUNDING) | (diagonal == 0)
    if not is_unit.all() or (np.abs(between) > 1 + ROUNDING).any():
        raise InputError(
            "it is symmetric, but no correlation matrix: expected Pearson's r from -1 to 1, with 1 "
            "or 0 on the diagonal, and not a covariance or Fisher's z"
        )
    if np.isnan(between[present][:, present]).any():
        raise InputError("some of its correlations are missing; only whole regions may be")
    between = np.nan_to_num(between).clip(-1, 1)
    return (between + between.T) / 2 + np.diag(present)
