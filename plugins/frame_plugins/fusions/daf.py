"""Dynamic attention fusion: tokens times a matrix that the context generates.

A full D × D matrix would take 151M parameters in each block of ViT-B, so tokens go down to `rank`
first. In a block, the host's zero-initialised projection takes them up again.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn


class DAFA(nn.Module):
    """Multiply the tokens by a matrix generated from the context (DViT, eq. 9)."""

    def __init__(self, width: int, context_width: int, *, rank: PositiveInt = 64) -> None:
        super().__init__()
        self.out_width = rank
        self.down = nn.Linear(width, rank)
        self.generate = nn.Linear(context_width, rank * rank)

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        matrix = self.generate(context).unflatten(1, (self.out_width, self.out_width))
        return self.down(x) @ matrix * self.out_width**-0.5


class DAFB(DAFA):
    """As `daf_a`, with the matrix generated from the context and the mean token (DViT, eq. 11)."""

    def __init__(self, width: int, context_width: int, *, rank: PositiveInt = 64) -> None:
        super().__init__(width, context_width + width, rank=rank)

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        return super().forward(x, torch.cat([context, x.mean(1)], dim=1))
