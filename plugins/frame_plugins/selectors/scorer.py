"""DViT's mask, made to depend on the image."""

from collections.abc import Callable, Mapping, Sequence

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from frame import Fraction, Grid, Selection
from frame_plugins.selectors.learnable import Learnable


class Scorer(Learnable):
    """As `learnable`, with a score from a small network added to each position's.

    The network reads the patch, and the context where the data has one. It starts at zero. At a
    high `speed`, the positions' scores wander and drown the network's.
    """

    def __init__(
        self,
        grid: Grid,
        width: int,
        shapes: Mapping[str, Sequence[int]] | None = None,
        *,
        keep: Fraction = 0.25,
        speed: PositiveFloat = 20.0,
        noise: NonNegativeFloat = 1.0,
        explore: Fraction = 0.6,
        hidden: PositiveInt = 32,
    ) -> None:
        super().__init__(grid, keep=keep, speed=speed, noise=noise, explore=explore)
        context = (shapes or {}).get("context")
        self.reads = ("context",) if context else ()
        self.patch = nn.Linear(width, hidden)
        self.context = nn.Linear(context[0], hidden, bias=False) if context else None
        self.weights = nn.Parameter(self.scores.new_zeros(hidden))

    def forward(
        self, patches: Tensor, attention: Callable[[], Tensor], context: Tensor | None = None
    ) -> Selection:
        # Detached, so that the backbone does not reshape its patches to please the scorer.
        # Normalised over the whole image, so that a patch that stands out still does.
        hidden = self.patch(F.layer_norm(patches.detach(), patches.shape[1:]))
        if self.context is not None:
            hidden = hidden + self.context(context)[:, None]
        own = (F.gelu(hidden) * self.weights).mean(-1)
        return self._choose(self.scores + own)
