from collections.abc import Callable

from torch import Tensor, nn
from torch.nn import functional as F

import frame


class EdgeEnergy(nn.Module):
    """Keep the patches that differ most from the mean of their neighbourhood on the grid."""

    def __init__(self, grid: frame.Grid, *, keep: frame.Fraction = 0.5) -> None:
        super().__init__()
        self.grid, self.count = grid, max(1, round(keep * grid.size))

    def forward(self, patches: Tensor, attention: Callable[[], Tensor]) -> frame.Selection:
        image = patches.detach().float().mT.unflatten(2, self.grid)  # [B, D, rows, columns]
        around = F.avg_pool2d(image, 3, stride=1, padding=1, count_include_pad=False)
        energy = (image - around).square().sum(1).flatten(1)
        return frame.Selection(energy.topk(self.count).indices)
