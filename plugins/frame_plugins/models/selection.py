"""Hosting any selector in a model."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from frame import Batch, Factory, FrameError, Selector, TokenBackbone
from frame_wildlife.nn import gather


class Kept(NamedTuple):
    positions: Tensor
    """[B, K]. Padding repeats a position that is kept."""
    gate: Tensor | None
    present: Tensor
    """[B, K]: 1 for a patch and 0 for padding."""

    def of(self, patches: Tensor) -> Tensor:
        """[B, K, D], with zeros as padding, so that no fusion can read a dropped patch."""
        kept = gather(patches, self.positions)
        return kept if self.gate is None else kept * self.present[..., None]


def selector_for(selector: Factory[Selector] | None, backbone: TokenBackbone) -> Any:
    return selector and selector(grid=backbone.grid, width=backbone.width)


def select(selector: Any, patches: Tensor, attention: Callable[[], Tensor], batch: Batch) -> Kept:
    """With no selector, every patch is kept."""
    reads = getattr(selector, "reads", ())
    for key in (key for key in reads if key not in batch):
        raise FrameError(f"model.selector reads '{key}', and the batch has {', '.join(batch)}")
    every = torch.arange(patches.shape[1], device=patches.device).expand(patches.shape[0], -1)
    read = (batch[key] for key in reads)
    index, gate = (every, None) if selector is None else selector(patches, attention, *read)
    if gate is None:
        return Kept(index, None, torch.ones_like(index, dtype=torch.float32))
    present = gate > -torch.inf
    positions = torch.where(present, index, index.gather(1, gate.argmax(1, keepdim=True)))
    return Kept(positions, gate, present.float())
