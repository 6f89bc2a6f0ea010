"""A fitted recipe. Test folds, importance and `predict` all score through this one path."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd

from asdcli._util.logistic import UNCALIBRATED, sigmoid
from asdcli.arrays import Array, State
from asdcli.classifiers.base import Block, Inputs
from asdcli.connectivity.views import View, has_view
from asdcli.model.chain import Chain
from asdcli.model.phenotypes import encode, encoded
from asdcli.model.recipes import Recipe
from asdcli.model.score import Score


class ViewSource(Protocol):
    """Subjects by edges for each view, with NaN for empty regions. A dict will do."""

    def __getitem__(self, view: View, /) -> Array: ...


@dataclass(frozen=True, eq=False)
class Model:
    """A recipe fitted to one training set."""

    recipe: Recipe  # at one point of its grid
    chains: tuple[Chain, ...]  # as `recipe.chains` lists them
    encoding: State  # of the phenotypes
    state: State = field(default_factory=dict)  # the classifier's; empty until it is fitted
    calibration: tuple[float, float] = UNCALIBRATED  # at the training set's prevalence
    choice: dict[str, Any] = field(default_factory=dict)  # the point that the inner folds chose
    inner_auc: float | None = None  # its score there, which the choosing makes optimistic
    scores: tuple[Score, ...] = ()  # in a bundle: how the recipe did on other subjects
    needs_age: bool = False  # in a bundle that has another model for subjects without one
    prevalence: float | None = None  # in a bundle whose other models had another training set

    @property
    def views(self) -> list[View]:
        return [chain.view for chain in self.chains]

    @property
    def atlases(self) -> list[str]:
        return list(dict.fromkeys(view.atlas for view in self.views if not view.is_table))

    @property
    def tables(self) -> list[str]:
        return [view.atlas for view in self.views if view.is_table]

    @property
    def takes_any_atlas(self) -> bool:
        return any(view.any_atlas for view in self.views)

    @property
    def needs_tr(self) -> bool:
        return any(view.band_pass for view in self.views)

    @property
    def tolerates_preprocessing(self) -> bool:
        """Whether another filter, or global signal regression, leaves its scores much the same."""
        return all(
            any(
                s.tolerates_preprocessing(state) for s, state in zip(c.steps, c.states, strict=True)
            )
            for c in self.chains
            if not c.view.is_table
        )

    @property
    def phenotypes(self) -> list[str]:
        """The columns of a subject's row that it reads, less those with nothing to go by."""
        reads_age = self.recipe.classifier.reads_age or bool(self.recipe.start_from)
        reads_age = reads_age or any(view.lacked for view in self.views)
        names = ["tr"] * self.needs_tr + ["age"] * reads_age
        names += [name for step in self.recipe.steps for name in step.phenotypes]
        return list(dict.fromkeys(names + encoded(self.encoding, self.recipe.phenotypes)))

    @property
    def start_column(self) -> str:
        return self.recipe.start_column(self.views)

    @property
    def feature_chains(self) -> tuple[Chain, ...]:
        return self.chains[:-1] if self.recipe.classifier.graph_kind else self.chains

    def inputs(self, source: ViewSource, table: pd.DataFrame) -> Inputs:
        return Batch(source, table).inputs(self)

    def assemble(
        self, outputs: Sequence[Array], table: pd.DataFrame, has: Array | None = None
    ) -> Inputs:
        """The classifier's inputs, from each chain's output. `has` is as `Batch.has` gives it."""
        chains = self.feature_chains
        views = outputs[: len(chains)] or [np.empty((len(table), 0), np.float32)]
        # With no outputs it is for the subjects' space, where only a view's width matters.
        widths = [own.shape[1] for own in outputs] or [len(chain.columns) for chain in chains]
        inputs = Inputs(
            edges=np.hstack(views) if len(views) > 1 or has is not None else views[0],
            phenotypes=encode(self.encoding, table, self.recipe.phenotypes),
            age=table["age"].to_numpy(float),
            graph=outputs[-1] if self.recipe.classifier.graph_kind else None,
            places=self.chains[0].places if self.recipe.classifier.needs_regions else None,
            start=table[self.start_column].to_numpy(float) if self.recipe.start_from else None,
            blocks=tuple(Block(c.view.atlas, w) for c, w in zip(chains, widths, strict=False)),
            has=has,
            groups=pd.factorize(table["group"])[0] if "group" in table else None,
        )
        if has is not None:
            for edges, own in zip(inputs.views, has.T, strict=True):
                edges[~own] = 0
        return inputs

    def score(self, source: ViewSource, table: pd.DataFrame) -> Array:
        return Batch(source, table).score(self)

    def log_odds(self, scores: Array) -> Array:
        """Of being a case, at the training set's prevalence."""
        slope, intercept = self.calibration
        return slope * scores + intercept

    def probability(self, scores: Array) -> Array:
        return sigmoid(self.log_odds(scores))


class Batch:
    """Subjects to score, with the work that several models have in common done once."""

    def __init__(self, source: ViewSource, table: pd.DataFrame, rows: Array | None = None) -> None:
        """`table` has a row per subject, and no diagnosis. `rows` are theirs in `source`."""
        self.source, self.table = source, table
        self.rows = np.arange(len(table)) if rows is None else rows
        self.outputs: dict[Chain, Array] = {}
        self._has: dict[View, Array] = {}
        self._latest: dict[tuple[Chain, ...], Inputs] = {}  # just one, since each is a large copy

    def inputs(self, model: Model) -> Inputs:
        """For models that were fitted together, and so encode the phenotypes alike."""
        if model.chains not in self._latest:
            self._latest.clear()
            outputs = list(map(self.output, model.chains))
            self._latest[model.chains] = model.assemble(outputs, self.table, self.has(model))
        return self._latest[model.chains]

    def output(self, chain: Chain) -> Array:
        if chain not in self.outputs:
            self.outputs[chain] = chain.apply_to_rows(
                self.source[chain.view], self.rows, self.table
            )
        return self.outputs[chain]

    def has_view(self, view: View) -> Array:
        if view not in self._has:
            self._has[view] = has_view(self.source[view], self.rows)
        return self._has[view]

    def has(self, model: Model) -> Array | None:
        """Subjects by views, or None where nobody lacks one."""
        has = list(map(self.has_view, model.views)) if model.recipe.takes_lacking else []
        return None if np.all(has) else np.column_stack(has)

    def score(self, model: Model) -> Array:
        return model.recipe.classifier.score(model.state, self.inputs(model)).astype(np.float64)
