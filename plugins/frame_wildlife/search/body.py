"""Cutting an animal's trunk out of its photo, at one size for all, and judging how sharp it is."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage

from frame_wildlife.photos.cutting import cut

RADIUS = 58
"""In pixels, of the largest disc inside a trunk. Legs, a neck or a neighbour barely change it."""
CROP_SIDE = 280
"""For a box or a whole photo, which has no outline to measure: the root of its area, in pixels."""
LONGEST = 640
MASK_SIDE = 160


class Body(NamedTuple):
    """An animal's trunk, at about the same size in every photo."""

    pixels: np.ndarray
    """[H, W, 3], as bytes."""
    mask: np.ndarray
    """[H, W], without the thin parts, whose pose changes most."""
    corners: np.ndarray
    """Left, top, right and bottom, as fractions of the photo's sides."""
    photo: Image.Image
    """All of it, for a describer that wants finer detail than `pixels` has."""

    def enlarged(self, factor: float) -> np.ndarray:
        """As `pixels`, with so many times the sides, and what further detail the photo has."""
        height, width = (round(side * factor) for side in self.mask.shape)
        return np.asarray(cut(self.photo, self.corners, (width, height)))

    def evened(self, response: np.ndarray) -> np.ndarray:
        """A filter's `response` [H, W] as a pattern: of one contrast all over, and 0 outside."""

        def around(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
            mean = blur(halved(values * weights), 6) / (blur(halved(weights), 6) + 1e-3)
            return cv2.resize(mean, values.shape[::-1])

        inside = self.mask.astype(np.float32)
        contrast = np.sqrt(around(response**2, cv2.erode(inside, np.ones((7, 7)))))
        even = np.tanh(response / (2 * contrast + 0.6 * contrast[self.mask].mean() + 1e-3))
        return (even - around(even, inside)) * blur(inside, 2)

    def detail(self) -> float:
        """How plain its finer marks are. Blur and distance lower it, and darkness does so less."""
        grey = cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
        return float(
            (blur(grey, 1) - blur(grey, 2))[self.mask].std() / np.sqrt(grey[self.mask].std() + 4)
        )


def body_of(photo: Image.Image, mask: np.ndarray | None) -> Body:
    """`mask` spans the photo. Without one, or with an empty one, all of the photo is the body."""
    if mask is None or not mask.any():
        mask = np.ones((1, 1), bool)
    outline, corners = _outline(mask, np.array(photo.size))
    if outline.mean() > 0.97:
        trunk, scale = outline, CROP_SIDE / np.sqrt(outline.size)
    else:
        trunk, radius = _trunk(outline)
        scale = RADIUS / radius
    rows, columns = ndimage.find_objects(trunk.astype(np.uint8))[0]
    trunk = trunk[rows, columns]
    inner = np.array([[columns.start, rows.start], [columns.stop, rows.stop]]) / outline.shape[::-1]
    corners = (corners[0] + inner * (corners[1] - corners[0])).ravel().clip(0, 1)
    scale = min(scale, LONGEST / max(trunk.shape))
    width, height = (max(16, round(side * scale)) for side in trunk.shape[::-1])
    pixels = np.asarray(cut(photo, corners, (width, height)))
    scaled = cv2.resize(trunk.astype(np.float32), (width, height)) > 0.5
    return Body(pixels, scaled if scaled.any() else ~scaled, corners, photo)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (2 * round(2.5 * sigma) + 1,) * 2, sigma)


def halved(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _outline(mask: np.ndarray, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mask within its own box and in the photo's proportions, and that box's corners [2, 2]."""
    rows, columns = ndimage.find_objects(mask.astype(np.uint8))[0]
    corners = np.array([[columns.start, rows.start], [columns.stop, rows.stop]]) / mask.shape[::-1]
    extent = (corners[1] - corners[0]) * sides
    size = np.ceil(extent * MASK_SIDE / extent.max()).astype(int).tolist()
    share = cv2.resize(mask[rows, columns].astype(np.float32), size)
    return share >= share.max() / 2, corners


def _trunk(outline: np.ndarray) -> tuple[np.ndarray, float]:
    """What discs of half the greatest radius can cover, around the thickest core."""
    depth = ndimage.distance_transform_edt(np.pad(outline, 1))[1:-1, 1:-1]
    radius = float(depth.max())
    cores, _ = ndimage.label(depth > radius / 2)
    core = cores == 1 + np.bincount(cores.ravel(), depth.ravel())[1:].argmax()
    return outline & (ndimage.distance_transform_edt(~core) < 0.55 * radius), radius
