"""Drawing simulated animals: one coat each, under changing pose, light and background."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from frame_wildlife.simulation import SIDE, draw_coat, smooth_noise


def write_animals(folder: Path, individuals: int = 60, photos: int = 12, seed: int = 0) -> None:
    """Write `metadata.csv` and a folder of photos for each individual."""
    rows = []
    for number in range(individuals):
        rng = np.random.default_rng([seed, number])
        coat, name = draw_coat(rng), f"simulated-{number:03}"
        (folder / name).mkdir(parents=True, exist_ok=True)
        for shot in range(photos):
            path = f"{name}/{shot:02}.jpg"
            Image.fromarray(_photograph(coat, rng)).save(folder / path, quality=90)
            rows.append({"path": path, "identity": name})
    pd.DataFrame(rows).to_csv(folder / "metadata.csv", index=False)


def _photograph(coat: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    pose = cv2.getRotationMatrix2D(
        (SIDE / 2, SIDE / 2), rng.uniform(-20, 20), rng.uniform(0.8, 1.1)
    )
    pose = pose + rng.normal(0, [0.04, 0.04, 4], (2, 3))
    down, across = np.mgrid[:SIDE, :SIDE]
    sources = [a * across + b * down + c + 3 * smooth_noise(rng, (4, 4), SIDE) for a, b, c in pose]
    x, y = (each.astype(np.float32) for each in sources)
    posed = cv2.remap(coat, x, y, cv2.INTER_LINEAR)
    pattern, body = posed[..., :1], posed[..., 1:]

    pale, dark = rng.uniform(0.6, 0.9) * np.array([1, 0.9, 0.7]), rng.uniform(0.1, 0.3)
    grass = smooth_noise(rng, (int(rng.integers(8, 60)), int(rng.integers(6, 30))), SIDE)[..., None]
    ground = rng.uniform([0.25, 0.3, 0.15], [0.6, 0.6, 0.35]) * (1 + 0.35 * np.tanh(2 * grass))
    image = np.where(smooth_noise(rng, (7, 7), SIDE)[..., None] > 1.4, 0, body)  # Bushes in front.
    image = image * (pattern * dark + (1 - pattern) * pale) + (1 - image) * ground
    light = rng.uniform(0.7, 1.15) * rng.uniform(0.9, 1.1, 3)
    image = image * light * (1 + 0.2 * smooth_noise(rng, (3, 3), SIDE)[..., None])
    return (cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.3)).clip(0, 1) * 255).astype(
        np.uint8
    )
