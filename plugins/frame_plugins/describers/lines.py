from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field, PositiveInt

from frame_wildlife.search import Body, Marks, blur, halved

POINT_SPACING = 5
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
    """Thin stripes and spots, `pale` or `dark`, of up to `width` pixels, on an upright animal.

    SIFT finds few points on them, since it drops edges. So `points` are strung along each line,
    turned with it, and described by the lines around them, which are blurred more with distance
    (Berg and Malik's geometric blur).
    """

    def __init__(
        self,
        *,
        polarity: Literal["pale", "dark"] = "pale",
        points: PositiveInt = 400,
        width: Annotated[int, Field(ge=3, le=31)] = 7,
    ) -> None:
        self.polarity, self.points, self.width = polarity, points, width
        self.signature = f"lines 1: {polarity} {points} {width}"

    def describe(self, body: Body) -> Marks:
        # White is the brightest in every colour, and a ratio is the same in sun and in shade.
        pale, colours = self.polarity == "pale", cv2.split(body.pixels)
        extreme = (np.minimum if pale else np.maximum).reduce(colours)
        lightness = blur(np.log(8 + extreme.astype(np.float32)), 0.7)
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (self.width, self.width))
        kind = cv2.MORPH_TOPHAT if pale else cv2.MORPH_BLACKHAT
        lines = body.evened(cv2.morphologyEx(lightness, kind, disc))
        points, pattern = self._along(lines, body.mask), halved(blur(lines, 1))
        samples = _sampled(pattern, points, np.ones((1, 2), np.float32))[0]
        peaks = abs(samples).max(axis=1, keepdims=True) + 1e-9
        return Marks(points, (127 * samples / peaks).round().astype(np.int8), pattern)

    def variants(self, marks: Marks) -> np.ndarray:
        assert marks.pattern is not None
        return _sampled(marks.pattern, marks.points, STRETCHES)

    def _along(self, lines: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The strongest points on the crests, each with the direction across its line."""
        smooth = blur(lines, 1.2)
        crest = np.minimum(*(cv2.dilate(smooth, np.ones(shape)) for shape in ((1, 3), (3, 1))))
        ys, xs = np.nonzero(mask & (smooth > 0.01) & (smooth >= crest))
        order = np.argsort(-smooth[ys, xs], kind="stable")
        cells = ys[order] // POINT_SPACING * mask.shape[1] + xs[order] // POINT_SPACING
        kept = order[np.sort(np.unique(cells, return_index=True)[1])[: self.points]]
        ys, xs = ys[kept], xs[kept]
        dx, dy = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
        angles = np.arctan2(blur(2 * dx * dy, 8)[ys, xs], blur(dx * dx - dy * dy, 8)[ys, xs]) / 2
        return np.column_stack([xs, ys, angles, np.ones(len(xs))]).astype(np.float32)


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
