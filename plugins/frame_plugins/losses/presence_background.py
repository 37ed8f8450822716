"""A balanced loss for each species, on its presences and its background (Zbinden et al. 2024)."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F


class PresenceBackground(nn.Module):
    """Binary cross-entropy on logits [B, species] or [B, copies, species], `present` and `absent`.

    Over the training sites, a species' presences weigh as much as its background, and the species
    counts as its presences to the `power`: at 0, a rare one counts as much as a common one. A
    fourth input [B, copies] or [B, copies, species] marks what each copy may learn from.
    """

    positive: Tensor
    negative: Tensor

    def __init__(
        self,
        presences: list[float],
        absences: list[float],
        *,
        power: Annotated[float, Field(ge=0, le=1)] = 0.5,
    ) -> None:
        super().__init__()
        counts = torch.tensor([presences, absences], dtype=torch.float32).clamp(min=1)
        share = counts[0] ** power / (counts[0] ** power).sum()
        positive, negative = share * counts.sum(0).max() / (2 * counts)
        self.register_buffer("positive", positive, persistent=False)
        self.register_buffer("negative", negative, persistent=False)

    def forward(
        self, logits: Tensor, present: Tensor, absent: Tensor, learns: Tensor | None = None
    ) -> Tensor:
        logits = logits.reshape(len(logits), -1, logits.shape[-1])
        positive, negative = (self.positive * present)[:, None], (self.negative * absent)[:, None]
        each = positive * F.softplus(-logits) + negative * F.softplus(logits)
        if learns is not None:
            each = each * learns.reshape(*each.shape[:2], -1)
        return each.sum(2).mean()
