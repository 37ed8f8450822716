"""Any loss, on a model that gives several features or logits for each sample."""

import torch
from torch import Tensor, nn

from frame import Factory, FrameError, Loss


class EachPart(nn.Module):
    """The mean of `loss` over the parts of its first input [B, parts, D]."""

    def __init__(self, *, loss: Factory[Loss]) -> None:
        super().__init__()
        self.loss = loss()

    def forward(self, parts: Tensor, *others: Tensor) -> Tensor:
        if parts.ndim < 3:
            raise FrameError(f"each_part needs an input [B, parts, D], not {list(parts.shape)}")
        return torch.stack([self.loss(part, *others) for part in parts.unbind(1)]).mean()
