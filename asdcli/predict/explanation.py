"""Which connections moved one subject's score away from an average training subject's."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate

import numpy as np
import pandas as pd

from asdcli.arrays import Array
from asdcli.atlases.atlas import UNKNOWN, Atlas
from asdcli.atlases.edges import edge_ends
from asdcli.connectivity.views import View
from asdcli.model.chain import Chain
from asdcli.model.fitted import Model
from asdcli.predict.results import Contribution, Explanation

LARGEST = 50
SEARCHED_REGIONS = 20  # without a formula, only the edges among this many regions are tried
ROWS_AT_ONCE = 64

Selection = dict[str, Array]  # edges, by atlas
Part = tuple[str, str, Selection]  # a connection or a pair of networks: its two ends, and its edges
Effects = Callable[[list[Selection]], Array]  # on the score


def explain(
    model: Model,
    atlases: Mapping[str, Atlas],
    features: dict[View, Array],
    table: pd.DataFrame,
    inherited: Mapping[str, Array] | None,
    measures: Mapping[str, list[str]],
) -> Explanation:
    """`features` and `table` have one row. `inherited` are edges' effects by way of a start."""
    used = [atlases[name] for name in model.atlases]
    effects: Effects
    by_measure: dict[tuple[str, str], float] = {}
    if (by_edge := exact(model, features, table)) is not None:
        for name in model.tables:
            named = zip(measures[name], by_edge.pop(name), strict=True)
            by_measure |= {(name, measure): effect for measure, effect in named if effect}
        for name, more in (inherited or {}).items():
            by_edge[name] = by_edge.get(name, 0) + more
        used = [atlases[name] for name in by_edge]
        method, effects = "exact", partial(_sums, by_edge)
    else:
        occlusion = _Occlusion(model, features, table)
        method, by_edge = "occlusion", {atlas.name: occlusion.by_edge(atlas) for atlas in used}
        effects = occlusion.effects
    slope = model.calibration[0]

    def ranked(parts: list[Part], own: Array, count: int | None = None) -> list[Contribution]:
        order = np.argsort(-np.abs(own), kind="stable")[:count]
        growing = accumulate((parts[place][2] for place in order), _joined)
        together = np.cumsum(own[order]) if method == "exact" else effects(list(growing))
        return [
            Contribution(parts[at][0], parts[at][1], float(slope * own[at]), float(slope * so_far))
            for at, so_far in zip(order, together, strict=True)
        ]

    edges = [part for atlas in used for part in _largest(atlas, by_edge[atlas.name])]
    pairs = [(*ends, selection) for ends, selection in _network_pairs(*used).items()]
    (whole,) = effects([{name: np.arange(len(own)) for name, own in by_edge.items()}])
    leading = sorted(by_measure, key=lambda names: -abs(by_measure[names]))
    return Explanation(
        method,
        float(slope * whole),
        ranked(edges, _sums(by_edge, [part[2] for part in edges]), LARGEST),
        ranked(pairs, effects([part[2] for part in pairs])),
        {
            name: float(slope * effect)
            for atlas in used * (method == "exact")
            for name, effect in _by_region(atlas, by_edge[atlas.name])
        },
        [
            Contribution(*names, float(slope * by_measure[names]), float(slope * so_far))
            for names, so_far in zip(
                leading, np.cumsum([by_measure[n] for n in leading]), strict=True
            )
        ],
    )


def region_names(atlas: Atlas) -> Array:
    return atlas.name + ": " + atlas.names


def _by_region(atlas: Atlas, effects: Array) -> Iterator[tuple[str, float]]:
    halves = sum(np.bincount(ends, effects, atlas.size) for ends in edge_ends(atlas.size)) / 2
    return zip(region_names(atlas), np.asarray(halves), strict=True)


def _sums(by_edge: dict[str, Array], selections: list[Selection]) -> Array:
    return np.array([sum(by_edge[name][at].sum() for name, at in s.items()) for s in selections])


