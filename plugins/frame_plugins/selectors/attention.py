"""Selection by the class token's attention."""

from collections.abc import Callable

from torch import Tensor, nn

from frame import Fraction, Grid, Selection


class AttentionTopK(nn.Module):
    """Keep the patches that the class token attends to most (AdaFreq, eq. 6)."""

    def __init__(self, grid: Grid, *, keep: Fraction = 0.5) -> None:
        super().__init__()
        self.count = max(1, round(keep * grid.size))

    def forward(self, patches: Tensor, attention: Callable[[], Tensor]) -> Selection:
        return Selection(attention().topk(self.count).indices)
