"""The mean drop in AUC when a column or a group is shuffled, with eli5's own permutations."""

from collections.abc import Callable

import numpy as np

from asdcli._util.ranking import auc_of_rows
from asdcli.arrays import Array
from asdcli.classifiers.base import Classifier
from asdcli.importance.linear import Mapped, Sloped
from asdcli.importance.radial import Radial
from asdcli.importance.trees import TreesOnComponents, TreesOnEdges
from asdcli.importance.trial import Group, Rescorer, Trial

GROUPS_AT_ONCE = 512


class Shuffler:
    def __init__(self, trial: Trial, shuffles: int, seed: int) -> None:
        self.trial, self.shuffles, self.seed = trial, shuffles, seed
        kind = fast_path(trial.classifier, trial.projection is not None)
        self.rescorer = kind(trial) if kind else None

    def edge_drops(self) -> Array:
        """For each column of the trial's edges. A graph's weights stay as they are."""
        if not (rescorer := self.rescorer):
            from asdcli.importance import plain

            return plain.edge_drops(self.trial, self.shuffles, self.seed)
        columns = self.trial.by_column

        def rescore(part: slice, rng: np.random.Generator) -> Array:
            values = columns[part].astype(np.float64)  # NumPy shuffles 8-byte items quickest
            rng.permuted(values, axis=1, out=values)
            return rescorer.singly(part, values.astype(columns.dtype))

        return self._drops(rescorer, rescore, len(columns), rescorer.block)

    def group_drops(self, groups: list[Group]) -> Array:
        if not (rescorer := self.rescorer):
            from asdcli.importance import plain

            return plain.group_drops(self.trial, groups, self.shuffles, self.seed)

        def rescore(part: slice, rng: np.random.Generator) -> Array:
            in_order = np.tile(np.arange(self.trial.subjects), (len(groups[part]), 1))
            return rescorer.jointly(groups[part], rng.permuted(in_order, axis=1))

        return self._drops(rescorer, rescore, len(groups), GROUPS_AT_ONCE)

    def _drops(
        self,
        rescorer: Rescorer,
        rescore: Callable[[slice, np.random.Generator], Array],
        count: int,
        block: int,
    ) -> Array:
        cases, rng = self.trial.cases, _as_eli5(self.seed)
        unshuffled, drops = auc_of_rows(rescorer.scores[None], cases), np.zeros(count)
        for _ in range(self.shuffles):
            for start in range(0, count, block):
                part = slice(start, min(start + block, count))
                drops[part] += unshuffled - auc_of_rows(rescore(part, rng), cases)
        return drops / self.shuffles


def fast_path(classifier: Classifier, under_pca: bool = False) -> type[Rescorer] | None:
    paths: dict[str | None, type[Rescorer]] = {
        "affine": Sloped,
        "linear_first": Mapped,
        "radial": Radial,
        "trees": TreesOnComponents if under_pca else TreesOnEdges,
    }
    if classifier.is_network:  # these import torch
        from asdcli.importance import graphs, networks, tabnet

        paths = {
            "network": networks.Forward,
            "pooled_graph": graphs.Pooled,
            "region_graph": graphs.Regions,
            "tabnet": tabnet.Masks,
        }
    return paths.get(classifier.structure)


def _as_eli5(seed: int) -> np.random.Generator:
    """Its `permuted` draws for many rows at once what `RandomState(seed).shuffle` would in turn."""
    bits = np.random.MT19937()
    bits.state = np.random.RandomState(seed).get_state(legacy=False)  # type: ignore[assignment]
    return np.random.Generator(bits)
