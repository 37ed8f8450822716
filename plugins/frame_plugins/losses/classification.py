"""Losses on logits and class numbers."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn
from torch.nn import functional as F


class CrossEntropy(nn.Module):
    """Softmax cross-entropy of logits and labels: the identity loss of re-identification."""

    def __init__(self, *, smoothing: Annotated[float, Field(ge=0, lt=1)] = 0.0) -> None:
        super().__init__()
        self.smoothing = smoothing

    def forward(self, logits: Tensor, label: Tensor) -> Tensor:
        return F.cross_entropy(logits, label, label_smoothing=self.smoothing)


class Focal(nn.Module):
    """Cross-entropy that counts confident samples less: -α (1 - p)^γ log p (DViT, eq. 13)."""

    def __init__(self, *, gamma: NonNegativeFloat = 2.0, alpha: PositiveFloat = 1.0) -> None:
        super().__init__()
        self.gamma, self.alpha = gamma, alpha

    def forward(self, logits: Tensor, label: Tensor) -> Tensor:
        surprise = F.cross_entropy(logits, label, reduction="none")
        doubt = (-(-surprise).expm1()).clamp_min(1e-12)  # At 0, a γ under 1 has no gradient.
        return self.alpha * (doubt**self.gamma * surprise).mean()
