"""Kornia, on the device."""

from typing import Annotated, Any

import kornia.augmentation as K
import torch
from pydantic import AfterValidator
from torch import Tensor, nn

from frame import Batch
from frame_plugins.augmentations.named import Transforms, build, image_keys


def _valid(transforms: Transforms) -> Transforms:
    build(K, K.AugmentationBase2D, transforms)
    return transforms


class Kornia(nn.Module):
    """Kornia's `transforms`, by name and in order, on each batch.

    All `keys` (by default `rgb` and `nir`) get the same geometry. Changes of colour are drawn for
    each key apart, and see a single band as grey.
    """

    def __init__(
        self,
        *,
        transforms: Annotated[Transforms, AfterValidator(_valid)],
        keys: list[str] | None = None,
    ) -> None:
        super().__init__()
        self.transforms = nn.ModuleList(build(K, K.AugmentationBase2D, transforms))
        self.keys = keys

    def forward(self, batch: Batch) -> Batch:
        keys = image_keys(self.keys, batch)
        images = [batch[key] for key in keys]
        for transform in self.transforms:
            if isinstance(transform, K.GeometricAugmentationBase2D | K.RandomErasing):
                channels = [image.shape[1] for image in images]
                images = transform(torch.cat(images, dim=1)).split(channels, dim=1)
            else:
                images = [_recolour(transform, image) for image in images]
        return batch | dict(zip(keys, images, strict=True))


def _recolour(transform: Any, image: Tensor) -> Tensor:
    colour = [transform(image[:, :3])] if image.shape[1] >= 3 else []
    bands = range(3 * len(colour), image.shape[1])
    greys = [transform(image[:, [band] * 3]).mean(1, keepdim=True) for band in bands]
    return torch.cat(colour + greys, dim=1)
