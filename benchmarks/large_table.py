"""Time and memory to open GeoLifeCLEF-shaped data: python benchmarks/large_table.py FOLDER

FOLDER is filled on the first run, with about 1 GB and 3.2 million hard links to a few patches.
"""

import argparse
import multiprocessing
import os
import resource
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from PIL import Image

SPECIES = 17_000
SOILS = ["bdticm", "bldfie", "cecsol", "clyppt", "orcdrc", "phihox", "sltppt", "sndppt"]
VARIABLES = [*(f"bio_{number}" for number in range(1, 20)), *SOILS]
LINKS_PER_FILE = 60_000  # Below the limit of ext4.


def generate(folder: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    french = np.arange(rows) < rows * 0.4
    table = pd.DataFrame(
        {
            "observation_id": np.where(french, 10_000_000, 20_000_000) + rng.permutation(rows),
            "latitude": np.where(french, rng.uniform(43, 50, rows), rng.uniform(30, 48, rows)),
            "longitude": np.where(french, rng.uniform(-2, 7, rows), rng.uniform(-122, -75, rows)),
            "species_id": (SPECIES * rng.random(rows) ** 3).astype(int),
            "subset": np.where(rng.random(rows) < 0.025, "val", "train"),
        }
    ).round(6)
    values = pd.DataFrame(rng.normal(100, 30, (rows, len(VARIABLES))).round(4), columns=VARIABLES)
    values = values.mask(rng.random(values.shape) < 0.01)

    published, plain = folder / "geolifeclef", folder / "table"
    for each in (published / "observations", published / "pre-extracted", plain):
        each.mkdir(parents=True)
    for country, part in (("fr", table[french]), ("us", table[~french])):
        part.to_csv(
            published / f"observations/observations_{country}_train.csv", sep=";", index=False
        )
    vectors = published / "pre-extracted/environmental_vectors.csv"
    values.set_index(table["observation_id"]).to_csv(vectors, sep=";")
    link_patches(published, table["observation_id"].sort_values().astype(str).tolist())

    table.drop(columns="subset").join(values).to_csv(plain / "observations.csv", index=False)
    grid = rasterio.Affine(8000, 0, -14e6, 0, -8000, 7e6)
    with rasterio.open(
        plain / "world.tif", "w", "GTiff", 2000, 500, 4, "EPSG:3857", grid, "uint8"
    ) as raster:
        raster.write(rng.integers(0, 256, (4, 500, 2000), dtype=np.uint8))


def link_patches(root: Path, ids: list[str]) -> None:
    for number, name in enumerate(sorted(ids, key=lambda name: name[::-1])):
        original = root / f".patch{2 * number // LINKS_PER_FILE}.jpg"
        if not original.exists():
            Image.new("RGB", (256, 256), "green").save(original)
        folder = root / ("patches-fr" if name[0] == "1" else "patches-us") / name[-2:] / name[-4:-2]
        folder.mkdir(parents=True, exist_ok=True)
        for ending in ("_rgb.jpg", "_near_ir.jpg"):
            os.link(original, f"{folder}/{name}{ending}")


def measure(path: Path) -> None:
    start = time.perf_counter()
    import frame

    data = frame.open_data(path, task="species", purpose="train")
    data.fingerprint(), data.splits(), data[0]
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts KiB.
    print(f"{path.name}: {len(data):,} rows, {data.facts['classes']:,} species,", end=" ")
    print(f"{seconds:.1f} s ({time.process_time():.1f} s of CPU), {peak:.2f} GB")


def in_fresh_process(function: Callable[..., None], *arguments: object) -> None:
    """So that each peak of memory is that job's own."""
    process = multiprocessing.get_context("spawn").Process(target=function, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        raise SystemExit(process.exitcode)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=1_600_000)
    options = parser.parse_args()
    if not (options.folder / "table" / "world.tif").exists():
        in_fresh_process(generate, options.folder, options.rows)
    for layout in ("geolifeclef", "table"):
        in_fresh_process(measure, options.folder / layout)
