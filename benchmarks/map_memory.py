"""Peak memory of `frame map` as the area grows tenfold, at one cell size.

    python benchmarks/map_memory.py RUN TILES

TILES is a folder of GeoTIFF tiles, and RUN a run that needs no other raster. It maps a tenth of
the tiles and then all, and next one large file, made by repeating a tile, at two sizes.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

REPEATS = (100, 1000)


def peak_megabytes(run: Path, data: Path, cell: float, out: Path) -> float:
    species = json.loads((run / "model.json").read_bytes())["facts"]["labels"][0]
    options = [f"--data={data}", f"--species={species}", f"--cell={cell}", f"--out={out}"]
    process = subprocess.Popen(
        [sys.executable, "-m", "frame", "map", run, *options], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("frame map failed")
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def write_repeated(tile: Path, count: int, file: Path) -> None:
    import rasterio
    from rasterio.windows import Window

    with rasterio.open(tile) as source:
        pixels, (height, width) = source.read(), source.shape
        profile = {"crs": source.crs, "transform": source.transform, "dtype": pixels.dtype}
    across = math.isqrt(count)
    while count % across:
        across -= 1
    size = (across * width, count // across * height, len(pixels))
    with rasterio.open(file, "w", "GTiff", *size, tiled=True, **profile) as large:
        for number in range(count):
            row, column = divmod(number, across)
            large.write(pixels, window=Window(column * width, row * height, width, height))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("tiles", type=Path)
    parser.add_argument("--cell", type=float, default=15, help="in metres, for the tiles")
    parser.add_argument("--large-cell", type=float, default=45, help="for the large file")
    given = parser.parse_args()
    tiles = sorted(given.tiles.glob("*.tif"))
    with TemporaryDirectory() as name:
        scratch = Path(name)
        (tenth := scratch / "tenth").mkdir()
        for tile in (few := tiles[: max(1, len(tiles) // 10)]):
            shutil.copy(tile, tenth)
        cases = {
            f"{len(few)} tiles": (tenth, given.cell),
            f"{len(tiles)} tiles": (given.tiles, given.cell),
        }
        for count in REPEATS:
            file = scratch / f"{count}.tif"
            # In a process of its own: a child's peak starts from its parent's.
            writer = get_context("spawn").Process(
                target=write_repeated, args=(tiles[0], count, file)
            )
            writer.start()
            writer.join()
            cases[f"one file of {file.stat().st_size / 1e6:.0f} MB"] = (file, given.large_cell)
        for label, (data, cell) in cases.items():
            peak = peak_megabytes(given.run, data, cell, scratch / "map.tif")
            print(f"{label}: {peak:.0f} MB at the peak", flush=True)


if __name__ == "__main__":
    main()
