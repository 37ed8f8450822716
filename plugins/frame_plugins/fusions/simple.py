"""Fusions with fixed weights."""

import torch
from torch import Tensor, nn


class Concat(nn.Module):
    """Join the context to each feature, as ConcatNet does."""

    def __init__(self, width: int, context_width: int) -> None:
        super().__init__()
        self.out_width = width + context_width

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        return torch.cat([x, context[:, None].expand(-1, x.shape[1], -1)], dim=2)


class Add(nn.Module):
    """Add a projection of the context to each feature."""

    def __init__(self, width: int, context_width: int) -> None:
        super().__init__()
        self.project = nn.Linear(context_width, width)

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        return x + self.project(context)[:, None]


class Multiply(Add):
    """Scale each channel by a gate between 0 and 2 that the context sets."""

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        return x * 2 * self.project(context).sigmoid()[:, None]
