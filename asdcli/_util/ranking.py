"""The AUC, of one row of scores or of many at once."""

import numpy as np

from asdcli.arrays import Array

NUDGE = 1e-300  # makes 0.0 and -0.0 one ordinary number, and moves no other score


def auc(cases: Array, scores: Array) -> float:
    """The chance that a case outscores a control; NaN without both."""
    cases = np.asarray(cases, bool)
    if cases.all() or not cases.any():
        return np.nan
    return float(auc_of_rows(np.asarray(scores)[None], cases)[0])


def auc_of_rows(scores: Array, cases: Array) -> Array:
    """`cases` is one row for all, or a row for each. A tie counts a half.

    Scores that differ in only the last of their 53 bits are tied. That bit carries the diagnosis
    through a plain sort, which is far quicker than ranking.
    """
    keys = np.add(scores, NUDGE, dtype=np.float64, order="C").view(np.int64)
    keys &= -2
    keys |= cases.astype(np.int64)
    keys.view(np.float64).sort(axis=1)
    flat = keys.ravel()  # quicker than by rows, and a false tie across two of them is harmless
    tied = np.unique(np.flatnonzero((flat[1:] ^ flat[:-1]) == 1) // keys.shape[1])
    # A tie has its cases at one end. Put them at the other as well, and take the mean.
    turned = keys[tied] ^ 1
    turned.view(np.float64).sort(axis=1)
    rank_sums = _rank_sums(keys)
    rank_sums[tied] = (rank_sums[tied] + _rank_sums(~turned)) / 2
    count = np.count_nonzero(cases, axis=-1)
    pairs = count * (cases.shape[-1] - count)
    return np.asarray((rank_sums - count * (count - 1) / 2) / np.where(pairs, pairs, np.nan))


def _rank_sums(keys: Array) -> Array:
    """Of the odd keys in each sorted row. The keys are overwritten."""
    keys &= 1
    return np.einsum("ij,j->i", keys, np.arange(keys.shape[1])).astype(np.float64)
