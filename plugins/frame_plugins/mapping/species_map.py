"""Writing a species' map, one window at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rich.console import Console
from rich.progress import Progress

import frame
from frame_plugins.datasets.rasters.layers import RASTER_SUFFIXES
from frame_plugins.mapping.cells import WINDOW, Bounds, Cells, Part
from frame_plugins.mapping.picture import Picture
from frame_plugins.mapping.scoring import Scorer

CACHE_BYTES = 16 * 2**20  # GDAL would otherwise keep what it has read, up to 5% of the memory.


def write_map(
    run: frame.Run,
    data: Path,
    species: str,
    out: Path,
    overrides: Sequence[str] = (),
    cell: float | None = None,
    bounds: Bounds | None = None,
) -> list[Path]:
    """Write the scores, the mask of cells outside the training range, and the picture."""
    if out.suffix.lower() not in RASTER_SUFFIXES:
        raise frame.FrameError(f"--out names a GeoTIFF, such as {out.stem or 'map'}.tif")
    files = [out, out.with_suffix(f".outside{out.suffix}"), out.with_suffix(".png")]
    scorer = Scorer(run, data, species, overrides)
    if out.resolve() in {file.resolve() for file in scorer.sources()}:
        raise frame.FrameError(f"the map is made from {out}; give --out another file")
    cells = Cells(scorer.footprint(), cell, bounds)
    picture, total = Picture(cells), cells.count()
    frame.note(
        f"Scoring up to {total:,} cells of {cells.metres:,.6g} m, in a map of {cells.width:,} by"
        f" {cells.height:,}. --cell sets their size."
    )
    console = Console(stderr=True)
    with (
        rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES),
        _geotiff(files[0], cells, "float32", np.nan, species) as score_file,
        _geotiff(files[1], cells, "uint8", 255, "outside the training range") as outside_file,
        Progress(console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        advance = partial(bar.advance, bar.add_task("mapping", total=total))
        for part in cells.parts():
            scores, outside = scorer(*cells.centres(part), advance)
            _write(score_file, part, scores)
            _write(outside_file, part, np.where(np.isnan(scores), 255, outside))
            picture.add(part, scores, outside)
        for reason, count in (+scorer.gaps).items():
            frame.note(f"{count:,} cells have no score: {reason}.")
        if not picture.counts.any():
            raise frame.FrameError("no cell's centre has data in every layer; try a smaller --cell")
    simulated = "\n(trained on simulated data)" if "simulated" in run.recipe["data"]["use"] else ""
    with frame.atomic(files[2]) as scratch:
        picture.save(scratch, species + simulated)
    if scorer.beyond:
        counts = ", ".join(f"{count:,} in {name}" for name, count in scorer.beyond.most_common())
        frame.note(
            f"{picture.outside.sum():,.0f} of {picture.counts.sum():,.0f} scored cells lie outside"
            f" the training range, where the model extrapolates: {counts}."
        )
    return files


@contextmanager
def _geotiff(file: Path, cells: Cells, dtype: str, nodata: float, name: str) -> Iterator[Any]:
    grid = {"crs": cells.crs, "transform": cells.transform}
    blocks = {"tiled": True, "blockxsize": WINDOW, "blockysize": WINDOW}
    # A sparse file stores nothing for the windows between scattered tiles.
    storage = {"compress": "deflate", "sparse_ok": True, "bigtiff": "if_safer"}
    layout = {"width": cells.width, "height": cells.height, "count": 1, **grid, **blocks, **storage}
    with (
        frame.atomic(file) as scratch,
        rasterio.open(scratch, "w", "GTiff", dtype=dtype, nodata=nodata, **layout) as raster,
    ):
        raster.set_band_description(1, name)
        raster.update_tags(TIFFTAG_SOFTWARE="frame")  # Or else a later run reads it as a variable.
        yield raster


def _write(raster: Any, part: Part, values: np.ndarray) -> None:
    window = part.window
    block = np.full((window.height, window.width), raster.nodata, raster.dtypes[0])
    block[part.rows - window.row_off, part.columns - window.col_off] = values
    raster.write(block, 1, window=window)
