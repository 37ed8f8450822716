"""Noise on a vector, such as the context."""

import torch
from pydantic import NonNegativeFloat
from torch import nn

from frame import Batch, FrameError, suggest


class Noise(nn.Module):
    """Add Gaussian noise with the deviation `sigma` to the batch's `key`.

    On standardised context it keeps a model from learning the training places by heart.
    """

    def __init__(self, *, sigma: NonNegativeFloat = 0.3, key: str = "context") -> None:
        super().__init__()
        self.sigma, self.key = sigma, key

    def forward(self, batch: Batch) -> Batch:
        if self.key not in batch:
            raise FrameError(f"key: no '{self.key}' to add noise to; {suggest(self.key, batch)}")
        return batch | {self.key: batch[self.key] + self.sigma * torch.randn_like(batch[self.key])}
