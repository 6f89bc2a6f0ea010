"""TabNet. Only its first layer reads every feature; each mask after that picks a few dozen.

So a subject's masks are worked out over its candidates, the features nearest to being picked. The
few shuffles that would let in another go through the whole network. Tensors are subjects by units
by shuffles, so that even the narrow layers vectorize. See `benchmarks.by_hand tabnet_importance`.
"""

from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from asdcli.arrays import Array
from asdcli.importance.networks import Forward
from asdcli.importance.trial import Trial

# Candidates beyond the most that any subject picks. Under PCA one edge moves the features less.
SPARE, SPARE_UNDER_PCA = 40, 4
SHUFFLES_AT_ONCE = 64


class Dense(NamedTuple):
    """Either part is shared by the subjects, or is each one's own."""

    matrix: Tensor
    offsets: Tensor

    @classmethod
    def of(cls, layer: Any) -> Dense:
        """A linear layer, with the batch normalization that follows it."""
        norm = layer.bn.bn
        offsets = norm.bias - norm.running_mean * _scale(norm)
        return cls(_scale(norm)[:, None] * layer.fc.weight, offsets[:, None])

    def __call__(self, values: Tensor) -> Tensor:
        return torch.bmm(self.matrix.expand(len(values), -1, -1), values).add_(self.offsets)


class Stage(NamedTuple):
    """A step's two wide layers: to the mask's logits, and from the masked features."""

    attend: Dense
    read: Dense

    def on(self, picks: Tensor) -> Stage:
        attend = Dense(self.attend.matrix[picks], self.attend.offsets[picks])
        return Stage(attend, self.read._replace(matrix=self.read.matrix.T[picks].mT.contiguous()))


class Passage(NamedTuple):
    """The lists have an entry for each step."""

    log_odds: Tensor
    attention: list[Tensor]
    thresholds: list[Tensor]


