"""Albumentations, in the loader. No other file imports it."""

import os
import random
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import AfterValidator

from frame import Batch, FrameError
from frame_plugins.augmentations.named import Transforms, build, image_keys

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # Or else importing it calls PyPI.
import albumentations as A
from albumentations.augmentations.crops.transforms import CropSizeError


def _valid(transforms: Transforms) -> Transforms:
    build(A, A.BasicTransform, transforms)
    return transforms


class Albumentations:
    """Albumentations' `transforms`, by name and in order, on each sample.

    All `keys` (by default `rgb` and `nir`) get the same geometry. Changes of colour are drawn for
    each key apart, and see a single band as grey. With `into`, the one key stays as it is, and the
    result is a second view under that name.
    """

    per_sample = True

    def __init__(
        self,
        *,
        transforms: Annotated[Transforms, AfterValidator(_valid)],
        keys: list[str] | None = None,
        into: str | None = None,
    ) -> None:
        if into and len(keys or ()) > 1:
            raise FrameError("`into` takes the view of one image, so list only one under `keys`")
        self.transforms, self.into = build(A, A.BasicTransform, transforms), into
        self.keys = keys or (["rgb"] if into else None)

    def __call__(self, sample: Batch) -> Batch:
        images = {
            key: np.ascontiguousarray(sample[key].permute(1, 2, 0).numpy())
            for key in image_keys(self.keys, sample)
        }
        for transform in self.transforms:
            # Each transform has its own generator, which every loader worker would otherwise copy.
            seed = random.getrandbits(32)
            transform.set_random_seed(seed)
            for key, image in images.items():
                if isinstance(transform, A.ImageOnlyTransform):
                    images[key] = _recolour(transform, image)
                else:
                    transform.set_random_seed(seed)
                    images[key] = _reshape(transform, image)
        return sample | {
            self.into or key: torch.from_numpy(np.atleast_3d(image).transpose(2, 0, 1).copy())
            for key, image in images.items()
        }


def _reshape(transform: Any, image: np.ndarray) -> np.ndarray:
    try:
        return transform(image=image)["image"]
    except CropSizeError as error:
        name = type(transform).__name__
        raise FrameError(f"{name}: {error}. Crop less, or raise data.size.") from error


def _recolour(transform: Any, image: np.ndarray) -> np.ndarray:
    image = np.atleast_3d(image)
    colour = [transform(image=image[..., :3].copy())["image"]] if image.shape[2] >= 3 else []
    bands = image[..., 3 * len(colour) :].transpose(2, 0, 1)
    greys = [transform(image=np.dstack([band] * 3))["image"][..., 1] for band in bands]
    return np.dstack(colour + greys)
