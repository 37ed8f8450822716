from typing import Annotated, Any

import cv2
import numpy as np
import torch
from PIL import Image
from pydantic import Field

import frame
from frame import Factory
from frame_plugins.locators.salient import apart, outlined
from frame_wildlife.nn import Animal, PatchReader


class SelectedLocator:
    """The animal is where a `selector` keeps patches, as it is for AdaFreq's second pass.

    `backbone` is any vision transformer, which sees `size` pixels. The selector is not trained. It
    always keeps some patches, so this finds one animal in every photo, and never calls one empty.
    """

    def __init__(
        self,
        registry: frame.Registry,
        *,
        selector: Factory[frame.Selector] = frame.use("attention_topk", keep=0.3),
        size: Annotated[int, Field(ge=56, le=1024)] = 280,
        backbone: dict[str, Any] | None = None,
    ) -> None:
        self.selector, self.patches = selector, PatchReader(registry, backbone, size)
        self.signature = f"selected 1: {selector.dump()} {size} {self.patches.backbone}"

    def locate(self, photo: Image.Image) -> list[Animal]:
        tokens, attention = map(torch.from_numpy, self.patches(photo))
        select = self.selector(grid=frame.Grid(*attention.shape), width=tokens.shape[-1])
        with torch.no_grad():
            index, gate = select(tokens.flatten(0, 1)[None], lambda: attention.flatten()[None])
        kept = np.zeros(attention.shape, np.float32)
        kept.flat[index if gate is None else index[gate > -torch.inf]] = 1
        share = cv2.GaussianBlur(kept, (0, 0), 1)  # The kept patches are speckled.
        figure = outlined(3 * share / share.max() - 1, photo)
        return apart(figure, 1)[:1]
