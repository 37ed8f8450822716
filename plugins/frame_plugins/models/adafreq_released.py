"""AdaFreq's model, as the authors' released code computes it."""

import torch
from torch import Tensor, nn

from frame import Backbone, Batch, Factory, Selector
from frame_plugins.models.needs import transformer_for
from frame_plugins.models.selection import select, selector_for
from frame_wildlife.nn import Neck, Shapes, gather


class AdaFreqReleased(nn.Module):
    """`two_pass`, with the second pass of AdaFreq's released code, which departs from its paper.

    That pass reads the kept patches in the order of the grid, and then the class token. It has none
    of the backbone's positions, but a table of its own for the slots of that row. Its feature is
    what the first slot gives, which is a patch, and its `view_tokens` are the other slots. The last
    patch of the grid is never kept by attention.
    """

    def __init__(
        self,
        shapes: Shapes,
        classes: int,
        *,
        backbone: Factory[Backbone],
        selector: Factory[Selector] | None = None,
        view: str = "rgb_hf",
    ) -> None:
        super().__init__()
        self.view, self.optional_inputs = view, {"view": view}
        self.backbone = trunk = transformer_for(backbone, shapes["rgb"])
        self.grid, self.selector = trunk.grid, selector_for(selector, trunk)
        self.neck, self.view_neck = Neck(trunk.width, classes), Neck(trunk.width, classes)
        self.slots = nn.Parameter(torch.zeros(trunk.grid.size + 1, trunk.width))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        trunk = self.backbone
        if self.view not in batch:
            return self.neck.outputs(trunk(batch["rgb"]))
        first = trunk.encode(*trunk.embed(batch["rgb"]))
        attention = first.attention()
        attention[:, -1] = 0
        patches = trunk.model.patch_embed.proj(trunk.normalise(batch[self.view])).flatten(2).mT
        kept = select(self.selector, patches, lambda: attention, batch).positions.sort().values
        row = torch.cat([gather(patches, kept), trunk.model.cls_token.expand(len(kept), 1, -1)], 1)
        row = row + self.slots[: row.shape[1]]
        second = trunk.encode(row[:, :1], row[:, 1:])
        tokens = torch.cat([gather(first.patches, kept[:, 1:]), first.cls[:, None]], dim=1)
        return self.neck.outputs(first.cls) | {
            "view_feature": second.cls,
            "view_logits": self.view_neck(second.cls)[1],
            "tokens": tokens,
            "view_tokens": second.patches,
            "present": torch.ones_like(kept, dtype=torch.float32),
            "attention": attention,
            "kept": kept,
        }
