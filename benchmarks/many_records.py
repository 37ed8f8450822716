"""A whole run of `suitability` on many simulated records: python benchmarks/many_records.py FOLDER

It prints the CPU time and the peak of memory after each part, the report included.
"""

import argparse
import resource
import shutil
import time
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from large_table import in_fresh_process
from rasterio.transform import from_origin
from scipy.ndimage import zoom

SIDE, DEGREES, WEST, NORTH, VARIABLES = 1500, 20, 0, 60, 12


def generate(folder: Path, records: int, species: int) -> None:
    """Each species has a bell along two variables. Some are 100 times as common as others."""
    rng, step = np.random.default_rng(0), DEGREES / SIDE
    folder.mkdir(parents=True)
    grid = {"crs": "EPSG:4326", "transform": from_origin(WEST, NORTH, step, step), "tiled": True}
    layers = [
        zoom(rng.standard_normal((30, 30), np.float32), SIDE / 30, order=2)
        for _ in range(VARIABLES)
    ]
    for number, values in enumerate(layers, 1):
        with rasterio.open(
            folder / f"bio{number}.tif", "w", "GTiff", SIDE, SIDE, 1, dtype="float32", **grid
        ) as file:
            file.write(values, 1)
    shares, tables = np.geomspace(1, 100, species), []
    for number, count in enumerate(rng.multinomial(records, shares / shares.sum())):
        places = rng.uniform(0, SIDE, (2, 20 * count))
        own = rng.choice(VARIABLES, 2, replace=False)
        away = [layers[each][*places.astype(int)] - rng.uniform(-1, 1) for each in own]
        weights = np.exp(-2 * np.square(away).sum(0))
        rows, columns = places[:, rng.choice(20 * count, count, False, weights / weights.sum())]
        found = {"latitude": NORTH - rows * step, "longitude": WEST + columns * step}
        tables.append(pd.DataFrame(found).round(5).assign(species=f"simulated {number + 1}"))
    pd.concat(tables).to_csv(folder / "records.csv", index=False)


def measure(folder: Path) -> None:
    import frame

    def tell(part: str) -> None:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts KiB.
        seconds = f"{time.perf_counter() - start:.0f} s ({time.process_time():.0f} s of CPU)"
        print(f"{part}: {seconds}, {peak:.2f} GB", flush=True)

    class Timer:
        @frame.hookimpl
        def frame_event(self, event: frame.Event) -> None:
            if event.name != "step":
                tell(event.name)

    start = time.perf_counter()
    shutil.rmtree(folder / "run", ignore_errors=True)
    run = frame.run("suitability", data=folder / "data", out=folder / "run", plugins=[Timer()])
    print({split: round(scores["auc"], 3) for split, scores in run.metrics.items()})
    print(f"report.html has {(run.folder / 'report.html').stat().st_size / 1e6:.1f} MB")
    tell("in all")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--records", type=int, default=500_000)
    parser.add_argument("--species", type=int, default=200)
    options = parser.parse_args()
    if not (options.folder / "data" / "records.csv").exists():
        in_fresh_process(generate, options.folder / "data", options.records, options.species)
    in_fresh_process(measure, options.folder)
