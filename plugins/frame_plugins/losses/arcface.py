"""ArcFace (Deng et al. 2019)."""

from typing import Annotated

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor, nn
from torch.nn import functional as F


class ArcFace(nn.Module):
    """Cross-entropy on `scale` times the cosines to learned centres, with `margin` radians added
    to the angle to the right one."""

    def __init__(
        self,
        width: int,
        classes: int,
        *,
        margin: Annotated[float, Field(ge=0, le=1)] = 0.3,
        scale: PositiveFloat = 16.0,
    ) -> None:
        super().__init__()
        self.margin, self.scale = margin, scale
        # Short, since only directions count, and so a few steps can turn them.
        self.centres = nn.Parameter(torch.randn(classes, width) * 1e-3)

    def forward(self, feature: Tensor, label: Tensor) -> Tensor:
        cosines = F.normalize(feature) @ F.normalize(self.centres).T
        angle = cosines.gather(1, label[:, None]).clamp(-1 + 1e-6, 1 - 1e-6).acos()
        widened = (angle + self.margin).clamp_max(torch.pi).cos()
        return F.cross_entropy(self.scale * cosines.scatter(1, label[:, None], widened), label)
