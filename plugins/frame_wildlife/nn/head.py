"""What a head promises. A plugin offers one through the hook `frame_heads`."""

from typing import Protocol

from torch import Tensor


class Head(Protocol):
    """A module from a feature [B, D] and the raw context [B, C] to named outputs.

    Offered `width`. The softmax of its output `logits` is the prediction. The context is None where
    the data has none.
    """

    def __call__(self, feature: Tensor, context: Tensor) -> dict[str, Tensor]: ...
