"""The contract of a classifier."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from asdcli._util.kernels import centre, exact_gram, gram
from asdcli._util.methods import Method
from asdcli.arrays import Array, State
from asdcli.connectivity.views import Kind


class Block(NamedTuple):
    """One view's columns among the edges."""

    source: str  # its atlas or its table
    width: int


@dataclass(frozen=True, eq=False)
class Inputs:
    """A row per subject, after the recipe's steps. All finite, except an unknown age."""

    edges: Array  # the views side by side; principal components under PCA
    phenotypes: Array
    age: Array
    graph: Array | None = None  # for graph networks: a weight for each of the atlas's edges
    places: Array | None = None  # for graph networks: regions by regions, each pair's column or -1
    start: Array | None = None  # under `start_from`: the starting model's log odds
    blocks: tuple[Block, ...] = ()  # none stands for one
    has: Array | None = None  # subjects by blocks, if any lacks a view. Its edges are then zeros
    groups: Array | None = None  # related subjects share a value
    # With these two a `KernelClassifier` can do without `edges`. See `grams` and `sums`.
    given_grams: tuple[Array, ...] | None = None
    given_sums: Callable[[int, Array], Array] | None = None

    @cached_property
    def table(self) -> Array:
        """Edges and phenotypes, for classifiers that treat them alike."""
        return np.hstack([self.edges, self.phenotypes]) if self.phenotypes.size else self.edges

    @cached_property
    def gram(self) -> Array:
        """Of `table`. Kept, so that the points of a grid share it."""
        return exact_gram(self.table)

    @cached_property
    def present(self) -> Array:
        """Subjects by blocks: who has which view."""
        everyone = np.ones((len(self.age), len(self.blocks) or 1), bool)
        return everyone if self.has is None else self.has

    @property
    def views(self) -> list[Array]:
        """`edges`, block by block."""
        return np.split(self.edges, np.cumsum([b.width for b in self.blocks[:-1]], dtype=int), 1)

    @cached_property
    def grams(self) -> tuple[Array, ...]:
        """For each block, inner products with the training subjects, about their mean."""
        if self.given_grams is not None:
            return self.given_grams
        pairs = zip(self.views, self.present.T, strict=True)
        return tuple(gram(centre(edges.copy(), has, has)) for edges, has in pairs)

    def sums(self, block: int, weights: Array) -> Array:
        """The subjects' rows in one block, summed with each row of `weights`."""
        return self.given_sums(block, weights) if self.given_sums else weights @ self.views[block]

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """For what the points of a grid share."""
        return {}

    def subset(self, rows: Array | slice, training: Array) -> Inputs:
        """Some of these subjects, in the space of some of the training subjects."""
        names = ("phenotypes", "age", "start", "has", "groups")
        own: dict[str, Any] = {n: v[rows] for n in names if (v := getattr(self, n)) is not None}
        grams = tuple(gram[rows][:, training] for gram in self.grams)
        return replace(self, edges=self.edges[rows, :0], given_grams=grams, **own)


@dataclass(frozen=True)
class Runtime:
    seed: int = 0
    bfloat16: bool = False


class Classifier(Method):
    # A slow classifier is tuned and calibrated on one inner holdout instead of every inner fold.
    inner: ClassVar[Literal["folds", "holdout"]] = "holdout"
    needs_regions: ClassVar[bool] = False  # one view of one atlas, whose edges are not mixed
    graph_settings: ClassVar[tuple[str, ...]] = ()  # those that `graph_kind` depends on
    holds_subjects: ClassVar[bool] = False  # its state has training subjects' features in it
    takes_gpu: ClassVar[bool] = False
    is_network: ClassVar[bool] = False  # trained by epochs with torch, and slow to score
    # How its score is built, by which importance picks a quick way to rescore it.
    structure: ClassVar[str | None] = None

    def fit(self, inputs: Inputs, cases: Array, runtime: Runtime) -> State:
        """Plain arrays. One named `loss`, by epoch, becomes the report's training curve."""
        raise NotImplementedError

    def score(self, state: State, inputs: Inputs) -> Array:
        """Higher means a case, and 0 is the boundary. Each row is scored by itself."""
        raise NotImplementedError

    def edge_slopes(self, state: State, inputs: Inputs) -> Array | None:
        """Subjects by edges: the score's slope on each edge, if it is linear in them."""
        return None

    @property
    def reads_age(self) -> bool:
        """Whether `inputs.age` can change its score."""
        return False

    @property
    def graph_kind(self) -> Kind | None:
        """The connectivity that weights its graph's edges, if it has a graph."""
        return None


class LinearFirst(Classifier):
    """A classifier that meets the edges in one linear map, which makes importance cheap."""

    structure = "linear_first"

    def first_map(self, state: State) -> Array:
        """Edges by outputs."""
        raise NotImplementedError

    def finish(self, state: State, mapped: Array, inputs: Inputs) -> Array:
        """Scores (..., subjects) from the map's outputs (..., subjects, outputs)."""
        raise NotImplementedError

    def score(self, state: State, inputs: Inputs) -> Array:
        return self.finish(state, inputs.edges @ self.first_map(state), inputs)


class Affine(LinearFirst):
    """score = slopes · (edges @ first_map) + offset. Age and phenotypes may set those two."""

    inner = "folds"
    structure = "affine"

    def first_map(self, state: State) -> Array:
        weights = state["edge_weights"]
        return weights if weights.ndim == 2 else weights[:, None]

    def slopes(self, state: State, inputs: Inputs) -> Array:
        """Subjects by the first map's outputs."""
        raise NotImplementedError

    def offsets(self, state: State, inputs: Inputs) -> Array:
        return inputs.phenotypes @ state["phenotype_weights"] + state["intercept"]

    def finish(self, state: State, mapped: Array, inputs: Inputs) -> Array:
        slopes = self.slopes(state, inputs).astype(mapped.dtype)
        return np.einsum("...ik,ik->...i", mapped, slopes) + self.offsets(state, inputs)

    def edge_slopes(self, state: State, inputs: Inputs) -> Array:
        return self.slopes(state, inputs) @ self.first_map(state).T


class HeldOut(NamedTuple):
    """Subjects' scores, taken apart: `rest + factor * parts.sum(axis=1)`."""

    scores: Array
    parts: Array  # subjects by blocks: what each view adds, which is 0 where it is lacking
    rest: Array
    has: Array  # subjects by blocks
    shares: Array  # each block's part in the kernel


class KernelClassifier(Affine):
    """Solved from `Inputs.grams`, which recipes, grids and permutations can then share.

    Only these let a subject lack a view.
    """

    def held_out(self, train: Inputs, cases: Array, others: Inputs) -> HeldOut:
        """What `fit` on `train` and then `score` on `others` would give."""
        raise NotImplementedError

    @property
    def is_linear_in_labels(self) -> bool:
        return False

    def smoother(self, train: Inputs, others: Inputs) -> Array:
        """If it is: others by training subjects, which takes labels of ±1 to scores."""
        raise NotImplementedError


class Linear(Affine):
    """Its state is a weight for each edge and each phenotype, and an intercept."""

    def slopes(self, state: State, inputs: Inputs) -> Array:
        return np.ones((len(inputs.edges), 1))


def split_rows(weights: Array, inputs: Inputs) -> State:
    """Weights on `inputs.table`, as those of its edges and those of its phenotypes."""
    edges, phenotypes = np.split(weights.astype(np.float32), [inputs.edges.shape[1]])
    return {"edge_weights": edges, "phenotype_weights": phenotypes}