def _joined(first: Selection, second: Selection) -> Selection:
    both = {name: np.append(first[name], second[name]) for name in first.keys() & second.keys()}
    return first | second | both


def exact(
    model: Model, features: dict[View, Array], table: pd.DataFrame
) -> dict[str, Array] | None:
    """Each edge's weight times its distance from the average, summed over an atlas's views.

    None for a model that has no weight for each edge.
    """
    inputs = model.inputs(features, table)
    weights = model.recipe.classifier.edge_slopes(model.state, inputs)
    if weights is None or any(step.mixes for step in model.recipe.steps):
        return None
    by_edge, start = {view.atlas: np.zeros(x.shape[1]) for view, x in features.items()}, 0
    for chain, has in zip(model.chains, inputs.present[0], strict=False):
        part = slice(start, start := start + len(chain.columns))
        distance = inputs.edges[0, part] - _average(chain, features[chain.view], table)
        by_edge[chain.view.atlas][chain.columns] += has * weights[0, part] * distance
    return by_edge


def _average(chain: Chain, edges: Array, table: pd.DataFrame) -> Array | float:
    if any(step.centres for step in chain.steps):
        return 0.0
    return chain.apply(np.full_like(edges, np.nan), table)[0]  # missing edges become the mean


@dataclass(frozen=True, eq=False)
class _Occlusion:
    """How far the score falls when edges are marked missing, which makes them average."""

    model: Model
    features: dict[View, Array]
    table: pd.DataFrame

    def effects(self, selections: list[Selection]) -> Array:
        effects = [np.empty(0)]
        for start in range(0, len(selections), ROWS_AT_ONCE):
            batch = [{}, *selections[start : start + ROWS_AT_ONCE]]
            features = {view: edges.repeat(len(batch), 0) for view, edges in self.features.items()}
            for view, rows in features.items():
                for row, selection in zip(rows, batch, strict=True):
                    row[selection.get(view.atlas, [])] = np.nan
            scores = self.model.score(features, self.table.iloc[[0] * len(batch)])
            effects.append(scores[0] - scores[1:])
        return np.concatenate(effects)

    def by_edge(self, atlas: Atlas) -> Array:
        first, second = edge_ends(atlas.size)
        regions = [np.flatnonzero((first == r) | (second == r)) for r in range(atlas.size)]
        by_region = self.effects([{atlas.name: edges} for edges in regions])
        strongest = np.argsort(-np.abs(by_region))[:SEARCHED_REGIONS]
        tried = np.flatnonzero(np.isin(first, strongest) & np.isin(second, strongest))
        effects = np.zeros(len(first))
        effects[tried] = self.effects([{atlas.name: edge} for edge in tried[:, None]])
        return effects


@lru_cache(maxsize=8)
def _network_pairs(*atlases: Atlas) -> dict[tuple[str, str], Selection]:
    pairs: dict[tuple[str, str], Selection] = defaultdict(dict)
    for atlas in atlases:
        named = np.where(atlas.networks == UNKNOWN, "other", atlas.networks)
        names, network = np.unique(named, return_inverse=True)
        low, high = np.sort(network[np.array(edge_ends(atlas.size))], axis=0)
        codes = low * len(names) + high
        for code in np.unique(codes) if len(names) > 1 else ():
            first, second = names[list(divmod(code, len(names)))]
            pairs[first, second][atlas.name] = np.flatnonzero(codes == code)
    return pairs


def _largest(atlas: Atlas, effects: Array) -> Iterator[Part]:
    names, (first, second) = region_names(atlas), edge_ends(atlas.size)
    sizes = -np.abs(effects)
    leading = np.argpartition(sizes, min(LARGEST, len(sizes) - 1))[:LARGEST]
    for edge in sorted(leading, key=lambda edge: (sizes[edge], edge)):
        if effects[edge]:
            yield names[first[edge]], names[second[edge]], {atlas.name: np.array([edge])}
