"""Ridge regression's kernel: each view's inner products, times those of the age functions.

A view's kernel is centred on the training subjects who have the view, and is zero for the others.
Both groups then have the same mean, so a linear model finds nothing in who lacks it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asdcli.arrays import Array
from asdcli.classifiers.base import Inputs

AGE_SPAN = (7, 40)  # years: the centres of the first and last Gaussian
AGE_WIDTH = 0.6  # of the spacing between them


@dataclass(frozen=True, eq=False)
class Kernel:
    train: Inputs
    age_functions: int

    @cached_property
    def typical_basis(self) -> Array:
        known = self.train.age[~np.isnan(self.train.age)]
        has_age = len(known) > 0 and self.age_functions > 1
        return _age_basis(known, self.age_functions).mean(axis=0) if has_age else np.ones(1)

    @cached_property
    def basis(self) -> Array:
        return self._basis_of(self.train)

    @cached_property
    def sizes(self) -> Array:
        """Each view's mean squared length."""
        traces = np.array([gram.diagonal().sum(dtype=float) for gram in self.train.grams])
        return traces / np.maximum(self.train.present.sum(axis=0), 1)

    @cached_property
    def averaging(self) -> Array:
        """Subjects by views: the weights of a mean over those who have the view."""
        has = self.train.present
        return (has / np.maximum(has.sum(axis=0), 1)).astype(np.float32)

    @cached_property
    def to_centres(self) -> Array:
        """Subjects by views: a training subject's kernel with the view's centre, about its mean."""
        own = self._times(self.train, self.basis, self.averaging)
        return own - self.train.present * (self.averaging * own).sum(axis=0)

    def factors(self, shares: Array) -> Array:
        """What to multiply each view's inner products by, for it to have this share."""
        return np.divide(shares, self.sizes, out=np.zeros(len(shares)), where=self.sizes > 0)

    def against(self, others: Inputs, shares: Array) -> Array:
        """Those subjects by the training subjects."""
        basis = self._basis_of(others)
        factors = self.factors(shares).astype(np.float32)
        kernel = np.zeros((len(basis), len(self.basis)), np.float32)
        for gram, factor in zip(others.grams, factors, strict=True):
            kernel += factor * gram if factor else 0
        kernel *= basis @ self.basis.T
        left = np.hstack([self._times(others, basis, self.averaging), others.present])
        right = np.hstack([self.train.present, self.to_centres]) * np.tile(factors, 2)
        kernel -= left @ right.T
        return kernel

    def centred(self, dual: Array, shares: Array) -> Array:
        """Subjects by views: dual weights that apply to a view's inner products as they are."""
        own = self.train.present * dual[:, None]
        return (own - self.averaging * own.sum(axis=0)) * self.factors(shares)

    def parts(self, others: Inputs, by_view: Array) -> Array:
        """Subjects by views, from `centred` weights. They add up to `against(...) @ dual`."""
        basis = self._basis_of(others)
        return self._times(others, basis, by_view) - others.present * self.constants(by_view)

    def constants(self, by_view: Array) -> Array:
        return np.asarray((self.to_centres * by_view).sum(axis=0))

    def _basis_of(self, subjects: Inputs) -> Array:
        return basis_of(subjects.age, self.typical_basis).astype(np.float32)

    def _times(self, others: Inputs, basis: Array, by_view: Array) -> Array:
        """Each view's kernel, before centring, times its column of `by_view`."""
        columns = (
            np.einsum("ik,ik->i", basis, gram @ (self.basis * own[:, None]))
            for gram, own in zip(others.grams, by_view.astype(np.float32).T, strict=True)
        )
        return np.column_stack(list(columns))


def _age_basis(age: Array, count: int) -> Array:
    """A constant and Gaussians in log age, fixed and not fitted. Each part has half the kernel."""
    centres = np.linspace(np.log(AGE_SPAN[0]), np.log(AGE_SPAN[1]), count - 1)
    width = AGE_WIDTH * np.log(AGE_SPAN[1] / AGE_SPAN[0]) / max(count - 2, 1)
    bumps = np.exp(-0.5 * np.square((np.log(age.clip(*AGE_SPAN))[:, None] - centres) / width))
    bumps /= np.linalg.norm(bumps, axis=1, keepdims=True)
    return np.column_stack([np.ones(len(age)), bumps]) / np.sqrt(2)


def basis_of(age: Array, typical: Array) -> Array:
    """Subjects by age functions. `typical` stands in for an unknown age."""
    basis = np.tile(typical, (len(age), 1))
    if len(typical) > 1:
        basis[~np.isnan(age)] = _age_basis(age[~np.isnan(age)], len(typical))
    return basis
