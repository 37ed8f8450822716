"""CLIP-ReID: a learnt description of each identity guides the image encoder."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from frame import Backbone, Batch, Factory, Progress
from frame_plugins.models.needs import require_text
from frame_wildlife.nn import Neck, Shapes, backbone_for

TEXTS_AT_ONCE = 256


class ClipReID(nn.Module):
    """CLIP with the text "A photo of a ... `noun`." for each identity, around learnt `tokens`.

    The stage called `prompt_stage` outputs `projected` and its identity's `text`. It encodes each
    photo once, so give it no augmentation. Other stages output `feature`, `logits`, `projected`,
    `projected_logits`, `embedding`, and in training `text_logits` against the finished texts.
    """

    sentence: Tensor

    def __init__(
        self,
        shapes: Shapes,
        classes: int,
        *,
        backbone: Factory[Backbone],
        noun: str = "animal",
        tokens: PositiveInt = 4,
        prompt_stage: str = "prompts",
    ) -> None:
        super().__init__()
        self.backbone = clip = require_text(backbone_for(backbone, shapes["rgb"]))
        self.start = len(clip.words("A photo of a")) - 1  # Less the end token.
        self.register_buffer(
            "sentence", clip.words(f"A photo of a {'X ' * tokens}{noun}.").detach()
        )
        self.prompts = nn.Parameter(0.02 * torch.randn(classes, tokens, self.sentence.shape[1]))
        self.neck = Neck(clip.width, classes)
        self.projected_neck = Neck(clip.joint_width, classes)
        self.prompt_stage, self.progress = prompt_stage, Progress("", 0, 0.0)
        self._photos: dict[int, Tensor] = {}
        self._texts: Tensor | None = None

    def set_progress(self, progress: Progress) -> None:
        # What was encoded at the very start may predate the weights of a resumed run.
        if progress.stage != self.progress.stage or self.progress.fraction == 0:
            self._photos, self._texts = {}, None
        self.progress = progress

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        if self.training and self.progress.stage == self.prompt_stage:
            return {"projected": self._encoded_once(batch), "text": self.describe(batch["label"])}
        feature = self.backbone(batch["rgb"])
        projected = self.backbone.project(feature)
        outputs = {
            "feature": feature,
            "logits": self.neck(feature)[1],
            "projected": projected,
            "projected_logits": self.projected_neck(projected)[1],
            "embedding": F.normalize(torch.cat([feature.float(), projected.float()], dim=1)),
        }
        if self.training:
            outputs["text_logits"] = projected @ self._all_texts().T
        return outputs

    def describe(self, label: Tensor) -> Tensor:
        """[B, joint width]: the text feature of each identity."""
        words = self.sentence.repeat(len(label), 1, 1)
        words[:, self.start : self.start + self.prompts.shape[1]] = self.prompts[label]
        return self.backbone.read(words)

    @torch.no_grad()
    def _encoded_once(self, batch: Batch) -> Tensor:
        rows = batch["index"].tolist()
        if new := [place for place, row in enumerate(rows) if row not in self._photos]:
            encoded = self.backbone.project(self.backbone(batch["rgb"][new]))
            self._photos.update(zip((rows[place] for place in new), encoded, strict=True))
        return torch.stack([self._photos[row] for row in rows])

    @torch.no_grad()
    def _all_texts(self) -> Tensor:
        if self._texts is None:
            labels = torch.arange(len(self.prompts), device=self.prompts.device)
            self._texts = torch.cat([self.describe(each) for each in labels.split(TEXTS_AT_ONCE)])
        return self._texts
