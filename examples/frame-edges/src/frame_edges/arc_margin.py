import math
from typing import Annotated

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor, nn
from torch.nn import functional as F


class ArcMargin(nn.Module):
    """ArcFace: softmax over cosines to learned class centres, with `margin` radians added to the
    angle of the true class."""

    def __init__(
        self,
        width: int,
        classes: int,
        *,
        margin: Annotated[float, Field(ge=0, lt=math.pi / 2)] = 0.5,
        scale: PositiveFloat = 30.0,
    ) -> None:
        super().__init__()
        self.margin, self.scale = margin, scale
        self.centres = nn.Parameter(torch.randn(classes, width) * width**-0.5)

    def forward(self, feature: Tensor, label: Tensor) -> Tensor:
        cosine = F.normalize(feature) @ F.normalize(self.centres).T
        own = cosine.gather(1, label[:, None]).clamp(-1 + 1e-6, 1 - 1e-6)  # acos is steep at ±1.
        angle = own.acos() + self.margin
        # Past π the cosine would rise again, and reward a worse feature.
        penalised = torch.where(angle < math.pi, angle.cos(), own + math.cos(self.margin) - 1)
        return F.cross_entropy(self.scale * cosine.scatter(1, label[:, None], penalised), label)