class Masks(Forward):
    @torch.inference_mode()
    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        self.tabnet = cast(Any, self.network.tabnet)
        encoder = self.tabnet.encoder
        layers = [
            [Dense.of(layer) for layer in (*each.shared.glu_layers, *each.specifics.glu_layers)]
            for each in (encoder.initial_splitter, *encoder.feat_transformers)
        ]
        (self.first, *reads), self.narrow = (own[0] for own in layers), [own[1:] for own in layers]
        self.stages = list(map(Stage, map(Dense.of, encoder.att_transformers), reads, strict=True))
        table = encoder.initial_bn(torch.tensor(trial.inputs.table))[..., None]
        self.scale, self.mapped = _scale(encoder.initial_bn), self.first(table)
        self.unshuffled = self._pass(self.mapped.clone(), table, self.stages, None)

        steps = zip(self.stages, self.unshuffled.attention, strict=True)
        logits = torch.stack([stage.attend(attention) for stage, attention in steps])
        nearness = (logits - torch.stack(self._bars(self.unshuffled))).amax(dim=0)[..., 0]
        spare = SPARE if trial.projection is None else SPARE_UNDER_PCA
        count = min(int((nearness > 0).sum(dim=1).max()) + spare, table.shape[1])
        self.picks = nearness.topk(count).indices.sort().values
        others = logits.scatter_(2, self.picks.expand(len(logits), -1, -1)[..., None], -torch.inf)
        self.runner_up = others.amax(dim=2, keepdim=True)
        self.steepest = [stage.attend.matrix.norm(dim=1).max() for stage in self.stages]
        self.table = table.gather(1, self.picks[..., None])
        self.narrowed = [stage.on(self.picks) for stage in self.stages]

    @torch.inference_mode()
    def singly(self, columns: slice, values: Array) -> Array:
        changes = torch.from_numpy((values - self.trial.by_column[columns]).T.copy())[:, None]
        # Features by columns: what a unit change in each column does to the normalized table.
        if self.trial.projection is None:
            directions = torch.zeros(len(self.scale), len(values))
            directions.diagonal(-columns.start).copy_(self.scale[columns])
            on_mapped = self.first.matrix[:, columns] * self.scale[columns]
        else:
            axes = torch.tensor(self.trial.projection[columns]).T
            directions = nn.functional.pad(axes, (0, 0, 0, len(self.scale) - len(axes)))
            directions = (directions * self.scale[:, None]).contiguous()
            on_mapped = self.first.matrix @ directions
        scores, overtaken = np.empty(values.shape), np.empty(values.shape, bool)
        for start in range(0, len(values), SHUFFLES_AT_ONCE):
            part = slice(start, start + SHUFFLES_AT_ONCE)
            mapped = (changes[..., part] * on_mapped[:, part]).add_(self.mapped)
            table = nn.functional.embedding(self.picks, directions[:, part])
            table.mul_(changes[..., part]).add_(self.table)
            passage = self._pass(mapped, table, self.narrowed, self.unshuffled)
            scores[part] = passage.log_odds.numpy().T
            overtaken[part] = self._overtaken(passage).numpy().T
        self.fill(scores, overtaken, columns, values)
        return scores

    def _pass(
        self, mapped: Tensor, table: Tensor, stages: list[Stage], near: Passage | None
    ) -> Passage:
        encoder, hidden = self.tabnet.encoder, _gated(mapped, self.narrow[0])
        prior, decision, attention, thresholds = table.new_ones(()), table.new_zeros(()), [], []
        for step, stage in enumerate(stages):
            attention.append(hidden[:, encoder.n_d :])
            logits = stage.attend(attention[-1]).mul_(prior)
            mask, threshold = _sparsemax(logits, near.thresholds[step] if near else None)
            thresholds.append(threshold)
            prior = (encoder.gamma - mask).mul_(prior)
            hidden = _gated(stage.read(mask.mul_(table)), self.narrow[step + 1])
            decision = decision + hidden[:, : encoder.n_d].relu()
        readout = self.tabnet.final_mapping.weight.diff(dim=0).T  # it has no bias
        return Passage((decision * readout).sum(dim=1), attention, thresholds)

    def _bars(self, passage: Passage) -> list[Tensor]:
        """The logit that a feature which no earlier step picked has to pass."""
        return [
            each / self.tabnet.encoder.gamma**step for step, each in enumerate(passage.thresholds)
        ]

    def _overtaken(self, passage: Passage) -> Tensor:
        """Where a feature that is no candidate passes a bar. A bound clears most cases unseen."""
        overtaken = torch.zeros(passage.log_odds.shape, dtype=torch.bool)
        for step, bar in enumerate(self._bars(passage)):
            attention, (matrix, offsets) = passage.attention[step], self.stages[step].attend
            drift = (attention - self.unshuffled.attention[step]).square_().sum(1, keepdim=True)
            reach = drift.sqrt_().mul_(self.steepest[step]).add_(self.runner_up[step])
            doubtful = ((reach > bar)[:, 0] & ~overtaken).nonzero(as_tuple=True)
            others = torch.addmm(offsets.T, attention.mT[doubtful], matrix.T)
            others.scatter_(1, self.picks[doubtful[0]], -torch.inf)
            overtaken[doubtful] = others.amax(dim=1) > bar[:, 0][doubtful]
        return overtaken


def _scale(norm: Any) -> Tensor:
    return norm.weight / (norm.running_var + norm.eps).sqrt()


def _gated(mapped: Tensor, layers: list[Dense]) -> Tensor:
    """A feature transformer, from its first layer's output on."""
    value, gate = mapped.chunk(2, dim=1)
    hidden = value * gate.sigmoid_()
    for layer in layers:
        value, gate = layer(hidden).chunk(2, dim=1)
        hidden.addcmul_(value, gate.sigmoid_()).mul_(0.5**0.5)
    return hidden


def _sparsemax(logits: Tensor, guess: Tensor | None) -> tuple[Tensor, Tensor]:
    """The mask and its threshold, by Newton's method, which is exact once the support stays put.

    The first step ends at or below the answer, and the others only rise.
    """
    top = logits.amax(dim=1, keepdim=True)
    threshold, support = (
        top - 1 if guess is None else torch.where(guess < top, guess, top - 1),
        None,
    )
    while True:
        mask = (logits - threshold).relu_()
        before, support = support, mask.sign().sum(dim=1, keepdim=True)
        if before is not None and torch.equal(support, before):
            return mask, threshold
        step = (mask.sum(dim=1, keepdim=True) - 1) / support.clamp(min=1)
        threshold = threshold + (step if before is None else step.relu_())
