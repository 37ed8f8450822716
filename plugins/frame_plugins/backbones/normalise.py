"""From images in 0..1 to what pretrained weights expect."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn


class Normalise(nn.Module):
    """A single channel becomes grey; bands past the third take the average statistics."""

    mean: Tensor
    std: Tensor

    def __init__(self, config: Mapping[str, Any], channels: int) -> None:
        super().__init__()
        for name in ("mean", "std"):
            values = torch.tensor(config[name], dtype=torch.float32)
            values = torch.cat([values, values.mean().expand(channels)])[:channels]
            self.register_buffer(name, values.view(-1, 1, 1))

    def forward(self, image: Tensor) -> Tensor:
        return (image - self.mean) / self.std
