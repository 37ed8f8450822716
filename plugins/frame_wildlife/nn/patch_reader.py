"""What a vision transformer sees in each patch of one photo."""

from collections.abc import Mapping
from threading import Lock
from typing import Any

import numpy as np
import torch
from PIL import Image

import frame
from frame_wildlife.nn.vit import ViT

DEFAULT_BACKBONE = {"use": "timm", "name": "facebook/dinov2-small"}


class PatchReader:
    """The `backbone`, or else DINOv2, sees `size` pixels. It loads when it is first needed."""

    def __init__(
        self, registry: frame.Registry, backbone: Mapping[str, Any] | None, size: int
    ) -> None:
        self.registry, self.backbone, self.size = registry, backbone or DEFAULT_BACKBONE, size
        self._model: torch.nn.Module | None = None
        self._loading = Lock()

    def __call__(self, photo: Image.Image) -> tuple[np.ndarray, np.ndarray]:
        """Unit tokens [rows, columns, D], and the class token's attention to each."""
        pixels = np.array(photo.resize((self.size,) * 2, Image.Resampling.BICUBIC))
        model, image = self._loaded(), torch.from_numpy(pixels).permute(2, 0, 1)[None] / 255
        with torch.inference_mode():
            seen = model({"rgb": image})
        tokens = torch.nn.functional.normalize(seen["tokens"], dim=-1)
        return tokens.cpu().numpy(), seen["attention"].cpu().numpy()

    def _loaded(self) -> torch.nn.Module:
        with self._loading:
            if self._model is None:
                size = (self.size, self.size)
                with torch.random.fork_rng(devices=[]):  # A run must not depend on a cache's state.
                    model = self.registry.build("backbone", self.backbone, channels=3, size=size)
                if not isinstance(model, ViT):
                    raise frame.FrameError("the `backbone` must be a vision transformer")
                self._model = frame.accelerated(_Patches(model).eval())
            return self._model


class _Patches(torch.nn.Module):
    def __init__(self, model: ViT) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: frame.Batch) -> frame.Batch:
        model = self.model
        encoded = model.encode(*model.embed(batch["rgb"].to(frame.device_of(model))))
        return {
            "tokens": encoded.patches[0].reshape(*model.grid, -1),
            "attention": encoded.attention()[0].reshape(*model.grid),
        }
