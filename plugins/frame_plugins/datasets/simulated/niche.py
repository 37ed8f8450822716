"""Drawing simulated species with a known niche, as recorders who keep near towns would find them.

Nine species each like one temperature and one rainfall. The chance that one is recorded falls
with `remoteness`, which no species minds. `soil_ph` and `vegetation` mean nothing at all.
"""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from rasterio.transform import from_origin
from scipy.ndimage import zoom

WEST, NORTH, DEGREES = 10.0, 47.0, 2.0
LAYERS = {
    "temperature": (12, 4),
    "rainfall": (900, 200),
    "remoteness": (20, 5),
    "soil_ph": (6, 0.5),
}
"""Each layer's mean and standard deviation."""
OPTIMA = {
    f"simulated {warmth} {wetness}": (temperature, rainfall)
    for (warmth, temperature), (wetness, rainfall) in product(
        {"cold": 8, "mild": 12, "warm": 16}.items(),
        {"dry": 700, "moist": 900, "wet": 1100}.items(),
    )
}
BREADTH = (2.4, 120)  # The standard deviations of the niche, in temperature and rainfall.
BIAS = 1.5  # A standard deviation further from town, e to this power fewer records are made.
SURVEY_SITES = 1500


def write_niche(folder: Path, records: int = 1800, side: int = 200, seed: int = 0) -> None:
    """Write `records.csv`, an unbiased `survey.csv`, and five layers of `side` by `side` pixels."""
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    layers = {name: mean + std * _field(rng, side) for name, (mean, std) in LAYERS.items()}
    layers["vegetation"] = (1 + np.digitize(_field(rng, side), (-0.7, 0, 0.7))).astype(np.uint8)
    grid = {"crs": "EPSG:4326", "transform": from_origin(WEST, NORTH, *[DEGREES / side] * 2)}
    grid |= {"width": side, "height": side, "count": 1, "tiled": True}
    for name, values in layers.items():
        with rasterio.open(folder / f"{name}.tif", "w", dtype=values.dtype, **grid) as file:
            file.write(values, 1)

    pixels = rng.integers(0, side, (2, 200_000))
    at = {name: values[*pixels] for name, values in layers.items()}
    north, east = ((pixels + 0.5) * DEGREES / side).round(6)
    places = pd.DataFrame({"latitude": NORTH - north, "longitude": WEST + east}).round(6)
    effort = np.exp(-BIAS * at["remoteness"].astype(float) / LAYERS["remoteness"][1])
    found, survey = [], places[:SURVEY_SITES].copy()
    for name, optimum in OPTIMA.items():
        away = (np.c_[at["temperature"], at["rainfall"]] - optimum) / BREADTH
        chance = np.exp(-0.5 * (away**2).sum(1))
        weights = chance * effort
        chosen = rng.choice(len(places), records // len(OPTIMA), p=weights / weights.sum())
        found.append(places.iloc[chosen].assign(species=name))
        survey[name] = (rng.random(SURVEY_SITES) < chance[:SURVEY_SITES]).astype(int)
    pd.concat(found).to_csv(folder / "records.csv", index=False)
    survey.to_csv(folder / "survey.csv", index=False)


def _field(rng: np.random.Generator, side: int) -> np.ndarray:
    """Smooth, with a mean of 0 and a standard deviation of 1."""
    field = zoom(rng.standard_normal((24, 24), np.float32), side / 24, order=2)
    return (field - field.mean()) / field.std()
