"""TransReID: camera embeddings, and local features from regrouped patches."""

from copy import deepcopy

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from frame import Backbone, Batch, Factory, FrameError, note
from frame_plugins.models.needs import transformer_for
from frame_wildlife.nn import Neck, Shapes


class TransReID(nn.Module):
    """A vision transformer with side information (SIE) and a jigsaw branch (JPM).

    SIE adds `camera_weight` times a camera's embedding to every token; an unknown camera adds
    nothing. JPM shifts the patches that enter the last block, interleaves so many `groups`, and
    cuts `chunks`, each of which passes one shared copy of that block. Outputs `feature`, `logits`,
    `patches`, `local_features` [B, chunks, D], `local_logits` and `embedding`, which joins the
    global feature and the local ones over their number: `before_neck`, or else after it.

    The `shift` counts the class token, so 5 moves the patches by 4. Patches that fill no chunk are
    left out. There is no viewpoint embedding: put the view in the column `camera` to get one.
    """

    jigsaw: Tensor

    def __init__(
        self,
        shapes: Shapes,
        classes: int,
        cameras: int = 1,
        restoring: bool = False,
        *,
        backbone: Factory[Backbone],
        camera_weight: NonNegativeFloat = 3.0,
        shift: PositiveInt = 5,
        groups: PositiveInt = 2,
        chunks: PositiveInt = 4,
        before_neck: bool = False,
    ) -> None:
        super().__init__()
        self.backbone = transformer_for(backbone, shapes["rgb"])
        self.backbone_copy = deepcopy(self.backbone.last_block())
        width, patches = self.backbone.width, self.backbone.grid.size
        if patches < chunks:
            raise FrameError(f"model.chunks is {chunks}, and an image has only {patches} patches")
        self.register_buffer("jigsaw", jigsaw(patches, shift, groups, chunks), persistent=False)
        self.neck = Neck(width, classes)
        self.local_necks = nn.ModuleList(Neck(width, classes) for _ in range(chunks))
        self.before_neck = before_neck
        self.camera_weight, self.cameras = camera_weight, None
        if camera_weight and cameras > 1:  # Number 0 stands for no camera, or a new one.
            self.cameras = nn.Embedding(cameras, width, padding_idx=0)
            nn.init.trunc_normal_(self.cameras.weight[1:], std=0.02)
        elif camera_weight and not restoring:
            note("The data names no cameras, so the camera embedding (SIE) is off.")

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        prefix, patches = self.backbone.before_last_block(*self.embed(batch, "rgb"))
        tokens = self.backbone.last_block()(torch.cat([prefix, patches], dim=1))
        normed, logits = self.neck(tokens[:, 0])
        local = [
            self.backbone_copy(torch.cat([prefix, patches[:, chunk]], dim=1))[:, 0]
            for chunk in self.jigsaw
        ]
        local_normed, local_logits = zip(
            *(neck(each) for neck, each in zip(self.local_necks, local, strict=True)), strict=True
        )
        whole, parts = (tokens[:, 0], tuple(local)) if self.before_neck else (normed, local_normed)
        joined = torch.cat([whole, torch.cat(parts, dim=1) / len(parts)], dim=1)
        return {
            "feature": tokens[:, 0],
            "logits": logits,
            "patches": tokens[:, prefix.shape[1] :],
            "local_features": torch.stack(local, dim=1),
            "local_logits": torch.stack(local_logits, dim=1),
            "embedding": F.normalize(joined.float()),
        }

    def embed(self, batch: Batch, key: str) -> tuple[Tensor, Tensor]:
        """The prefix and the patches of the image `key`, with the camera's embedding."""
        prefix, patches = self.backbone.embed(batch[key])
        if self.cameras is None or "camera" not in batch:
            return prefix, patches
        side = self.camera_weight * self.cameras(batch["camera"])[:, None]
        return prefix + side, patches + side


def jigsaw(patches: int, shift: int, groups: int, chunks: int) -> Tensor:
    """[chunks, patches // chunks]: the patches of each chunk."""
    order = torch.arange(patches).roll(1 - shift)  # The setting counts the class token.
    order = order[torch.arange(-(-patches // groups) * groups) % patches]
    interleaved = order.view(groups, -1).T.flatten()
    return interleaved[: patches // chunks * chunks].view(chunks, -1)
