"""The grid of a map, and which of its cells lie on a tile."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rasterio import CRS, Affine, warp
from rasterio.windows import Window

import frame
from frame_wildlife.rasters.mosaic import WGS84, Mosaic, extent
from frame_wildlife.tables.splits import KM_PER_DEGREE

Bounds = tuple[float, float, float, float]
MAX_CELLS = 100_000_000
WINDOW = 128
MAX_WINDOWS = 4_000_000  # A GeoTIFF's index has an entry for each, even if it is empty.
SLACK = 1e-6  # Of a cell or pixel, so that rounding error adds no row.


class Part(NamedTuple):
    """The cells of one window that lie on a tile, by their rows and columns in the whole map."""

    window: Window
    rows: np.ndarray
    columns: np.ndarray

    def places(self) -> np.ndarray:
        """Each cell's number in the window, row by row."""
        window = self.window
        return (self.rows - window.row_off) * window.width + self.columns - window.col_off

    def only(self, chosen: np.ndarray) -> "Part":
        return Part(self.window, self.rows[chosen], self.columns[chosen])


class Cells:
    """A north-up grid over a mosaic's tiles, in the CRS that most of them have."""

    def __init__(
        self, mosaic: Mosaic, metres: float | None, bounds: Bounds | None, default_cells: int
    ) -> None:
        if metres is not None and not 0 < metres < math.inf:
            raise frame.FrameError(f"--cell is a length in metres, above 0, and not {metres:g}")
        rasters = [tile.raster for tile in mosaic.tiles]
        self.crs = Counter(raster.crs for raster in rasters).most_common(1)[0][0]
        own = next(raster.transform for raster in rasters if raster.crs == self.crs)
        pixel = np.hypot([own.a, own.b], [own.d, own.e])
        boxes = np.array([extent(raster, self.crs) for raster in rasters])
        if bounds:
            boxes = self._clipped(boxes, bounds, pixel)
        unit = 1000 * KM_PER_DEGREE if self.crs.is_geographic else self.crs.linear_units_factor[1]
        pixels = _pixels_a_side(boxes, pixel, default_cells)
        side = np.full(2, metres / unit) if metres else pixel * pixels
        self.on_pixels = bool(np.allclose(side / pixel % 2, 1, 0, SLACK))
        """Whether each cell's centre is a pixel's."""
        self.metres = float(side[1] * unit)
        west, north = boxes[:, 0].min(), boxes[:, 3].max()
        self.transform = Affine(side[0], 0, west, 0, -side[1], north)

        # [tiles, 2]: each tile's first column and row, and those just past its last.
        starts = np.floor((boxes[:, [0, 3]] - (west, north)) / (side * (1, -1)) + SLACK)
        ends = np.ceil((boxes[:, [2, 1]] - (west, north)) / (side * (1, -1)) - SLACK)
        ends = np.maximum(ends, starts + 1)
        if (count := min(ends.max(0).prod(), (ends - starts).prod(1).sum())) > MAX_CELLS:
            raise frame.FrameError(
                f"at {self.metres:.3g} m, the map would score {count:,.0f} cells, and the limit is"
                f" {MAX_CELLS:,}; give a larger --cell, or a part with --bounds"
            )
        if np.ceil(ends.max(0) / WINDOW).prod() > MAX_WINDOWS:
            raise frame.FrameError(
                f"at {self.metres:.3g} m, the map would be {ends[:, 0].max():,.0f} by"
                f" {ends[:, 1].max():,.0f} cells; give a larger --cell, or a part with --bounds"
            )
        self._starts, self._ends = starts.astype(int), ends.astype(int)
        self.width, self.height = self._ends.max(0).tolist()

    def count(self) -> int:
        """How many cells lie on a tile."""
        return sum(int(covered.sum()) for _, covered in self._windows())

    def parts(self) -> Iterator[Part]:
        for window, covered in self._windows():
            rows, columns = covered.nonzero()
            yield Part(window, rows + window.row_off, columns + window.col_off)

    def grid(self, part: Part) -> tuple[CRS, Affine, tuple[int, int]]:
        """The CRS, transform and shape of the part's window."""
        window = part.window
        shift = Affine.translation(window.col_off, window.row_off)
        return self.crs, self.transform * shift, (window.height, window.width)

    def centres(
        self, part: Part, shift: tuple[float, float] = (0, 0)
    ) -> tuple[np.ndarray, np.ndarray]:
        """Latitudes and longitudes, of points that are `shift` cells across and down from those."""
        x = self.transform.c + (part.columns + 0.5 + shift[0]) * self.transform.a
        y = self.transform.f + (part.rows + 0.5 + shift[1]) * self.transform.e
        longitude, latitude = (
            (x, y) if self.crs == WGS84 else np.array(warp.transform(self.crs, WGS84, x, y))
        )
        return latitude, np.where(longitude > 180, longitude - 360, longitude)

    def _windows(self) -> Iterator[tuple[Window, np.ndarray]]:
        """Each window that a tile touches, with a mask of its cells that one does."""
        first, last = self._starts // WINDOW, (self._ends - 1) // WINDOW
        touched = np.zeros(last.max(0)[::-1] + 1, bool)
        for (left, top), (right, bottom) in zip(first, last, strict=True):
            touched[top : bottom + 1, left : right + 1] = True
        for down, across in zip(*touched.nonzero(), strict=True):
            corner = np.array([across, down]) * WINDOW
            size = np.minimum(WINDOW, (self.width, self.height) - corner)
            starts, ends = ((each - corner).clip(0, size) for each in (self._starts, self._ends))
            here, covered = (ends > starts).all(1), np.zeros(size[::-1], bool)
            for (left, top), (right, bottom) in zip(starts[here], ends[here], strict=True):
                covered[top:bottom, left:right] = True
            yield Window(*corner.tolist(), *size.tolist()), covered

    def _clipped(self, boxes: np.ndarray, bounds: Bounds, pixel: np.ndarray) -> np.ndarray:
        west, south, east, north = bounds
        if not (-180 <= west < east <= 180 and -90 <= south < north <= 90):
            raise frame.FrameError("--bounds takes west, south, east and north, in that order")
        wanted = np.reshape(warp.transform_bounds(WGS84, self.crs, *bounds), (2, 2))
        corner = np.array([boxes[:, 0].min(), boxes[:, 3].max()])
        low, high = corner + np.round((wanted - corner) / pixel) * pixel
        clipped = np.hstack([np.maximum(boxes[:, :2], low), np.minimum(boxes[:, 2:], high)])
        clipped = clipped[(clipped[:, 2:] > clipped[:, :2]).all(1)]
        if not len(clipped):
            whole = (*boxes[:, :2].min(0), *boxes[:, 2:].max(0))
            degrees = " ".join(f"{v:.4f}" for v in warp.transform_bounds(self.crs, WGS84, *whole))
            raise frame.FrameError(f"--bounds touches no raster; they lie within {degrees}")
        return clipped


def _pixels_a_side(boxes: np.ndarray, pixel: np.ndarray, cells: int) -> int:
    """A cell's side in pixels. An odd number puts its centre inside a pixel, and not on an edge."""
    whole = (boxes[:, 2:].max(0) - boxes[:, :2].min(0)).prod()
    area = min(whole, (boxes[:, 2:] - boxes[:, :2]).prod(1).sum())
    return math.ceil(math.sqrt(area / pixel.prod() / cells) - SLACK) | 1
