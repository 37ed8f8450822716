from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field, PositiveInt

from frame_wildlife.search import Body, Marks, blur, halved

POINT_SPACING = 5
FINER = 1.5
"""Lines are sought at so many times the body's size, at which the thinnest blur away."""
EDGE = 16
"""In pixels. Lines fade so near the outline, whose back, mane and legs are alike in all animals."""
STRETCHES = np.array([(0.84, 0.92), (1.19, 1.09), (0.7, 0.78), (1.42, 1.28)], np.float32)
"""Across and along the lines. A query is tried at each, as the body may be turned or misjudged."""

_EVEN = np.linspace(-1, 1, 17)
_ACROSS, _ALONG = (
    each.ravel().astype(np.float32)
    for each in np.meshgrid(32 * _EVEN * (0.6 + 0.4 * abs(_EVEN)), np.linspace(-28, 28, 7))
)
_BLURS = 1.8 * 1.4 ** np.round(np.log1p(0.05 * np.hypot(_ACROSS, _ALONG / 2)) / np.log(1.4))
_WEIGHTS = np.sqrt(_BLURS) * np.exp(-((_ACROSS / 32) ** 2 + (_ALONG / 28) ** 2) / 2)


class Lines:
    """Thin stripes, `pale` or `dark`, of about `width` of the body's pixels, on an upright animal.

    SIFT finds few points on them, since it drops edges. So `points` are strung along each line,
    turned with it, and described by the lines around them, which are blurred more with distance
    (Berg and Malik's geometric blur).
    """

    def __init__(
        self,
        *,
        polarity: Literal["pale", "dark"] = "pale",
        points: PositiveInt = 400,
        width: Annotated[int, Field(ge=2, le=31)] = 3,
    ) -> None:
        self.polarity, self.points, self.width = polarity, points, width
        self.signature = f"lines 2: {polarity} {points} {width}"

    def describe(self, body: Body) -> Marks:
        ridges = blur(self._ridges(body), 0.8)
        across, diagonal, strength = _slopes(ridges, 5)
        # Fur, grass and shadows point every way, and a stripe keeps to one.
        straightness = _length(across, diagonal) / (strength + 1e-6)
        depth = cv2.distanceTransform(np.pad(body.mask, 1).astype(np.uint8), cv2.DIST_L2, 3)
        lines = body.evened(ridges * (0.3 + straightness)) * (depth[1:-1, 1:-1] / EDGE).clip(0, 1)
        points, pattern = self._along(lines, body.mask), halved(blur(lines, 1))
        samples = _sampled(pattern, points, np.ones((1, 2), np.float32))[0]
        peaks = abs(samples).max(axis=1, keepdims=True) + 1e-9
        return Marks(points, (127 * samples / peaks).round().astype(np.int8), pattern)

    def variants(self, marks: Marks) -> np.ndarray:
        assert marks.pattern is not None
        return _sampled(marks.pattern, marks.points, STRETCHES)

    def _ridges(self, body: Body) -> np.ndarray:
        """The geometric mean of how far each pixel stands out, and of how sharp a crest it is."""
        # White is the brightest in every colour, and a ratio is the same in sun and in shade.
        pale, colours = self.polarity == "pale", cv2.split(body.enlarged(FINER))
        extreme = (np.minimum if pale else np.maximum).reduce(colours)
        lightness = blur(np.log(8 + extreme.astype(np.float32)), 0.7) * (1 if pale else -1)
        side = 2 * round(self.width * FINER / 2) + 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
        height = cv2.morphologyEx(lightness, cv2.MORPH_TOPHAT, disc)
        smooth = blur(lightness, side / 4)
        xx, yy, xy = (cv2.Sobel(smooth, -1, *order) for order in ((2, 0), (0, 2), (1, 1)))
        uneven = _length(xx - yy, 2 * xy)  # The difference of the two principal curvatures.
        ridges = np.sqrt(height * np.minimum(uneven, (uneven - xx - yy) / 2).clip(0))
        return cv2.resize(ridges, body.mask.shape[::-1], interpolation=cv2.INTER_AREA)

    def _along(self, lines: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The strongest points on the crests, each with the direction across its line."""
        smooth = blur(lines, 1.2)
        crest = np.minimum(*(cv2.dilate(smooth, np.ones(shape)) for shape in ((1, 3), (3, 1))))
        ys, xs = np.nonzero(mask & (smooth > 0.01) & (smooth >= crest))
        order = np.argsort(-smooth[ys, xs], kind="stable")
        cells = ys[order] // POINT_SPACING * mask.shape[1] + xs[order] // POINT_SPACING
        kept = order[np.sort(np.unique(cells, return_index=True)[1])[: self.points]]
        ys, xs = ys[kept], xs[kept]
        across, diagonal, _ = _slopes(smooth, 8)
        angles = np.arctan2(diagonal[ys, xs], across[ys, xs]) / 2
        return np.column_stack([xs, ys, angles, np.ones(len(xs))]).astype(np.float32)


def _length(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """OpenCV's own rounds by where the arrays lie in memory, and numpy's `hypot` is slow."""
    return np.sqrt(x * x + y * y)


def _slopes(image: np.ndarray, sigma: float) -> tuple[np.ndarray, ...]:
    """Around each pixel: the gradient's square as two complex parts, and the square of its size."""
    dx, dy = cv2.Sobel(image, -1, 1, 0), cv2.Sobel(image, -1, 0, 1)
    return tuple(blur(each, sigma) for each in (dx * dx - dy * dy, 2 * dx * dy, dx * dx + dy * dy))


def _sampled(pattern: np.ndarray, points: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """[stretches, N, D], from a pattern of half the body's size."""
    x, y, angle, _ = points.T[:, None, :, None]
    samples = np.empty((len(stretches), len(points), len(_BLURS)), np.float32)
    for sigma in np.unique(_BLURS) if len(points) else ():
        ring = sigma == _BLURS
        across, along = (stretches.T[..., None] * [[_ACROSS[ring]], [_ALONG[ring]]])[:, :, None]
        xs = (x + np.cos(angle) * across - np.sin(angle) * along) / 2 - 0.25
        ys = (y + np.sin(angle) * across + np.cos(angle) * along) / 2 - 0.25
        smooth = blur(pattern, np.sqrt(sigma**2 - 1.5) / 2)  # The pattern has some blur already.
        taken = cv2.remap(smooth, np.vstack(xs), np.vstack(ys), cv2.INTER_LINEAR)
        samples[..., ring] = taken.reshape(xs.shape)
    return samples * _WEIGHTS.astype(np.float32)
