"""A loss for sites that hold several species at once."""

from torch import Tensor, nn
from torch.nn import functional as F

from frame import FrameError


class MultiLabel(nn.Module):
    """Binary cross-entropy of logits and labels [B, classes] of 0 or 1, for each species present.

    A mean over all classes would shrink with the thousands that are absent.
    """

    def forward(self, logits: Tensor, label: Tensor) -> Tensor:
        if label.shape != logits.shape:
            raise FrameError("the loss multi_label needs data with a set of species at each site")
        total = F.binary_cross_entropy_with_logits(logits.float(), label.float(), reduction="sum")
        return total / label.sum().clamp_min(1)
