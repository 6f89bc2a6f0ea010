"""pytorch-tabnet's network, without its two costs that grow faster than the number of features."""

import torch
from pytorch_tabnet.tab_network import TabNetNoEmbeddings
from torch import Tensor, nn

from asdcli.classifiers.networks.base import Network

LIKELY_SUPPORT = 32


class TabNet(Network):
    def __init__(self, features: int, width: int, steps: int, sparsity: float) -> None:
        super().__init__()
        self.sparsity = sparsity
        self.tabnet = TabNetNoEmbeddings(
            features,
            2,
            n_d=width,
            n_a=width,
            n_steps=steps,
            group_attention_matrix=torch.empty(features, 0),  # only its length is used here
        )
        for norm in self.modules():
            if isinstance(norm, nn.BatchNorm1d):
                # At the library's 0.02 the running statistics lag a small cohort's few updates.
                norm.momentum = 0.2

    def forward(self, table: Tensor) -> Tensor:
        return self._decide(table)[0]

    def loss(self, tensors: list[Tensor], cases: Tensor) -> Tensor:
        log_odds, masks = self._decide(*tensors)
        entropy = torch.stack([-(mask * (mask + 1e-15).log()).sum(dim=1) for mask in masks]).mean()
        error = nn.functional.binary_cross_entropy_with_logits(log_odds, cases)
        return error + self.sparsity * entropy

    def _decide(self, table: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The library's forward pass, less a product with a features-by-features identity.

        A mask is nearly all zeros, so it is held as its largest values and their places. See
        `benchmarks.by_hand tabnet`.
        """
        encoder = self.tabnet.encoder
        table = encoder.initial_bn(table)
        hidden = encoder.initial_splitter(table)
        # A feature's prior is γ to the power of the step, times what earlier masks left of it.
        left, decision, masks = torch.ones_like(table), table.new_zeros(()), []
        stages = zip(encoder.att_transformers, encoder.feat_transformers, strict=True)
        for step, (attend, transform) in enumerate(stages):
            logits = attend.bn(attend.fc(hidden[:, encoder.n_d :]))
            mask, places = sparsemax(logits * left if step else logits, encoder.gamma**step)
            left = left.scatter(1, places, left.gather(1, places) * (1 - mask / encoder.gamma))
            masked = torch.zeros_like(table).scatter_(1, places, mask * table.gather(1, places))
            hidden = transform(masked)
            decision = decision + hidden[:, : encoder.n_d].relu()
            masks.append(mask)
        logits = self.tabnet.final_mapping(decision)
        return logits[:, 1] - logits[:, 0], masks


def sparsemax(logits: Tensor, gain: float) -> tuple[Tensor, Tensor]:
    """The simplex's nearest point to z = gain × logits, max(z - τ, 0), which is mostly zeros.

    Gives its largest values and their places. Finding τ needs no others.
    """
    count = min(LIKELY_SUPPORT, logits.shape[1])
    while True:
        top, places = logits.topk(count, dim=1)
        top, ranks = gain * top, torch.arange(1, count + 1, device=logits.device)
        threshold = ((top.cumsum(dim=1) - 1) / ranks).max(dim=1, keepdim=True).values
        if count == logits.shape[1] or not (top[:, -1:] > threshold).any():
            return (top - threshold).relu(), places
        count = min(4 * count, logits.shape[1])
