"""kornia's learnt matchers. They download their weights once, and suit a GPU."""

from collections.abc import Callable
from typing import Annotated, Literal

import cv2
import numpy as np
import torch
from kornia.feature import DISK, LightGlue, LoFTR
from PIL import Image
from pydantic import Field, PositiveInt
from torch import nn

import frame
from frame_wildlife.nn import Features

Size = Annotated[int, Field(ge=32, le=2048)]
Weights = Literal["pretrained", "random"]

MIN_POINTS = 4  # Any three agree with some affine map.
TOLERANCE = 0.04
DEVICE = frame.choose_device()


class LightGlueMatcher:
    """DISK's `points`, matched by LightGlue, that agree on one affine map.

    Photos are scaled to `size` on their longer side. Random `weights` are for tests.
    """

    def __init__(
        self, *, points: PositiveInt = 1024, size: Size = 512, weights: Weights = "pretrained"
    ) -> None:
        self.points, self.size = points, size
        self.signature = f"lightglue 1: {points} {size} {weights}"
        trained = weights == "pretrained"
        self.disk = _built("DISK", lambda: DISK.from_pretrained("depth") if trained else DISK())
        self.glue = _built(
            "LightGlue", lambda: LightGlue("disk" if trained else None, input_dim=128)
        )

    @torch.no_grad()
    def describe(self, photo: Image.Image) -> Features:
        pixels = _scaled(photo.convert("RGB"), self.size)
        image = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(DEVICE) / 255
        (found,) = self.disk(image, self.points)
        kept = slice(
            None if np.ptp(pixels, axis=(0, 1)).any() else 0
        )  # It finds points on a blank.
        return {
            "keypoints": found.keypoints[kept].cpu().numpy(),
            "descriptors": found.descriptors[kept].half().cpu().numpy(),
            "image_size": np.array(pixels.shape[1::-1], np.float32),
        }

    @torch.no_grad()
    def match(self, first: Features, second: Features) -> np.ndarray:
        if min(len(first["keypoints"]), len(second["keypoints"])) < MIN_POINTS:
            return np.empty((0, 4))
        inputs = {
            name: {key: torch.tensor(v, device=DEVICE).float()[None] for key, v in each.items()}
            for name, each in {"image0": first, "image1": second}.items()
        }
        rows, columns = self.glue(inputs)["matches"][0].cpu().numpy().T
        return _consistent(
            first["keypoints"][rows] / first["image_size"],
            second["keypoints"][columns] / second["image_size"],
        )


class LoFTRMatcher:
    """LoFTR's dense matches of at least `confidence`, that agree on one affine map.

    It needs no keypoints, which helps on smooth coats, but runs its whole network on every pair.
    Photos are scaled to `size` on their longer side. Random `weights` are for tests.
    """

    def __init__(
        self, *, size: Size = 384, confidence: frame.Fraction = 0.5, weights: Weights = "pretrained"
    ) -> None:
        self.size, self.confidence = size, confidence
        self.signature = f"loftr 1: {size} {confidence} {weights}"
        self.model = _built("LoFTR", lambda: LoFTR("outdoor" if weights == "pretrained" else None))

    def describe(self, photo: Image.Image) -> Features:
        return {"grey": _scaled(photo.convert("L"), self.size)}

    @torch.no_grad()
    def match(self, first: Features, second: Features) -> np.ndarray:
        greys = first["grey"], second["grey"]
        if not all(map(np.ptp, greys)):
            return np.empty((0, 4))
        images = [torch.tensor(each, device=DEVICE)[None, None] / 255 for each in greys]
        found = self.model({"image0": images[0], "image1": images[1]})
        sure = found["confidence"] >= self.confidence
        here, there = (found[f"keypoints{n}"][sure].cpu().numpy() for n in (0, 1))
        return _consistent(here / greys[0].shape[::-1], there / greys[1].shape[::-1])


def _built(name: str, build: Callable[[], nn.Module]) -> nn.Module:
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            return build().to(DEVICE).eval()
    except (OSError, RuntimeError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise frame.FrameError(
            f"cannot get the weights of {name} ({reason}). kornia keeps them in"
            f" {torch.hub.get_dir()}/checkpoints, which can be copied from another computer."
        ) from error


def _scaled(photo: Image.Image, size: int) -> np.ndarray:
    """With sides that the networks' strides divide."""
    scale = size / max(photo.size)
    width, height = (max(32, 16 * round(side * scale / 16)) for side in photo.size)
    return np.array(photo.resize((width, height), Image.Resampling.BICUBIC))


def _consistent(here: np.ndarray, there: np.ndarray) -> np.ndarray:
    """Both networks were taught on buildings, and match any two animals' outlines loosely."""
    points = np.hstack([here, there]).astype(np.float32).clip(0, 1)
    if len(points) < MIN_POINTS:
        return points[:0]
    affine, inliers = cv2.estimateAffine2D(
        points[:, :2].copy(), points[:, 2:].copy(), ransacReprojThreshold=TOLERANCE
    )
    if affine is None or not np.linalg.det(affine[:, :2]) > 0:  # A mirror shows the other flank.
        return points[:0]
    return points[inliers[:, 0] > 0]
