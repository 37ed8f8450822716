from collections.abc import Iterator
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from frame_wildlife.search import Body, Marks, blur, halved

TILT = 1.5
"""A surface that is turned away by 48° looks narrower by this factor."""
TILTED_SHARE = 0.6


class Sift:
    """RootSIFT's strongest `points`: blobs of any size and heading, with at least this `contrast`.

    It looks at a small copy of the body, with the area of a square of this `side`, since the finest
    blobs seldom last from one day to the next. Sun and shade are evened out. Further points come
    from `tilts` views that are each squeezed in one direction, as an animal is that has turned away
    (Morel and Yu's ASIFT). Its pattern is the coat's light and dark patches.
    """

    def __init__(
        self,
        *,
        points: PositiveInt = 150,
        contrast: PositiveFloat = 0.02,
        side: Annotated[int, Field(ge=32, le=640)] = 116,
        tilts: Annotated[NonNegativeInt, Field(le=12)] = 4,
    ) -> None:
        self.points, self.contrast, self.side, self.tilts = points, contrast, side, tilts
        self.signature = f"sift 2: {points} {contrast} {side} {tilts}"

    def describe(self, body: Body) -> Marks:
        lightness = np.log(24 + cv2.cvtColor(body.pixels, cv2.COLOR_RGB2GRAY).astype(np.float32))
        broad = cv2.resize(blur(halved(lightness), 7), lightness.shape[::-1])
        even = (128 + 110 * body.evened(lightness - broad)).clip(0, 255).astype(np.uint8)
        scale = self.side / np.sqrt(even.size)
        small, inside = (
            cv2.resize(each, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            for each in (even, body.mask.astype(np.uint8))
        )
        views = [self._found(small, inside, *each) for each in self._views()]
        points, histograms = map(np.concatenate, zip(*views, strict=True))
        points[:, :2], points[:, 3] = (points[:, :2] + 0.5) / scale - 0.5, points[:, 3] / scale
        pattern = halved(body.evened(blur(lightness, 1.5) - blur(lightness, 8)))
        return Marks(points, (15.9 * np.sqrt(histograms)).round().astype(np.uint8), pattern)

    def _views(self) -> Iterator[tuple[np.ndarray, int]]:
        """Each one's linear map, and how many points it gives."""
        yield np.eye(2), self.points
        for angle in np.linspace(0, np.pi, self.tilts, endpoint=False):
            axis = np.array([np.cos(angle), np.sin(angle)])
            squeeze = np.eye(2) + (1 / TILT - 1) * np.outer(axis, axis)
            yield squeeze, max(1, round(TILTED_SHARE * self.points))

    def _found(
        self, grey: np.ndarray, inside: np.ndarray, view: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Points as they lie in `grey`, and their histograms."""
        corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * grey.shape[::-1] @ view.T
        warp = np.c_[view, -corners.min(axis=0)]
        size = np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
        detector = cv2.SIFT.create(count, contrastThreshold=self.contrast)
        found, histograms = detector.detectAndCompute(
            cv2.warpAffine(grey, warp, size, borderMode=cv2.BORDER_REPLICATE),
            cv2.warpAffine(inside, warp, size, flags=cv2.INTER_NEAREST),
        )
        if not found:
            return np.empty((0, 4)), np.empty((0, 128))
        x, y, degrees, sizes = np.array([(*each.pt, each.angle, each.size) for each in found]).T
        back = np.linalg.inv(view).T
        places = (np.c_[x, y] - warp[:, 2]) @ back
        ahead = np.c_[np.cos(np.radians(degrees)), np.sin(np.radians(degrees))] @ back
        angles = np.arctan2(ahead[:, 1], ahead[:, 0])
        return np.c_[places, angles, sizes * np.sqrt(np.linalg.det(back))], histograms
