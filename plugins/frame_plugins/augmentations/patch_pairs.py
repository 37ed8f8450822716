import torch
from pydantic import NonNegativeFloat
from torch import Tensor
from torch.nn import functional as F

import frame

STRETCH, SHIFT, SHADE, NOISE = 0.09, 0.022, 0.4, 0.025


class VaryPairs:
    """Warp, blur and shade `rgb` and `partner` each in its own way, and mirror the two alike.

    A pair that is `aligned` differs already, and is warped with that strength. A point that is
    paired with `itself` needs more. This share of the patches is `blurred`.
    """

    def __init__(
        self,
        *,
        aligned: NonNegativeFloat = 0.6,
        itself: NonNegativeFloat = 1.3,
        blurred: frame.Fraction = 0.15,
    ) -> None:
        self.aligned, self.itself, self.blurred = aligned, itself, blurred

    def __call__(self, batch: frame.Batch) -> frame.Batch:
        strength = torch.where(batch["aligned"], self.aligned, self.itself)[:, None, None]
        # A mirror image is a coat too, though no animal's, so it multiplies the data.
        mirror = (torch.rand_like(strength.expand(-1, 2, 1)) < 0.5) * 2.0 - 1
        varied = {key: self._varied(batch[key], strength, mirror) for key in ("rgb", "partner")}
        return batch | varied

    def _varied(self, patches: Tensor, strength: Tensor, mirror: Tensor) -> Tensor:
        def normal(*shape: int) -> Tensor:
            return torch.randn(len(patches), *shape, device=patches.device)

        scale = torch.eye(2, device=patches.device) * (STRETCH * strength * normal(1, 1)).exp()
        linear = mirror * (scale + STRETCH * strength * normal(2, 2))
        warp = torch.cat([linear, SHIFT * strength * normal(2, 1)], dim=2)
        grid = F.affine_grid(warp, list(patches.shape), align_corners=False)
        marks = F.grid_sample(patches - 0.5, grid, align_corners=False)
        soft = torch.rand_like(strength)[..., None] < self.blurred
        marks = torch.where(soft, F.avg_pool2d(marks, 3, 1, 1), marks)
        shade = F.interpolate(1 + SHADE * normal(1, 5, 5), marks.shape[2:], mode="bilinear")
        return (0.5 + marks * shade.clamp(0) + NOISE * torch.randn_like(marks)).clamp(0, 1)
