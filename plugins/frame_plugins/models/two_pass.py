"""AdaFreq's model, and the plain baseline inside it."""

import torch
from torch import Tensor, nn

from frame import Backbone, Batch, Factory, FrameError, Selector, TokenBackbone
from frame_plugins.models.selection import select
from frame_plugins.models.views import Views, over_views
from frame_wildlife.nn import Neck, Shapes, backbone_for, gather, require_tokens


class TwoPass(nn.Module):
    """One backbone reads the photo, and then the selected patches of a second `view` of it.

    Outputs `feature`, `logits` and the unit-length `embedding`. A batch that holds the view, as an
    augmentation writes it in training, also gives `view_feature`, `view_logits`, `kept`,
    `attention`, and the kept patches' features from each pass, `tokens` and `view_tokens`, with
    `present` at 0 for padding. `view_positions` gives the second pass a position table of its own.
    Outside training, outputs are averaged over the `test_views` of the photo.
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
        test_views: Views = "one",
    ) -> None:
        super().__init__()
        self.test_views = test_views
        self.backbone = backbone_for(backbone, shapes["rgb"])
        width, self.view = self.backbone.width, view
        self.neck = Neck(width, classes)
        if view is not None:
            require_tokens(self.backbone, "view")
            self.grid = grid = self.backbone.grid
            self.view_neck = Neck(width, classes)
            self.selector = selector(grid=grid, width=width) if selector else None
            self.reads = getattr(self.selector, "reads", ())
            self.view_offsets = nn.Parameter(torch.zeros(grid.size, width)) if view_positions else 0

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        if self.view is not None and self.view in batch:
            return self._both_passes(batch["rgb"], batch[self.view], batch)
        views = "one" if self.training else self.test_views
        seen = over_views(lambda b: {"feature": self.backbone(b["rgb"])}, batch, ["rgb"], views)
        return self.neck.outputs(seen["feature"])

    def attention_maps(self, batch: Batch) -> Tensor:
        if not isinstance(self.backbone, TokenBackbone):
            raise FrameError("attention maps need a run whose backbone is a vision transformer")
        encoded = self.backbone.encode(*self.backbone.embed(batch["rgb"]))
        return encoded.attention().unflatten(1, self.backbone.grid)

    def _both_passes(self, photo: Tensor, view: Tensor, batch: Batch) -> dict[str, Tensor]:
        first = self.backbone.encode(*self.backbone.embed(photo))
        attention = first.attention()
        prefix, patches = self.backbone.embed(view)
        read = (batch[key] for key in self.reads)
        kept = select(self.selector, patches + self.view_offsets, lambda: attention, *read)
        second = self.backbone.encode(prefix, kept.patches, kept.gate)
        return self.neck.outputs(first.cls) | {
            "view_feature": second.cls,
            "view_logits": self.view_neck(second.cls)[1],
            "tokens": gather(first.patches, kept.positions),
            "view_tokens": second.patches,
            "present": kept.present,
            "attention": attention,
            "kept": kept.positions,
        }
