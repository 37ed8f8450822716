"""Heads: where a feature, and for some methods the context, become scores for classes."""

from typing import Protocol

from torch import Tensor, nn


class Head(Protocol):
    """A module from a feature [B, D] and the raw context [B, C] to named outputs.

    Offered `width`. The softmax of its output `logits` is the prediction.
    """

    def __call__(self, feature: Tensor, context: Tensor) -> dict[str, Tensor]: ...


class Linear(nn.Module):
    """One linear layer on the feature."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(width, classes)
        nn.init.normal_(self.classifier.weight, std=0.001)

    def forward(self, feature: Tensor, context: Tensor) -> dict[str, Tensor]:
        return {"logits": self.classifier(feature)}
