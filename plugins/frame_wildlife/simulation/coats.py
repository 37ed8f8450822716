"""The coat and the silhouette of a simulated animal."""

import cv2
import numpy as np

SIDE = 224


def smooth_noise(rng: np.random.Generator, cells: tuple[int, int], side: int) -> np.ndarray:
    """[side, side] of about unit variance, with so many (across, down) independent cells."""
    coarse = rng.standard_normal(cells[::-1], dtype=np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)


def draw_coat(rng: np.random.Generator) -> np.ndarray:
    """[SIDE, SIDE, 2]: the pattern and the silhouette. Colour tells no one apart."""
    cells = (int(rng.integers(16, 30)), int(rng.integers(7, 16)))
    pattern = smooth_noise(rng, cells, SIDE) > rng.uniform(-0.2, 0.4)
    shape = np.zeros((SIDE, SIDE), np.uint8)
    cv2.ellipse(shape, (102, 112), (78, 46), 0, 0, 360, 1, -1)
    cv2.line(shape, (155, 100), (185, 58), 1, 28)
    cv2.ellipse(shape, (195, 58), (24, 14), 30, 0, 360, 1, -1)
    for leg in (48, 70, 136, 158):
        cv2.line(shape, (leg, 135), (leg, 200), 1, 11)
    return np.dstack([pattern, shape]).astype(np.float32)
