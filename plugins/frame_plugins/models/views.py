"""Test-time views: the mean of a model's outputs over turned and mirrored images."""

from collections.abc import Callable, Iterable
from typing import Literal

import torch
from torch import Tensor

from frame import Batch

Views = Literal["one", "half_turn", "quarter_turns", "turns_and_mirrors"]

# Each view is (swap the axes, the axes to reverse). The first four keep left and right apart.
_SYMMETRIES = [(False, ()), (False, (2, 3)), (True, (2,)), (True, (3,))]
_SYMMETRIES += [(not swap, axes) for swap, axes in _SYMMETRIES]
_COUNTS = {"one": 1, "half_turn": 2, "quarter_turns": 4, "turns_and_mirrors": 8}


def over_views(
    forward: Callable[[Batch], dict[str, Tensor]], batch: Batch, images: Iterable[str], views: Views
) -> dict[str, Tensor]:
    """Outputs that are no floats, such as positions, are those of the images as they came."""
    if views == "one":
        return forward(batch)
    seen = [
        forward(batch | {key: _view(batch[key], *symmetry) for key in images})
        for symmetry in _SYMMETRIES[: _COUNTS[views]]
    ]
    return {
        key: torch.stack([each[key] for each in seen]).mean(0) if v.is_floating_point() else v
        for key, v in seen[0].items()
    }


def _view(image: Tensor, swap: bool, axes: tuple[int, ...]) -> Tensor:
    image = image.transpose(2, 3) if swap else image
    return image.flip(axes) if axes else image
