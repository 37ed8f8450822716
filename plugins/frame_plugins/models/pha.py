"""PHA: TransReID, with two more passes over the patches that are rich in detail."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F

from frame import Batch, Fraction
from frame_plugins.models.transreid import TransReID
from frame_wildlife.nn import Neck, Shapes, gather


class PHA(TransReID):
    """As `transreid`, and in training also the share `keep` of patches with most marked detail.

    They are read from the photo and from its quantised copy, both of which `haar_quantise` gives.
    That adds `kept`, `detail_feature`, `detail_logits`, `quantised_feature` and `quantised_logits`.
    Each of the two passes has its own neck.
    """

    def __init__(
        self, shapes: Shapes, classes: int, *args: Any, keep: Fraction = 0.4, **kwargs: Any
    ) -> None:
        super().__init__(shapes, classes, *args, **kwargs)
        self.count = max(1, round(keep * self.backbone.grid.size))
        self.subset_necks = nn.ModuleDict(
            {name: Neck(self.backbone.width, classes) for name in ("detail", "quantised")}
        )

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        outputs = super().forward(batch)
        if "marked" not in batch:
            return outputs
        marked = batch["marked"].float()
        # MPS pools only to a size that divides the input's, which overlapping patches seldom give.
        share = F.adaptive_avg_pool2d(marked.cpu() if marked.is_mps else marked, self.backbone.grid)
        outputs["kept"] = share.flatten(1).topk(self.count).indices.to(marked.device)
        for name, key in {"detail": "rgb", "quantised": "rgb_quantised"}.items():
            prefix, patches = self.embed(batch, key)
            kept = gather(patches, outputs["kept"])
            feature = self.backbone.encode(prefix, kept, class_only=True).cls
            outputs[f"{name}_feature"] = feature
            outputs[f"{name}_logits"] = self.subset_necks[name](feature)[1]
        return outputs
