"""Drawing a simulated landscape, whose virtual species need both imagery and climate to tell.

A species is one of six crowns in one of four climates. The picture shows the crown but not the
climate, and the climate says nothing of the crown.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from rasterio.transform import from_origin
from rasterio.warp import transform as project

from frame_plugins.datasets.simulated.animals import smooth_noise

CRS, WEST, NORTH = "EPSG:32631", 500_000, 5_000_000
SPACING, RADIUS, CLIMATE_PIXEL = 30, 12, 8  # In metres, which are the imagery's pixels.

# Name: red, green, blue, near infrared, and the number of lobes.
CROWNS = {
    "round": (0.20, 0.42, 0.18, 0.80, 0),
    "dry": (0.20, 0.42, 0.18, 0.40, 0),
    "star": (0.20, 0.42, 0.18, 0.80, 5),
    "golden": (0.50, 0.47, 0.15, 0.70, 0),
    "clover": (0.50, 0.47, 0.15, 0.45, 3),
    "blue": (0.15, 0.33, 0.35, 0.60, 3),
}
CLIMATES = ("cold dry", "cold wet", "warm dry", "warm wet")


def write_landscape(folder: Path, observations: int = 3000, seed: int = 0) -> None:
    """Write `observations.csv`, four-band `imagery.tif`, `temperature.tif` and `rainfall.tif`."""
    rng = np.random.default_rng(seed)
    per_side = int(np.ceil(np.sqrt(observations)))
    side = -(-(per_side + 3) * SPACING // CLIMATE_PIXEL) * CLIMATE_PIXEL
    cells = np.divmod(rng.permutation(per_side**2)[:observations], per_side)
    rows, columns = (np.array(cells) + 2) * SPACING + rng.integers(-4, 5, (2, observations))

    image = _ground(rng, side)
    crowns = rng.choice(len(CROWNS), observations, p=[0.26, 0.2, 0.17, 0.15, 0.12, 0.1])
    looks = list(CROWNS.values())
    for row, column, crown in zip(rows, columns, crowns, strict=True):
        window = image[:, row - RADIUS : row + RADIUS + 1, column - RADIUS : column + RADIUS + 1]
        _draw_crown(window, looks[crown], rng)
    warmth, wetness = (smooth_noise(rng, (7, 7), side // CLIMATE_PIXEL) for _ in range(2))
    warm, wet = (
        field[rows // CLIMATE_PIXEL, columns // CLIMATE_PIXEL] + rng.normal(0, 0.15, observations)
        > 0
        for field in (warmth, wetness)
    )

    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / "imagery.tif", (image.clip(0.01, 1) * 255).astype(np.uint8), 1)
    _write(folder / "temperature.tif", 12 + 4 * warmth[None], CLIMATE_PIXEL)
    _write(folder / "rainfall.tif", 900 + 200 * wetness[None], CLIMATE_PIXEL)
    longitude, latitude = project(CRS, "EPSG:4326", WEST + columns + 0.5, NORTH - rows - 0.5)
    names = np.array([[f"simulated {crown}, {each}" for each in CLIMATES] for crown in CROWNS])
    table = {
        "observation_id": np.arange(observations),
        "latitude": np.round(latitude, 7),
        "longitude": np.round(longitude, 7),
        "species": names[crowns, 2 * warm + wet],
    }
    pd.DataFrame(table).to_csv(folder / "observations.csv", index=False)


def _ground(rng: np.random.Generator, side: int) -> np.ndarray:
    fields = np.tanh(2 * smooth_noise(rng, (side // 40, side // 40), side))
    texture = smooth_noise(rng, (side // 3, side // 3), side)
    soil, change = np.array([[0.45, 0.42, 0.3, 0.35], [0.1, 0.03, 0.07, -0.1]], np.float32)
    return soil[:, None, None] + change[:, None, None] * fields + 0.05 * texture


def _draw_crown(window: np.ndarray, look: tuple[float, ...], rng: np.random.Generator) -> None:
    *colour, lobes = look
    down, across = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1]
    angle = np.arctan2(down, across) + rng.uniform(0, 2 * np.pi)
    edge = rng.uniform(0.65, 1) * RADIUS * (0.7 + 0.3 * np.cos(lobes * angle))
    cover = (edge - np.hypot(down, across)).clip(0, 1)
    leaves = (colour + rng.normal(0, 0.04, 4))[:, None, None] * rng.normal(1, 0.12, down.shape)
    window += cover * (leaves - window)


def _write(path: Path, bands: np.ndarray, pixel: int) -> None:
    count, height, width = bands.shape
    grid = {"crs": CRS, "transform": from_origin(WEST, NORTH, pixel, pixel)}
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype=bands.dtype, **grid) as file:
        file.write(bands)
        if count == 4:
            file.descriptions = ("red", "green", "blue", "nir")
