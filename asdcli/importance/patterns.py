"""Activation patterns (Haufe et al., 2014): how each edge goes with the model's score."""

import numpy as np

from asdcli.arrays import Array
from asdcli.fitting.dataset import Dataset
from asdcli.importance.trial import split
from asdcli.model.chain import Chain
from asdcli.model.fitted import Batch, Model

SUBJECTS_AT_ONCE = 256


def patterns(model: Model, data: Dataset, rows: Array) -> list[tuple[Array, Array]]:
    """For each view, its edges ahead of selection, and their correlations with the score."""
    parts = [split(chain, _selection_starts(chain)) for chain in model.chains]
    sums = [_Correlation(len(head.columns)) for head, _ in parts[: len(model.feature_chains)]]
    for block in np.array_split(rows, -(-len(rows) // SUBJECTS_AT_ONCE)):
        features, table = data.subjects(block)
        edges = [head.apply(features[head.view], table) for head, _ in parts]
        outputs = [tail.apply(own, table) for (_, tail), own in zip(parts, edges, strict=True)]
        inputs = model.assemble(outputs, table, Batch(features, table).has(model))
        scores = model.recipe.classifier.score(model.state, inputs)
        for correlation, own, has in zip(sums, edges, inputs.present.T, strict=False):
            correlation.add(*((own, scores) if has.all() else (own[has], scores[has])))
    return [(head.columns, own.value()) for (head, _), own in zip(parts, sums, strict=False)]


def _selection_starts(chain: Chain) -> int:
    places = (place for place, step in enumerate(chain.steps) if step.selects or step.mixes)
    return next(places, len(chain.steps))


class _Correlation:
    """Running sums, taken about the first subject so that single precision doesn't cancel."""

    def __init__(self, width: int) -> None:
        self.origin: tuple[Array, float] | None = None
        self.scores = [np.empty(0)]
        self.sums = np.zeros((3, width))

    def add(self, edges: Array, scores: Array) -> None:
        if not len(scores):
            return
        self.origin = self.origin or (edges[0].copy(), float(scores[0]))
        edges, scores = edges - self.origin[0], scores.astype(np.float64) - self.origin[1]
        weights = np.array([np.ones_like(scores), scores], edges.dtype)
        self.sums = self.sums + np.vstack([weights @ edges, np.einsum("ij,ij->j", edges, edges)])
        self.scores.append(scores)

    def value(self) -> Array:
        """0 where the edge or the score is constant."""
        if not len(scores := np.concatenate(self.scores)):
            return self.sums[0]
        mean, product, square = self.sums / len(scores)
        spread = np.sqrt((square - mean**2).clip(0) * scores.var())
        covariance = product - mean * scores.mean()
        return np.divide(covariance, spread, out=np.zeros_like(spread), where=spread > 0).clip(
            -1, 1
        )
