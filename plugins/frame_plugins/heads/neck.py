from typing import Any

from torch import Tensor

from frame_wildlife.nn import Neck


class NeckHead(Neck):
    """BNNeck: a batch norm, whose result at unit length is the `embedding`, and a classifier."""

    def forward(self, feature: Tensor, context: Tensor | None = None) -> Any:
        return self.outputs(feature)
