"""Pieces that several models share."""

from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F

from frame import Backbone, Factory, FrameError, TokenBackbone

Shapes = Mapping[str, Sequence[int]]


class Neck(nn.Module):
    """BNNeck: batch norm with no shift, and a classifier with no bias."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(width)
        self.norm.bias.requires_grad_(False)
        # Photos that have no names give no class.
        self.classifier = nn.Linear(width, max(1, classes), bias=False)
        nn.init.normal_(self.classifier.weight, std=0.001)

    def forward(self, feature: Tensor) -> tuple[Tensor, Tensor]:
        """The feature after the norm, and the logits."""
        normed = self.norm(feature)
        return normed, self.classifier(normed)

    def outputs(self, feature: Tensor) -> dict[str, Tensor]:
        """A model's usual `feature`, `logits` and unit-length `embedding`."""
        normed, logits = Neck.forward(self, feature)
        return {"feature": feature, "logits": logits, "embedding": F.normalize(normed.float())}


def backbone_for(backbone: Factory[Backbone], shape: Sequence[int]) -> Any:
    """The backbone for images of this shape [C, H, W]."""
    return backbone(channels=shape[0], size=tuple(shape[1:]))


def require_tokens(backbone: object, key: str) -> None:
    if not isinstance(backbone, TokenBackbone):
        raise FrameError(
            f"model.{key} needs a backbone with tokens, such as a vision transformer; change"
            f" model.backbone, or set model.{key}=null"
        )


def gather(tokens: Tensor, index: Tensor) -> Tensor:
    """[B, N, D] at [B, K] gives [B, K, D]."""
    return tokens.gather(1, index[..., None].expand(-1, -1, tokens.shape[2]))
