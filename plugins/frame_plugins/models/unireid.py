"""UniReID, after the abstract of its paper."""

from collections.abc import Sequence
from pathlib import Path

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.transforms.functional import to_tensor

from frame import Backbone, Batch, Factory, FrameError, note, suggest
from frame_plugins.models.needs import require_text
from frame_wildlife.nn import Neck, Shapes, backbone_for
from frame_wildlife.photos import PHOTO_SUFFIXES, read_square


class UniReID(nn.Module):
    """CLIP with visual `prompts` made from a few photos, and attention that follows a `text`.

    `text` says what tells the target species' individuals apart, and `training_texts` says so for
    training domains, by name. `guides` is a folder of the target species, whose first `guide_count`
    photos are saved with the weights; without it, training photos are. In training, each domain's
    photos in the batch are its guides. Outputs `feature`, `logits`, `embedding` and `attention`.

    An MLP turns the guides' mean feature into the prompts, which enter beside the patches. Each
    patch is weighted by the softmax of its cosine with the text, and the sum is added to the class
    token. The target is fixed when the run starts, so another target takes another run.
    """

    texts: Tensor
    guides: Tensor

    def __init__(
        self,
        shapes: Shapes,
        classes: int,
        domain_names: Sequence[str] = (),
        restoring: bool = False,
        *,
        backbone: Factory[Backbone],
        text: str,
        training_texts: dict[str, str] | None = None,
        guides: Path | None = None,
        guide_count: PositiveInt = 4,
        prompts: PositiveInt = 4,
        temperature: PositiveFloat = 0.07,
    ) -> None:
        super().__init__()
        self.backbone = clip = require_text(backbone_for(backbone, shapes["rgb"]))
        training_texts = training_texts or {}
        for name in training_texts.keys() - set(domain_names):
            hint = suggest(name, domain_names) if domain_names else "the data names none"
            raise FrameError(f"model.training_texts: no training domain '{name}'; {hint}")
        texts = [*(training_texts.get(name, text) for name in domain_names), text]
        with torch.no_grad():  # [domains + 1, joint width], with the target's last.
            self.register_buffer(
                "texts", torch.cat([clip.read(clip.words(t)[None]) for t in texts])
            )
        del clip.text

        self.register_buffer("guides", torch.zeros(guide_count, *shapes["rgb"]))
        self.borrows_guides, self.temperature = guides is None, temperature
        if not restoring and guides is None:
            note("No model.guides are given, so training photos stand for the target species.")
        elif not restoring and guides is not None:
            self.guides.copy_(_read_guides(guides, guide_count, shapes["rgb"][1]))
        width = clip.width
        self.prompter = nn.Sequential(
            nn.Linear(width, width // 4),
            nn.GELU(),
            nn.Linear(width // 4, prompts * width),
            nn.Unflatten(-1, (prompts, width)),
        )
        self.neck = Neck(width, classes)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        image = batch["rgb"]
        if self.training:
            domains, place = batch["domain"].unique(return_inverse=True)
            prompts = torch.stack(
                [self._prompts(self._some(image[batch["domain"] == each])) for each in domains]
            )[place]
            text = self.texts[batch["domain"], None]
            if self.borrows_guides:
                self.guides.copy_(self._some(image))
        else:
            prompts, text = (
                self._prompts(self.guides).expand(image.shape[0], -1, -1),
                self.texts[-1],
            )
        cls, patches = self.backbone.see(image, prompts)
        likeness = F.cosine_similarity(self.backbone.project(patches).float(), text, dim=-1)
        attention = (likeness / self.temperature).softmax(1)
        feature = cls + (attention[:, None] @ patches)[:, 0]
        return self.neck.outputs(feature) | {"attention": attention}

    def _prompts(self, guides: Tensor) -> Tensor:
        """[prompts, D]"""
        with torch.no_grad():
            species = self.backbone(guides).mean(0)
        return self.prompter(species)

    def _some(self, images: Tensor) -> Tensor:
        """As many random images as there are guides, with repeats only if there are too few."""
        return images[torch.randperm(len(images))[torch.arange(len(self.guides)) % len(images)]]


def _read_guides(folder: Path, count: int, size: int) -> Tensor:
    files = sorted(file for file in folder.rglob("*") if file.suffix.lower() in PHOTO_SUFFIXES)
    if len(files) < count:
        raise FrameError(
            f"model.guides: {folder} holds {len(files)} photos, and model.guide_count is {count}"
        )
    return torch.stack([to_tensor(read_square(file, None, size)) for file in files[:count]])
