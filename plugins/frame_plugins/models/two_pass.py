"""AdaFreq's model, and the plain baseline inside it."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from frame import Backbone, Batch, Factory, Selection, Selector
from frame_plugins.models.parts import Neck, Shapes, backbone_for, gather, require_tokens


class TwoPass(nn.Module):
    """One backbone reads the photo, and then the selected patches of a second `view` of it.

    Outputs `feature`, `logits` and the unit-length `embedding`. A batch that holds the view, as an
    augmentation writes it in training, also gives `view_feature`, `view_logits`, `kept`,
    `attention`, and the kept patches' features from each pass, `tokens` and `view_tokens`.
    `view_positions` gives the second pass a position table of its own.
    """

    def __init__(
        self,
        shapes: Shapes,
        classes: int,
        *,
        backbone: Factory[Backbone],
        view: str | None = None,
        selector: Factory[Selector] | None = None,
        view_positions: bool = False,
    ) -> None:
        super().__init__()
        self.backbone = backbone_for(backbone, shapes["rgb"])
        width, self.view = self.backbone.width, view
        self.neck = Neck(width, classes)
        if view is not None:
            require_tokens(self.backbone, "view")
            self.grid = grid = self.backbone.grid
            self.view_neck = Neck(width, classes)
            self.selector = selector(grid=grid, width=width) if selector else None
            self.view_offsets = nn.Parameter(torch.zeros(grid.size, width)) if view_positions else 0

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        if self.view is None or self.view not in batch:
            return self._identify(self.backbone(batch["rgb"]))
        first = self.backbone.encode(*self.backbone.embed(batch["rgb"]))
        attention = first.attention()
        prefix, patches = self.backbone.embed(batch[self.view])
        patches = patches + self.view_offsets
        if self.selector is None:
            every = torch.arange(patches.shape[1], device=patches.device)
            index, gate = Selection(every.expand(patches.shape[0], -1))
        else:
            index, gate = self.selector(patches, lambda: attention)
        second = self.backbone.encode(prefix, gather(patches, index), gate)
        return self._identify(first.cls) | {
            "view_feature": second.cls,
            "view_logits": self.view_neck(second.cls)[1],
            "tokens": gather(first.patches, index),
            "view_tokens": second.patches,
            "attention": attention,
            "kept": index,
        }

    def _identify(self, feature: Tensor) -> dict[str, Tensor]:
        normed, logits = self.neck(feature)
        return {"feature": feature, "logits": logits, "embedding": F.normalize(normed.float())}
