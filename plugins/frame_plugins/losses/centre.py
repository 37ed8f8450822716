"""The centre loss."""

import torch
from pydantic import PositiveFloat
from torch import Tensor, nn


class Centre(nn.Module):
    """The mean squared distance from each feature to the centre of its identity.

    The centres take their own step of plain SGD on this loss, at `rate`, whatever its weight.
    """

    centres: Tensor

    def __init__(self, width: int, classes: int, *, rate: PositiveFloat = 0.5) -> None:
        super().__init__()
        self.rate = rate
        self.register_buffer("centres", torch.randn(classes, width))

    def forward(self, feature: Tensor, label: Tensor) -> Tensor:
        offset = feature - self.centres[label]
        if self.training:
            self.centres.index_add_(0, label, offset.detach(), alpha=2 * self.rate / len(label))
        return offset.square().sum(1).mean()
