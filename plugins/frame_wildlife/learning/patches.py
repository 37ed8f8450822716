"""Cutting the marks around each point out of a pattern, turned and scaled with the point."""

import cv2
import numpy as np

from frame_wildlife.search.body import blur
from frame_wildlife.search.contracts import Marks

SIDE = 32
REACH = 42
"""From a point to the edge of its patch, in the body's pixels, where points have no size."""
REACH_IN_SIZES, REACHES = 5, (24, 100)

_STEPS = np.linspace(-1, 1, SIDE)
_GRID = (_STEPS + 1j * _STEPS[:, None]).ravel()


def patches_at(marks: Marks, sides: np.ndarray) -> np.ndarray:
    """[N, 1, SIDE, SIDE] as bytes, for the points of a body of this width and height."""
    assert marks.pattern is not None
    x, y, angle, size = marks.points.T
    reach = np.where(size == 1, REACH, np.clip(REACH_IN_SIZES * size, *REACHES))
    places = (x + 1j * y + 0.5 + 0.5j)[:, None] + (reach * np.exp(1j * angle))[:, None] * _GRID
    across, down = marks.pattern.shape[::-1] / np.asarray(sides)
    xs, ys = (places.real * across - 0.5).astype("f4"), (places.imag * down - 0.5).astype("f4")
    # A wide patch steps over pixels, and so is cut from a smoother copy.
    octaves = np.log2(2 * reach / SIDE * across).round().clip(0)
    patches = np.empty(xs.shape, np.float32)
    for octave in np.unique(octaves):
        own, smooth = octaves == octave, blur(marks.pattern.astype(np.float32), 0.45 * 2**octave)
        patches[own] = cv2.remap(smooth, xs[own], ys[own], cv2.INTER_LINEAR)
    return (127.5 + 127.5 * patches).round().clip(0, 255).astype("u1").reshape(-1, 1, SIDE, SIDE)
