from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from frame_wildlife.search import Body, Marks, blur, halved

SPREAD = 45


class Sift:
    """RootSIFT's strongest `points`: blobs of any size and heading, with at least this `contrast`.

    It looks at the body at this `scale`, since the finest blobs seldom last from one day to the
    next. Its pattern is the coat's light and dark patches.
    """

    def __init__(
        self,
        *,
        points: PositiveInt = 300,
        contrast: PositiveFloat = 0.02,
        scale: Annotated[float, Field(ge=0.25, le=2)] = 0.7,
    ) -> None:
        self.points, self.contrast, self.scale = points, contrast, scale
        self.signature = f"sift 1: {points} {contrast} {scale}"

    def describe(self, body: Body) -> Marks:
        grey = cv2.cvtColor(body.pixels, cv2.COLOR_RGB2GRAY)
        detector = cv2.SIFT.create(self.points, contrastThreshold=self.contrast)
        inside = body.mask.astype(np.uint8)
        mean, spread = (each.item() for each in cv2.meanStdDev(grey, mask=inside))
        gain = max(1, SPREAD / (spread + 2))  # Else a dim or hazy photo would have few points.
        even = cv2.addWeighted(grey, gain, grey, 0, (1 - gain) * mean + (gain > 1) * (110 - mean))
        small, allowed = (
            cv2.resize(each, None, fx=self.scale, fy=self.scale, interpolation=cv2.INTER_AREA)
            for each in (even, inside)
        )
        found, histograms = detector.detectAndCompute(small, allowed)
        points = np.reshape([(*p.pt, np.radians(p.angle), p.size) for p in found], (-1, 4))
        points[:, [0, 1, 3]] /= self.scale
        roots = np.sqrt(histograms if found else np.empty((0, 128)))
        lightness = np.log(24 + grey.astype(np.float32))
        pattern = body.evened(blur(lightness, 1.5) - blur(lightness, 8))
        return Marks(points, (15.9 * roots).round().astype(np.uint8), halved(pattern))
