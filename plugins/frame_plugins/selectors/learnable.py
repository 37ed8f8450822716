"""DViT's learnable mask."""

from collections.abc import Callable

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from frame import Fraction, Grid, Progress, Selection


class Learnable(nn.Module):
    """Keep the positions with the highest learned scores, the same for every image (DViT, eq. 1).

    In training, Gumbel `noise` lets every position be tried; it fades to nothing over the first
    `explore` of the stage. Scores are `speed` times their parameter, so that they learn that much
    faster than the other weights under any recipe's optimizer.
    """

    def __init__(
        self,
        grid: Grid,
        *,
        keep: Fraction = 0.25,
        speed: PositiveFloat = 100.0,
        noise: NonNegativeFloat = 1.0,
        explore: Fraction = 0.6,
    ) -> None:
        super().__init__()
        self.count = max(1, round(keep * grid.size))
        self.speed, self.noise, self.explore = speed, noise, explore
        self.temperature = noise
        self.scores = nn.Parameter(torch.randn(grid.size) * 1e-3 / speed)  # No ties to break.

    def set_progress(self, progress: Progress) -> None:
        self.temperature = self.noise * max(0.0, 1 - progress.fraction / self.explore)

    def forward(self, patches: Tensor, attention: Callable[[], Tensor]) -> Selection:
        return self._choose(self.scores.expand(patches.shape[0], -1))

    def _choose(self, scores: Tensor) -> Selection:
        scores = self.speed * scores
        if not self.training:
            return Selection(scores.topk(self.count).indices)
        gumbel = -torch.empty_like(scores).exponential_().clamp_min(1e-20).log()
        index = (scores.detach() + self.temperature * gumbel).topk(self.count).indices
        # Zero in value. Scaling the tokens instead would teach nothing: LayerNorm cancels a scale.
        return Selection(index, gate=(scores - scores.detach()).gather(1, index))
