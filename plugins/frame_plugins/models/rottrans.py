"""RotTrans: rotation of the features, in place of the image."""

import math
from copy import deepcopy
from typing import Annotated

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from frame import Backbone, Batch, Factory, Grid
from frame_plugins.models.needs import transformer_for
from frame_wildlife.nn import Neck, Shapes


class RotTrans(nn.Module):
    """A vision transformer that trains on rotated `copies` of the grid that enters its last block.

    Each copy turns by a random angle within ±`degrees`, drawn once for the batch, with nearest
    patches and zeros outside, and has its own last block and neck. On a small grid, a small angle
    moves no patch. Testing runs no copy.

    Outputs `feature`, `logits` and `embedding`. Training adds `rotated_features` [B, copies, D] and
    `rotated_logits`, with their means `mean_rotated_feature` and `mean_rotated_logits`.
    """

    def __init__(
        self,
        shapes: Shapes,
        classes: int,
        *,
        backbone: Factory[Backbone],
        copies: PositiveInt = 4,
        degrees: Annotated[float, Field(ge=0, le=180)] = 10.0,
    ) -> None:
        super().__init__()
        self.backbone = transformer_for(backbone, shapes["rgb"])
        last, width = self.backbone.last_block(), self.backbone.width
        self.backbone_copies = nn.ModuleList(deepcopy(last) for _ in range(copies))
        self.neck = Neck(width, classes)
        self.rotated_necks = nn.ModuleList(Neck(width, classes) for _ in range(copies))
        self.degrees = degrees

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        prefix, patches = self.backbone.before_last_block(*self.backbone.embed(batch["rgb"]))
        feature = self.backbone.last_block()(torch.cat([prefix, patches], dim=1))[:, 0]
        outputs = self.neck.outputs(feature)
        if not self.training:
            return outputs
        angles = torch.empty(len(self.backbone_copies)).uniform_(-self.degrees, self.degrees)
        rotated = [
            block(torch.cat([prefix, rotate(patches, self.backbone.grid, angle)], dim=1))[:, 0]
            for block, angle in zip(self.backbone_copies, angles.tolist(), strict=True)
        ]
        scores = [neck(each)[1] for neck, each in zip(self.rotated_necks, rotated, strict=True)]
        features, all_logits = torch.stack(rotated, dim=1), torch.stack(scores, dim=1)
        return outputs | {
            "rotated_features": features,
            "rotated_logits": all_logits,
            "mean_rotated_feature": features.mean(1),
            "mean_rotated_logits": all_logits.mean(1),
        }


def rotate(patches: Tensor, grid: Grid, degrees: float) -> Tensor:
    """Turn [B, N, D] anticlockwise on its grid: each place takes the nearest patch, or zeros."""
    sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    down, across = (torch.arange(side, device=patches.device) - (side - 1) / 2 for side in grid)
    row = (down[:, None] * cos + across * sin + (grid.rows - 1) / 2).round().long()
    column = (across * cos - down[:, None] * sin + (grid.columns - 1) / 2).round().long()
    inside = (row >= 0) & (row < grid.rows) & (column >= 0) & (column < grid.columns)
    return patches[:, ((row * grid.columns + column) * inside).flatten()] * inside.view(-1, 1)
