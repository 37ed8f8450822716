import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

import frame
from frame import Batch, Factory
from frame_wildlife.nn import Shapes


class PointNet(nn.Module):
    """A descriptor of `width` numbers for the patch around a point, and one for its `partner`.

    The `backbone` does not see the patch's `margin`, from which an augmentation draws. A second
    `view` of the patch, as an augmentation writes it in training, gives `view_embedding`.
    """

    def __init__(
        self,
        shapes: Shapes,
        *,
        backbone: Factory[frame.Backbone],
        width: PositiveInt = 48,
        margin: NonNegativeInt = 4,
        view: str | None = None,
    ) -> None:
        super().__init__()
        channels, side, _ = shapes["rgb"]
        if side <= 2 * margin:
            raise frame.FrameError(f"model.margin: {margin} leaves nothing of a patch of {side}")
        self.inner = slice(margin, side - margin)
        self.outputs = {"rgb": "embedding", "partner": "partner_embedding"}
        self.outputs |= {view: "view_embedding"} if view else {}
        self.optional_inputs = {"view": view} if view else {}
        self.backbone = backbone(channels=channels, size=(side - 2 * margin,) * 2)
        self.head = nn.Sequential(
            nn.Dropout(0.1),
            nn.Linear(self.backbone.width, width, bias=False),
            nn.BatchNorm1d(width, affine=False),
        )

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        given = [key for key in self.outputs if key in batch]
        patches = torch.cat([batch[key] for key in given])[..., self.inner, self.inner]
        vectors = F.normalize(self.head(self.backbone(patches))).unflatten(0, (len(given), -1))
        return {self.outputs[key]: vectors[at] for at, key in enumerate(given)}
