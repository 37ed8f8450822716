"""The answer that needs no input."""

import torch
from torch import Tensor, nn

from frame import Batch


class MostFrequent(nn.Module):
    """Give every sample the classes' shares of the training rows.

    Outputs `logits`, and the `counts` behind them, which the loss `tally` raises.
    """

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.counts = nn.Parameter(torch.zeros(classes))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        counts = self.counts.repeat(batch["context"].shape[0], 1)
        return {"counts": counts, "logits": counts.clamp_min(1e-12).log()}
