"""CAL: attention maps that are judged against random ones."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from frame import Backbone, Batch, Factory, FrameError
from frame_plugins.models.needs import MapBackbone
from frame_wildlife.nn import Neck, Shapes, backbone_for


class CAL(nn.Module):
    """Counterfactual attention learning: a feature map, pooled under several attention `maps`.

    The maps are a 1 × 1 convolution, a batch norm and a ReLU. Bilinear pooling, a signed root, L2
    normalisation and a linear layer give `feature`; the neck gives `logits` and `embedding`.
    Training adds `effect`: the logits, less those that attention drawn from U(0, 2) gives, which
    does not enter the neck's running statistics.
    """

    def __init__(
        self, shapes: Shapes, classes: int, *, backbone: Factory[Backbone], maps: PositiveInt = 8
    ) -> None:
        super().__init__()
        self.backbone = backbone_for(backbone, shapes["rgb"])
        if not isinstance(self.backbone, MapBackbone):
            raise FrameError("this model needs a feature map; set model.backbone.use=resnet")
        width = self.backbone.width
        self.attention = nn.Sequential(
            nn.Conv2d(width, maps, 1, bias=False), nn.BatchNorm2d(maps), nn.ReLU()
        )
        self.reduce = nn.Linear(maps * width, width)
        self.neck = Neck(width, classes)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        features = self.backbone.feature_map(batch["rgb"])
        attention = self.attention(features)
        outputs = self.neck.outputs(self.reduce(bilinear_pool(features, attention)))
        if self.training:
            fake = self.reduce(bilinear_pool(features, 2 * torch.rand_like(attention)))
            # Not the neck itself, whose running statistics must describe real attention alone.
            norm = self.neck.norm
            fake = F.batch_norm(fake, None, None, norm.weight, norm.bias, True, eps=norm.eps)
            outputs["effect"] = outputs["logits"] - self.neck.classifier(fake)
        return outputs


def bilinear_pool(features: Tensor, attention: Tensor) -> Tensor:
    """[B, D, H, W] under [B, M, H, W] gives [B, M × D], with a signed root and at unit length."""
    weights = attention.flatten(2)
    pooled = (weights @ features.flatten(2).mT).flatten(1).float() / weights.shape[2]
    return F.normalize(pooled.sign() * (pooled.abs() + 1e-12).sqrt())
