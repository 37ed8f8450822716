"""AdaFreq's feature equilibrium loss."""

from typing import Literal

from torch import Tensor, nn
from torch.nn import functional as F


class Equilibrium(nn.Module):
    """Smooth L1 between two views' features, averaged within each sample (AdaFreq, eq. 8).

    The paper sums over the batch, so that the strength grows with the batch size. A third input
    [B, K] says which tokens count.
    """

    def __init__(self, *, reduction: Literal["sum", "mean"] = "sum") -> None:
        super().__init__()
        self.reduction = reduction

    def forward(self, original: Tensor, view: Tensor, present: Tensor | None = None) -> Tensor:
        errors = F.smooth_l1_loss(view, original, reduction="none")
        if present is not None:
            errors = (errors.mean(2) * present).sum(1) / present.sum(1)
        return errors.mean() * (len(original) if self.reduction == "sum" else 1)
