"""Ridge regression on the diagnosis, with weights that change smoothly with age."""

from typing import Annotated

import numpy as np
from pydantic import Field

from asdcli.arrays import Array, State
from asdcli.classifiers.base import Affine, Inputs, Runtime
from asdcli.params import Positive

AGE_SPAN = (7, 40)  # years: the centres of the first and last Gaussian
AGE_WIDTH = 0.6  # of the spacing between them


class Ridge(Affine):
    """score = Σₖ bₖ(age) wₖ·edges + v·phenotypes + c, solved in the subjects' space.

    The kernel is the edges' inner product times the age functions', so it unfolds into weights.

    With a starting model, `trust` goes from the regression alone (0), through the starting model
    plus a regression on what it leaves unexplained (0.5), to the starting model alone (1). The
    score is linear in it between those three.
    """

    alpha: Annotated[float, Field(ge=1e-4)] = 1.0
    """The penalty, relative to the mean diagonal of the edges' kernel. Larger values regularize
    more, and a value under the limit would be lost in rounding error."""
    age_functions: Annotated[int, Field(ge=1, le=20)] = 1
    """The number of basis functions of age through which the weights vary. With 1, they are the
    same at every age."""
    phenotype_weight: Positive = 0.1
    """The weight of the phenotypes' kernel, relative to the edges'."""
    trust: Annotated[float, Field(ge=0, le=1)] = 0.0
    """How far to rely on the model of `start_from`: 0 ignores it, 0.5 adds a regression on what it
    leaves unexplained, and 1 uses it alone."""

    @property
    def reads_age(self) -> bool:
        return self.age_functions > 1

    def fit(self, inputs: Inputs, cases: Array, runtime: Runtime) -> State:
        from scipy.linalg import solve

        known = inputs.age[~np.isnan(inputs.age)]
        has_age = len(known) > 0 and self.age_functions > 1
        typical = _age_basis(known, self.age_functions).mean(axis=0) if has_age else np.ones(1)
        basis = _basis_or_typical(inputs.age, typical)
        phenotypes = inputs.phenotypes - inputs.phenotypes.mean(axis=0)
        size = inputs.edge_gram.diagonal().mean() or 1.0

        kernel: Array = basis @ basis.T
        kernel *= inputs.edge_gram
        kernel /= size
        kernel += self.phenotype_weight * phenotypes @ phenotypes.T
        kernel[np.diag_indices_from(kernel)] += self.alpha
        unexplained = np.where(cases, 1.0, -1.0) - self._from_start(inputs)
        targets = np.column_stack([unexplained, np.ones(len(kernel))])
        solved = solve(kernel, targets, assume_a="pos", overwrite_a=True, check_finite=False)
        intercept = solved[:, 0].sum() / solved[:, 1].sum()  # unpenalized
        own = min(2 - 2 * self.trust, 1)
        dual = own * (solved[:, 0] - intercept * solved[:, 1])
        intercept = own * intercept + (1 - own) * unexplained.mean()

        by_age = (basis * (dual / size)[:, None]).astype(np.float32)
        mean = inputs.edges.mean(axis=0)
        edge_weights = (by_age.T @ inputs.edges - np.outer(by_age.sum(axis=0), mean)).T
        phenotype_weights = self.phenotype_weight * dual @ phenotypes
        return {
            "edge_weights": np.ascontiguousarray(edge_weights),
            "offsets": mean @ edge_weights,
            "typical_basis": typical,
            "phenotype_weights": phenotype_weights,
            "intercept": np.array(intercept - inputs.phenotypes.mean(axis=0) @ phenotype_weights),
        }

    def slopes(self, state: State, inputs: Inputs) -> Array:
        return _basis_or_typical(inputs.age, state["typical_basis"])

    def offsets(self, state: State, inputs: Inputs) -> Array:
        by_age: Array = self.slopes(state, inputs) @ state["offsets"]
        return super().offsets(state, inputs) - by_age + self._from_start(inputs)

    def _from_start(self, inputs: Inputs) -> Array:
        """The diagnosis, coded ±1, that the starting model expects, as far as it is trusted."""
        if inputs.start is None:
            return np.zeros(len(inputs.edges))
        return min(2 * self.trust, 1) * np.tanh(inputs.start / 2)

    def describe(self) -> str:
        by_age = f", with weights that vary with age through {self.age_functions} fixed functions"
        return f"The classifier was ridge regression{by_age if self.age_functions > 1 else ''}."


def _age_basis(age: Array, count: int) -> Array:
    """A constant and Gaussians in log age, fixed and not fitted. Each part has half the kernel."""
    centres = np.linspace(np.log(AGE_SPAN[0]), np.log(AGE_SPAN[1]), count - 1)
    width = AGE_WIDTH * np.log(AGE_SPAN[1] / AGE_SPAN[0]) / max(count - 2, 1)
    bumps = np.exp(-0.5 * np.square((np.log(age.clip(*AGE_SPAN))[:, None] - centres) / width))
    bumps /= np.linalg.norm(bumps, axis=1, keepdims=True)
    return np.column_stack([np.ones(len(age)), bumps]) / np.sqrt(2)


def _basis_or_typical(age: Array, typical: Array) -> Array:
    basis = np.tile(typical, (len(age), 1))
    if len(typical) > 1:
        basis[~np.isnan(age)] = _age_basis(age[~np.isnan(age)], len(typical))
    return basis
