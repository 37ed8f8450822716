"""Learning where species occur from records of presence alone (Mac Aodha et al., 2019)."""

from pydantic import PositiveFloat
from torch import Tensor, nn
from torch.nn import functional as F


class Presence(nn.Module):
    """Binary cross-entropy for each class, on logits at records, logits at background points, and
    labels. The recorded class counts `positive` times, by default the number of classes. Every
    other class there, and every class in the background, counts as absent.
    """

    def __init__(self, *, positive: PositiveFloat | None = None) -> None:
        super().__init__()
        self.positive = positive

    def forward(self, logits: Tensor, background: Tensor, label: Tensor) -> Tensor:
        classes = logits.shape[1]
        present = (self.positive or classes) * F.softplus(-logits)
        recorded = present.where(F.one_hot(label, classes).bool(), F.softplus(logits))
        return recorded.mean() + F.softplus(background).mean()
