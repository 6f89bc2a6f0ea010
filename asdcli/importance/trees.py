"""Tree ensembles. A subject's walk down a tree is redone only if the shuffle turns it somewhere."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from asdcli.arrays import Array, State
from asdcli.classifiers.families.trees import LEAF, TreeEnsemble, descend, leaves
from asdcli.importance.trial import Group, Rescorer, Trial

GRAIN = 2.0**-36  # sums of multiples of this are exact, so equal leaves tie in any order
TESTS_AT_ONCE = 2**24  # columns times turns, under PCA


class Turns(NamedTuple):
    """The tests on the subjects' unshuffled walks. A walk is subject × trees + tree."""

    walk: Array
    node: Array
    subject: Array
    feature: Array
    threshold: Array
    right: Array

    def pick(self, chosen: Array | slice) -> Turns:
        return Turns(*(field[chosen] for field in self))


class Trees(Rescorer):
    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        assert isinstance(trial.classifier, TreeEnsemble)
        self.link, self.state = trial.classifier.link, trial.state
        self.table = trial.inputs.table
        self.values = np.round(self.state["value"] / GRAIN) * GRAIN
        reached = self.values[leaves(self.state, self.table)]
        self.reached, self.totals = reached.ravel(), reached.sum(axis=1)
        self.scores = self.link(self.state, self.totals)
        turns = _turns(self.state, self.table)
        self.turns = turns.pick(turns.feature < trial.inputs.edges.shape[1])

    def _rewalked(
        self,
        turned: Turns,
        shuffle: Array,
        shuffles: int,
        value_of: Callable[[Array, Array], Array],
    ) -> Array:
        """Shuffles by subjects. `turned` is in order of shuffle, then walk, then depth."""
        subjects = self.trial.subjects
        first = np.flatnonzero(np.diff(shuffle * len(self.reached) + turned.walk, prepend=-1))
        starts = self.state["children"][turned.node[first], 1 - turned.right[first]]
        ends = descend(self.state, starts, lambda walks, features: value_of(first[walks], features))
        cells = shuffle[first] * subjects + turned.subject[first]
        gains = self.values[ends] - self.reached[turned.walk[first]]
        changes = np.bincount(cells, gains, shuffles * subjects).reshape(shuffles, subjects)
        return self.link(self.state, self.totals + changes)

    def _reordered(self, turns: Turns, look_up: Callable[[Array, Array], Array]) -> Array:
        """`look_up(subjects, features)` reads the shuffled table, and only `turns` can flip."""
        turned = turns.pick(
            (look_up(turns.subject, turns.feature) > turns.threshold) != turns.right
        )
        shuffle = np.zeros_like(turned.walk)
        return self._rewalked(turned, shuffle, 1, lambda at, f: look_up(turned.subject[at], f))[0]


class TreesOnEdges(Trees):
    """A column matters only at the turns that test it."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        self.by_feature = np.argsort(self.turns.feature, kind="stable")
        columns = np.arange(trial.edges.shape[1] + 1)
        self.starts = np.searchsorted(self.turns.feature[self.by_feature], columns)

    def singly(self, columns: slice, values: Array) -> Array:
        turns = self.turns.pick(
            self.by_feature[self.starts[columns.start] : self.starts[columns.stop]]
        )
        new = values[turns.feature - columns.start, turns.subject]
        flips = (new > turns.threshold) != turns.right
        turned, new = turns.pick(flips), new[flips]

        def value_of(at: Array, features: Array) -> Array:
            old = self.table[turned.subject[at], features]
            return np.where(features == turned.feature[at], new[at], old)

        shuffle = turned.feature.astype(np.int64) - columns.start
        return self._rewalked(turned, shuffle, len(values), value_of)

    def reordered(self, group: Group, order: Array) -> Array:
        moves = np.zeros(self.table.shape[1], bool)
        moves[group.columns] = True

        def look_up(subjects: Array, features: Array) -> Array:
            return self.table[np.where(moves[features], order[subjects], subjects), features]

        turns = self.turns.pick(np.flatnonzero(moves.take(self.turns.feature)))
        return self._reordered(turns, look_up)


class TreesOnComponents(Trees):
    """A column nudges every component, but only turns that were close calls can flip."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        assert trial.projection is not None
        phenotypes = self.table.shape[1] - trial.projection.shape[1]
        self.axes = np.pad(trial.projection, ((0, 0), (0, phenotypes)))
        margins = self.turns.threshold - self.table[self.turns.subject, self.turns.feature]
        furthest = (np.ptp(trial.edges, axis=0)[:, None] * np.abs(self.axes)).max(axis=0)
        in_reach = np.abs(margins) <= furthest[self.turns.feature]
        self.close, self.margins = self.turns.pick(in_reach), margins[in_reach]
        self.block = int(np.clip(TESTS_AT_ONCE // max(len(self.margins), 1), 1, self.block))

    def singly(self, columns: slice, values: Array) -> Array:
        changes, axes = values - self.trial.by_column[columns], self.axes[columns]
        reach = np.outer(np.abs(changes).max(axis=0), np.abs(axes).max(axis=0))
        close = np.abs(self.margins) <= reach[self.close.subject, self.close.feature]
        turns = self.close.pick(close)
        moves = changes.take(turns.subject, axis=1) * axes.take(turns.feature, axis=1)
        shuffle, places = np.nonzero((moves > self.margins[close]) != turns.right)
        turned = turns.pick(places)
        change = changes[shuffle, turned.subject]

        def value_of(at: Array, features: Array) -> Array:
            return (
                self.table[turned.subject[at], features] + change[at] * axes[shuffle[at], features]
            )

        return self._rewalked(turned, shuffle, len(values), value_of)

    def reordered(self, group: Group, order: Array) -> Array:
        table = self.trial.shuffled(group, order).table
        return self._reordered(self.turns, lambda subjects, features: table[subjects, features])


def _turns(state: State, table: Array) -> Turns:
    """In order of walk, then depth."""
    trees = len(state["roots"])
    node = np.tile(state["roots"], len(table))
    walk, levels = np.arange(len(node), dtype=np.int32), []
    while len(walk):
        going = state["feature"][node] != LEAF
        walk, node = walk[going], node[going]
        subject, feature, threshold = (
            walk // trees,
            state["feature"][node],
            state["threshold"][node],
        )
        right = (table[subject, feature] > threshold).astype(np.int8)
        levels.append(Turns(walk, node, subject, feature, threshold, right))
        node = state["children"][node, right]
    turns = Turns(*map(np.concatenate, zip(*levels, strict=True)))
    return turns.pick(np.argsort(turns.walk, kind="stable"))
