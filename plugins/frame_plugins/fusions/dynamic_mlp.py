"""Dynamic MLP (Yang et al., 2022)."""

from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

Variant = Literal["A", "B", "C"]


class DynamicMLP(nn.Module):
    """Project features through two layers whose weights the context generates, with a residual.

    Variant A generates them directly, B embeds both inputs first, and C shows each path both.
    """

    def __init__(
        self,
        width: int,
        context_width: int,
        *,
        variant: Variant = "C",
        inner: PositiveInt = 256,
        hidden: PositiveInt = 64,
    ) -> None:
        super().__init__()
        self.enter = nn.Linear(width, inner)
        self.narrow = _DynamicBlock(inner, hidden, context_width, variant)
        self.widen = _DynamicBlock(hidden, inner, context_width, variant)
        self.leave = nn.Sequential(nn.Linear(inner, width), nn.LayerNorm(width))

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        return x + self.leave(self.widen(self.narrow(self.enter(x), context), context))


class _DynamicBlock(nn.Module):
    def __init__(self, width: int, out: int, context_width: int, variant: Variant) -> None:
        super().__init__()
        self.joined, self.shape = variant == "C", (width, out)
        both, deep = width + context_width, variant != "A"
        self.embed_x = _layer(both if self.joined else width, width) if deep else nn.Identity()
        self.embed_context = (
            _layer(both if self.joined else context_width, context_width) if deep else nn.Identity()
        )
        self.generate = nn.Linear(context_width, width * out)
        self.finish = nn.Sequential(
            nn.LayerNorm(out), nn.ReLU(), *(_layer(out, out) if deep else ())
        )

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        if self.joined:
            # One matrix for each sample: among several tokens, their mean speaks for the image.
            x, context = (
                torch.cat([x, context[:, None].expand(-1, x.shape[1], -1)], dim=2),
                torch.cat([x.mean(1), context], dim=1),
            )
        matrix = self.generate(self.embed_context(context)).unflatten(1, self.shape)
        return self.finish(self.embed_x(x) @ matrix)


def _layer(width: int, out: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, out), nn.LayerNorm(out), nn.ReLU())
