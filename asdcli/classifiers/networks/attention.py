import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu


class GraphAttention(nn.Module):
    """hᵢ = Σⱼ softmaxⱼ(LeakyReLU(tᵢ + sⱼ)) Wxⱼ + b, with one head, on the complete graph.

    On either side of the ReLU's kink exp(tᵢ + sⱼ) is a factor of i times a factor of j. So each
    side is a product with a 0/1 mask, and no gradient passes through a nodes-by-nodes matrix.
    It equals torch-geometric's `DenseGATConv`. See `benchmarks.by_hand attention`.
    """

    negative_slope = 0.2

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.lin = nn.Linear(inputs, outputs, bias=False)
        self.att_src, self.att_dst = (nn.Parameter(torch.empty(1, 1, 1, outputs)) for _ in "ab")
        self.bias = nn.Parameter(torch.zeros(outputs))
        for weights in self.lin.weight, self.att_src[0, 0], self.att_dst[0, 0]:
            nn.init.xavier_uniform_(weights)

    def forward(self, nodes: Tensor, adjacency: Tensor) -> Tensor:
        return self.propagate(nodes @ self.projection(), adjacency)

    def projection(self) -> Tensor:
        return self.lin.weight.T

    def propagate(self, projected: Tensor, adjacency: Tensor) -> Tensor:
        values, slope = projected.contiguous(), self.negative_slope
        attention = torch.cat([self.att_dst, self.att_src]).flatten(1)
        target, source = (values @ attention.T).split(1, dim=2)
        steep = values.new_empty(len(values), values.shape[1], values.shape[1])
        torch.gt(target.detach(), -source.detach().mT.contiguous(), out=steep)

        # Shifting by the largest source keeps every exponent at or below zero.
        largest = source.detach().float().amax(dim=1, keepdim=True)
        source, target = source - largest, target + largest
        shift = leaky_relu(target.detach(), slope)
        sent = torch.cat([source, slope * source], dim=2).exp()
        received = (torch.cat([target, slope * target], dim=2) - shift).exp()

        # The shallow side is all nodes less the steep side, so one mask serves both.
        rounded = sent.to(values.dtype)
        messages = [values * rounded[..., :1], values * rounded[..., 1:], rounded]
        with torch.autocast("cpu", enabled=False):
            summed = steep @ torch.cat(messages, dim=2)
            steep_sum, counted, masses = summed.split([part.shape[2] for part in messages], dim=2)
            rest = sent[..., 1:].sum(dim=1, keepdim=True) - masses[..., 1:]
            total = received[..., :1] * masses[..., :1] + received[..., 1:] * rest
            up, down = (received / total).to(values.dtype).split(1, dim=2)
            shallow_sum = rounded[..., 1:].mT @ values - counted
            return torch.addcmul(self.bias.to(values.dtype), steep_sum, up).addcmul(
                shallow_sum, down
            )
