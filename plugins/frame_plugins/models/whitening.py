"""An embedding that discounts the ways in which photos of one animal differ."""

import torch
from pydantic import PositiveFloat
from torch import Tensor, nn
from torch.nn import functional as F

from frame import Options

LEAST_SPREAD = 1e-4


class Whitening(Options):
    shrinkage: PositiveFloat = 1.0


def statistics_of(cls: Tensor, patches: Tensor, present: Tensor) -> Tensor:
    """[B, 3 D]: the class token, and the mean and the spread of the `present` patches [B, K]."""
    patches, shares = patches.float(), (present / present.sum(1, keepdim=True))[..., None]
    mean = (patches * shares).sum(1)
    spread = ((patches - mean[:, None]).square() * shares).sum(1).sqrt()
    return torch.cat([cls.float(), mean, spread], dim=1)


class Whitener(nn.Module):
    """Within-class covariance normalisation (Hatch, Kajarekar and Stolcke 2006).

    Until it is fitted, it only scales to unit length.
    """

    mean: Tensor
    matrix: Tensor

    def __init__(self, width: int, options: Whitening) -> None:
        super().__init__()
        self.shrinkage = options.shrinkage
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("matrix", torch.eye(width))

    def forward(self, statistics: Tensor) -> Tensor:
        return F.normalize(((statistics - self.mean) @ self.matrix).float())

    def fit(self, statistics: Tensor, labels: Tensor) -> None:
        values = statistics.double()
        mean, spread = values.mean(0), values.std(0).clamp_min(LEAST_SPREAD)
        values = (values - mean) / spread
        own = [values[labels == label] for label in labels.unique()]
        residuals = torch.cat([each - each.mean(0) for each in own])
        variances, directions = torch.linalg.eigh(residuals.T @ residuals / len(values))
        # There are fewer photos than directions, so many seem not to vary at all.
        floor = self.shrinkage * variances.mean().clamp_min(LEAST_SPREAD**2)
        gains = (floor / (variances.clamp_min(0) + floor)).sqrt()
        self.mean.copy_(mean)
        self.matrix.copy_(directions * gains @ directions.T / spread[:, None])
