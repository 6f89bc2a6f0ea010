"""Ridge regression on the diagnosis, with weights that change smoothly with age."""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from asdcli.arrays import Array, State
from asdcli.classifiers.base import HeldOut, Inputs, KernelClassifier, Runtime
from asdcli.classifiers.kernel import lacking
from asdcli.classifiers.kernel.matrix import Kernel, basis_of
from asdcli.classifiers.kernel.solving import penalized_solve
from asdcli.classifiers.kernel.view_weights import learnt_shares
from asdcli.params import Positive


class _Solution(NamedTuple):
    kernel: Kernel
    shares: Array  # of the blocks
    by_view: Array  # subjects by blocks: dual weights
    phenotype_weights: Array
    intercept: float


class Ridge(KernelClassifier):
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
    view_weights: Literal["equal", "learnt"] = "equal"
    """Whether the views count as the steps leave them, or each atlas's and table's weight is learnt
    from the training set."""
    trust: Annotated[float, Field(ge=0, le=1)] = 0.0
    """How far to rely on the model of `start_from`: 0 ignores it, 0.5 adds a regression on what it
    leaves unexplained, and 1 uses it alone."""

    @property
    def reads_age(self) -> bool:
        return self.age_functions > 1

    @property
    def is_linear_in_labels(self) -> bool:
        return self.view_weights == "equal" and not self.trust

    def fit(self, inputs: Inputs, cases: Array, runtime: Runtime) -> State:
        found = self._solve(inputs, cases)
        weights, offsets = [], []
        for block, dual in enumerate(found.by_view.T):
            by_age = found.kernel.basis.T * dual.astype(np.float32)
            sums = inputs.sums(block, np.vstack([by_age, found.kernel.averaging[:, block]]))
            weights.append((sums[:-1] - np.outer(by_age.sum(axis=1), sums[-1])).T)
            offsets.append(sums[-1] @ weights[-1])
        constants = found.kernel.constants(found.by_view)
        return {
            "edge_weights": np.ascontiguousarray(np.vstack(weights)),
            "offsets": np.sum(offsets, axis=0),
            "typical_basis": found.kernel.typical_basis,
            "phenotype_weights": found.phenotype_weights,
            "intercept": np.array(found.intercept - constants.sum()),
            "view_offsets": np.array(offsets),
            "view_constants": constants,
            "view_shares": found.shares,
        }

    def slopes(self, state: State, inputs: Inputs) -> Array:
        basis = basis_of(inputs.age, state["typical_basis"])
        return basis if inputs.has is None else basis * lacking.factors(state, inputs.has)[:, None]

    def offsets(self, state: State, inputs: Inputs) -> Array:
        basis = basis_of(inputs.age, state["typical_basis"])
        own = super().offsets(state, inputs) + self._from_start(inputs)
        if inputs.has is None:
            return np.asarray(own - basis @ state["offsets"])
        centres = inputs.has * (basis @ state["view_offsets"].T + state["view_constants"])
        evened = lacking.evened(state, inputs.has, -centres.sum(axis=1))
        return np.asarray(own + state["view_constants"].sum() + evened)

    def held_out(self, train: Inputs, cases: Array, others: Inputs) -> HeldOut:
        found = self._solve(train, cases)
        parts = found.kernel.parts(others, found.by_view)
        rest = others.phenotypes @ found.phenotype_weights + found.intercept
        rest = rest + self._from_start(others)
        scores = rest + lacking.unit_length(found.shares, others.present) * parts.sum(axis=1)
        return HeldOut(scores, parts, rest, others.present, found.shares)

    def smoother(self, train: Inputs, others: Inputs) -> Array:
        kernel = Kernel(train, self.age_functions)
        shares = self._shares(kernel, np.empty(0))
        across = self._against(kernel, others, shares)
        solved = self._inverse_times(kernel, shares, across.T)
        solved, of_ones = solved[:, :-1].T, solved[:, -1]
        return np.asarray(solved + np.outer(1 - solved.sum(axis=1), of_ones / of_ones.sum()))

    def _solve(self, inputs: Inputs, cases: Array) -> _Solution:
        kernel = Kernel(inputs, self.age_functions)
        unexplained = np.where(cases, 1.0, -1.0) - self._from_start(inputs)
        shares = self._shares(kernel, unexplained)
        solved = self._inverse_times(kernel, shares, unexplained)
        intercept = solved[:, 0].sum() / solved[:, 1].sum()  # unpenalized
        own = min(2 - 2 * self.trust, 1)
        dual = own * (solved[:, 0] - intercept * solved[:, 1])
        intercept = own * intercept + (1 - own) * unexplained.mean()
        typical = inputs.phenotypes.mean(axis=0)
        phenotype_weights = self.phenotype_weight * dual @ (inputs.phenotypes - typical)
        by_view = kernel.centred(dual * lacking.unit_length(shares, inputs.present), shares)
        intercept -= typical @ phenotype_weights
        return _Solution(kernel, shares, by_view, phenotype_weights, intercept)

    def _shares(self, kernel: Kernel, targets: Array) -> Array:
        if self.view_weights == "learnt":
            return learnt_shares(kernel, targets, self.alpha)
        return kernel.sizes / (kernel.sizes.sum() or 1)

    def _against(self, kernel: Kernel, others: Inputs, shares: Array) -> Array:
        """The whole kernel, as those subjects by the training subjects."""
        train, values = kernel.train, kernel.against(others, shares)
        if others.has is not None or train.has is not None:
            values *= np.outer(*(lacking.unit_length(shares, s.present) for s in (others, train)))
        if train.phenotypes.size:
            typical = train.phenotypes.mean(axis=0)
            weighted = self.phenotype_weight * (others.phenotypes - typical)
            values += weighted @ (train.phenotypes - typical).T
        return values

    def _inverse_times(self, kernel: Kernel, shares: Array, columns: Array) -> Array:
        """(K + alpha I)⁻¹ times the columns, and then times a column of ones."""
        memo, key = kernel.train.memo, (self.age_functions, self.phenotype_weight, *shares)
        if key not in memo:
            memo.clear()
            memo[key] = self._against(kernel, kernel.train, shares)
        ones = np.ones(len(columns), columns.dtype)
        return penalized_solve(memo[key], self.alpha, np.column_stack([columns, ones]))

    def _from_start(self, inputs: Inputs) -> Array:
        """The diagnosis, coded ±1, that the starting model expects, as far as it is trusted."""
        if inputs.start is None:
            return np.zeros(len(inputs.age))
        return min(2 * self.trust, 1) * np.tanh(inputs.start / 2)

    def describe(self) -> str:
        by_age = f", whose weights varied with age through {self.age_functions} basis functions"
        learnt = (
            " Each atlas's and table's share of the kernel was learnt in the training set, by "
            "marginal likelihood under a prior in proportion to the root of its size."
        )
        return (
            f"The classifier was ridge regression{by_age * self.reads_age}."
            f"{learnt * (self.view_weights == 'learnt')}"
        )
