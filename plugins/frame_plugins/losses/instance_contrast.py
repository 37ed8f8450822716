"""A contrastive loss that needs no label."""

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F


class InstanceContrast(nn.Module):
    """Each of two views of a photo picks the other out of the batch (SimCLR, Chen et al. 2020).

    Scores are cosines over `temperature`, after a small network with `projection` outputs that only
    this loss uses.
    """

    def __init__(
        self, width: int, *, temperature: PositiveFloat = 0.2, projection: PositiveInt = 128
    ) -> None:
        super().__init__()
        self.temperature = temperature
        self.project = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Linear(width, projection)
        )

    def forward(self, feature: Tensor, view_feature: Tensor) -> Tensor:
        both = F.normalize(self.project(torch.cat([feature, view_feature])))
        own = torch.arange(len(both), device=both.device)
        scores = (both @ both.T / self.temperature).masked_fill(own[:, None] == own, -torch.inf)
        return F.cross_entropy(scores, own.roll(len(feature)))
