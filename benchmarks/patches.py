"""Patches from GeoTIFF tiles, against torchgeo: patches.py TREES

Each side opens the data anew in every round, and reads the same points in shuffled order.
"""

import sys
from pathlib import Path

import numpy as np
from rasterio import warp
from timing import compare
from torchgeo.datasets import RasterDataset

import frame

PATCH = 64


def ours(trees: Path, rows: np.ndarray) -> list:
    dataset = frame.open_data(trees, purpose="train", patch=PATCH, size=PATCH)
    return [dataset[row] for row in rows]


def torchgeo(trees: Path, points) -> list:
    tiles = RasterDataset(trees / "tiles")
    half = PATCH * tiles.res[0] / 2
    degrees = points[["longitude", "latitude"]].to_numpy().T
    projected = warp.transform("EPSG:4326", tiles.crs.to_wkt(), *degrees)
    return [
        tiles[x - half : x + half, y - half : y + half]["image"]
        for x, y in zip(*projected, strict=True)
    ]


if __name__ == "__main__":
    trees = Path(sys.argv[1])
    table = frame.open_data(trees, purpose="train").table
    rows = np.random.default_rng(0).permutation(len(table))[:1000]
    compare(
        f"{len(rows):,} patches of {PATCH} px",
        lambda: ours(trees, rows),
        lambda: torchgeo(trees, table.iloc[rows]),
        rounds=3,
        warm=False,
    )
