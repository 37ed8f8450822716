"""Laying one animal's pattern over another's."""

import cv2
import numpy as np

import frame
from frame_wildlife.search.body import blur
from frame_wildlife.search.gallery import Subject

CELL = 6
"""Of the grid on which a warp is smooth, in the patterns' pixels."""
STEPS = 7


def pattern_of(subject: Subject, describer: str) -> np.ndarray:
    """At half the body's size."""
    if (pattern := subject.marks(describer).pattern) is None:
        raise frame.FrameError(f"the describer '{describer}' gives no pattern to overlay")
    size = (subject.outline.sides / 2).round().astype(int)
    return cv2.resize(pattern, size, interpolation=cv2.INTER_AREA)


class Canvas:
    """Lays other patterns over one, as closely as a smooth warp can."""

    def __init__(self, pattern: np.ndarray, mask: np.ndarray) -> None:
        self.pattern, self.size = pattern, pattern.shape[::-1]
        self.cells = tuple(max(2, side // CELL) for side in self.size)
        self.pixels = np.dstack(np.meshgrid(*(np.arange(n, dtype=np.float32) for n in self.size)))
        self.grid = cv2.resize(self.pixels, self.cells)
        self.dx, self.dy = cv2.Sobel(pattern, -1, 1, 0) / 8, cv2.Sobel(pattern, -1, 0, 1) / 8
        products = (self.dx * self.dx, self.dx * self.dy, self.dy * self.dy)
        xx, xy, yy = (self._around(each, 1.5) for each in products)
        stiffness = 0.1 * (xx + yy) + 1e-5  # Along a stripe, nothing says where to move.
        xx, yy = xx + stiffness, yy + stiffness
        self.inverse = np.array([xx, xy, yy]) * 1.5 / (xx * yy - xy * xy)
        self.energy = self._around(pattern**2, 1)
        self.mask = cv2.resize(mask, self.cells, interpolation=cv2.INTER_AREA).astype(np.float32)

    def laid(
        self, other: np.ndarray, query: Subject, owner: Subject, matches: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Where each pixel [H, W, 2] lies in the `other` pattern, and each cell's correlation.

        It starts from the `matches` between the two patterns' subjects, as in `Evidence`.
        """
        here = query.outline.in_body(matches[:, :2]) / 2 - 0.25
        there = owner.outline.in_body(matches[:, 2:]) / 2 - 0.25
        (affine, bend), (xx, xy, yy) = self._through(here, there), self.inverse
        places = cv2.transform(self.pixels, affine)

        def warped() -> np.ndarray:
            return cv2.remap(other, places + cv2.resize(bend, self.size), None, cv2.INTER_LINEAR)

        for _ in range(STEPS):  # Lucas and Kanade's steps.
            error = self.pattern - warped()
            x, y = self._around(self.dx * error, 1.5), self._around(self.dy * error, 1.5)
            # A step is found along this pattern's axes, and is taken along the other's.
            bend += cv2.transform(cv2.merge([yy * x - xy * y, xx * y - xy * x]), affine[:, :2])
        laid = warped()
        energy = self.energy * self._around(laid**2, 1)
        correlation = self._around(self.pattern * laid, 1) / np.sqrt(energy + 1e-5)
        return places + cv2.resize(bend, self.size), correlation

    def share(self, values: np.ndarray) -> float:
        """The mean over the body of a value for each cell."""
        return float((values * self.mask).sum() / (self.mask.sum() + 1e-6))

    def _through(self, here: np.ndarray, there: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An affine map [2, 3], and each cell's share of the shifts that it leaves over."""
        start, end = here.mean(axis=0), there.mean(axis=0)
        centred, target = here - start, there - end
        turn = np.vdot(centred @ [1, 1j], target @ [1, 1j]) / ((centred**2).sum() + 1e-6)
        linear = np.array([[turn.real, turn.imag], [-turn.imag, turn.real]])
        left = target - centred @ linear
        linear += np.linalg.solve(centred.T @ centred + 150 * np.eye(2), centred.T @ left)
        across, down = self.grid[0, :, :1] - here[:, 0], self.grid[:, 0, 1:] - here[:, 1]
        across, down = np.exp(-(across**2) / 200), np.exp(-(down**2) / 200)
        left = np.c_[target - centred @ linear, np.ones(len(here))]
        pull = across @ (down[..., None] * left)
        bend = pull[..., :2] / (pull[..., 2:] + 0.5)
        return np.c_[linear.T, end - start @ linear], bend.astype(np.float32)

    def _around(self, values: np.ndarray, sigma: float) -> np.ndarray:
        return blur(cv2.resize(cv2.blur(values, (CELL - 1,) * 2), self.cells), sigma)
