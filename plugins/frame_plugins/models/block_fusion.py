"""Hosting any fusion inside a transformer's blocks."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from torch import Tensor, nn

from frame import Factory, FrameError, Fusion, TokenBackbone

Placement = Literal["after", "before", "beside"]


class BlockFusion(nn.Module):
    """A fusion on a residual path in each chosen block, as the host's `options` place it.

    Each path ends in a projection that starts at zero, so pretrained blocks begin undisturbed.
    """

    def __init__(self, backbone: TokenBackbone, options: Any) -> None:
        super().__init__()
        self.placement: Placement = options.fusion_placement
        path = partial(_Path, options.block_fusion, backbone.width, options.context.width)
        chosen = range(backbone.depth) if options.fusion_blocks is None else options.fusion_blocks
        if max(chosen, default=0) >= backbone.depth:
            raise FrameError(f"model.fusion_blocks: the blocks are 0 to {backbone.depth - 1}")
        self.paths = nn.ModuleDict({str(n): path() for n in chosen})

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
