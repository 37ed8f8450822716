"""Hosting any fusion inside a transformer's blocks."""

from collections.abc import Callable
from typing import Literal

from torch import Tensor, nn

from frame import Factory, FrameError, Fusion, TokenBackbone

Placement = Literal["after", "before", "beside"]


class BlockFusion(nn.Module):
    """A fusion on a residual path in each chosen block, placed relative to its attention.

    Each path ends in a projection that starts at zero, so pretrained blocks begin undisturbed.
    """

    def __init__(
        self,
        fusion: Factory[Fusion],
        backbone: TokenBackbone,
        context_width: int,
        blocks: list[int] | None,
        placement: Placement,
    ) -> None:
        super().__init__()
        self.placement, width = placement, backbone.width
        chosen = range(backbone.depth) if blocks is None else blocks
        if max(chosen, default=0) >= backbone.depth:
            raise FrameError(f"model.fusion_blocks: the blocks are 0 to {backbone.depth - 1}")
        self.paths = nn.ModuleDict({str(n): _Path(fusion, width, context_width) for n in chosen})

    def forward(
        self, context: Tensor, block: int, tokens: Tensor, attend: Callable[[Tensor], Tensor]
    ) -> Tensor:
        if str(block) not in self.paths:
            return tokens + attend(tokens)
        path = self.paths[str(block)]
        if self.placement == "beside":
            return tokens + attend(tokens) + path(tokens, context)
        if self.placement == "before":
            tokens = tokens + path(tokens, context)
            return tokens + attend(tokens)
        tokens = tokens + attend(tokens)
        return tokens + path(tokens, context)


class _Path(nn.Module):
    def __init__(self, fusion: Factory[Fusion], width: int, context_width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.fusion = fusion(width=width, context_width=context_width)
        self.up = nn.Linear(getattr(self.fusion, "out_width", width), width)
        nn.init.zeros_(self.up.weight)
        nn.init.zeros_(self.up.bias)

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        return self.up(self.fusion(self.norm(tokens), context))
