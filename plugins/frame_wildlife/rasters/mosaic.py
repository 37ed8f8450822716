"""Many files, in any CRS, read as one raster."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from rasterio import CRS, Affine, warp
from rasterio.windows import Window

from frame_wildlife.rasters.geotiff import BadRaster, GeoTiff

WGS84 = CRS.from_epsg(4326)
CHUNK = 512  # Points are sampled through windows of this side, so memory does not grow with a file.


class Tile(NamedTuple):
    raster: GeoTiff
    bands: list[int]


class Grid:
    """The cells that a patch or a window of a map is to be filled on."""

    def __init__(self, crs: CRS, transform: Affine, shape: tuple[int, int]) -> None:
        self.crs, self.transform, self.shape = crs, transform, shape
        self._centres: dict[CRS, np.ndarray] = {}

    @cached_property
    def degrees(self) -> np.ndarray:
        """West, south, east and north."""
        box = _box(self.transform, self.shape[1], self.shape[0])
        return np.array(warp.transform_bounds(self.crs, WGS84, *box))

    def centres(self, crs: CRS) -> np.ndarray:
        """x and y [2, H, W]. They are kept, as projecting costs more than reading a layer."""
        if crs not in self._centres:
            down, across = np.indices(self.shape).reshape(2, -1) + 0.5
            found = _project(self.crs, crs, *(self.transform * (across, down)))
            self._centres[crs] = np.reshape(found, (2, *self.shape))
        return self._centres[crs]


class Mosaic:
    """Tiles with the same bands. Where they overlap, the first with data is used."""

    def __init__(self, tiles: list[Tile]) -> None:
        self.tiles = tiles
        self.channels = len(tiles[0].bands)
        plain = all(raster.dtype == np.uint8 and not raster.is_scaled(b) for raster, b in tiles)
        self.dtype = np.dtype(np.uint8 if plain else np.float32)
        self.extents = np.array([extent(raster, WGS84) for raster, _ in tiles])
        """[tiles, 4]: west, south, east and north in degrees."""
        self._neighbours: dict[int, list[tuple[int, np.ndarray]]] = {}

    def locate(self, latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
        """[N, 3]: the tile, row and column of each point. The tile is -1 where none has data."""
        spots = np.full((len(latitude), 3), -1)
        for number, points, rows, columns in self._covered(latitude, longitude):
            fresh = spots[points, 0] < 0
            if self.tiles[number].raster.may_have_gaps:
                fresh[fresh] = _sample(self.tiles[number], rows[fresh], columns[fresh])[1]
            spots[points[fresh]] = np.stack([np.full_like(rows, number), rows, columns], 1)[fresh]
        return spots

    def values(self, latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
        """[N, C]: the pixel under each point, or NaN."""
        found = np.full((len(latitude), self.channels), np.nan)
        for number, points, rows, columns in self._covered(latitude, longitude):
            fresh = np.isnan(found[points, 0])
            values, valid = _sample(self.tiles[number], rows[fresh], columns[fresh])
            found[points[fresh][valid]] = values.T[valid]
        return found

    def grid(self, spot: np.ndarray, size: int) -> Grid:
        """The pixels of a patch: its own tile's, with the point at [size // 2, size // 2]."""
        number, row, column = spot.tolist()
        raster = self.tiles[number].raster
        corner = Affine.translation(column - size // 2, row - size // 2)
        return Grid(raster.crs, raster.transform * corner, (size, size))

    def patch(self, spot: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Values [C, size, size], which are 0 where no tile has data, and where one has."""
        home, row, column = spot.tolist()
        top, left = row - size // 2, column - size // 2
        values, valid = self._blank((size, size), self.dtype)
        _paste(self.tiles[home], top, left, values, valid)
        if not valid.all():
            grid = self.grid(spot, size)
            for number, (x0, y0, x1, y1) in self._around(home):
                if x0 < left + size and x1 > left and y0 < top + size and y1 > top:
                    _fill(self.tiles[number], grid, values, valid)
        return values, valid

    def on_grid(self, grid: Grid, dtype: np.dtype | None = None) -> tuple[np.ndarray, np.ndarray]:
        """As `patch`, with the pixel under the centre of each cell. Nothing is interpolated."""
        values, valid = self._blank(grid.shape, dtype or self.dtype)
        for number in self._touching(grid.degrees, 0.01):
            _fill(self.tiles[number], grid, values, valid)
        return values, valid

    def scatter(
        self, count: int, rng: np.random.Generator, latitudes: tuple[float, float] = (-90, 90)
    ) -> tuple[np.ndarray, np.ndarray]:
        """Latitudes and longitudes over the tiles' extents, evenly by area."""
        centres, halves = _centre_and_half(self.extents)
        south, north = np.sin(np.radians(self.extents[:, [1, 3]].clip(*latitudes))).T
        areas = halves[:, 0] * (north - south) + 1e-30  # All may lie beyond those latitudes.
        tiles = rng.choice(len(areas), count, p=areas / areas.sum())
        longitude = centres[tiles, 0] + halves[tiles, 0] * rng.uniform(-1, 1, count)
        latitude = np.degrees(np.arcsin(rng.uniform(south[tiles], north[tiles])))
        return latitude, (longitude + 180) % 360 - 180

    def pixel_degrees(self) -> float:
        """The height of a pixel."""
        return float(self.extents[0, 3] - self.extents[0, 1]) / self.tiles[0].raster.height

    def area(self) -> float:
        """Of the tiles' extents, in square degrees."""
        return float(4 * _centre_and_half(self.extents)[1].prod(1).sum())

    def is_alone(self, number: int) -> bool:
        """Whether too few tiles touch this one to fill the patches at its edges."""
        return len(self._touching(self.extents[number], 0.01)) <= 2

    def _blank(self, shape: tuple[int, int], dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros((self.channels, *shape), dtype), np.zeros(shape, bool)

    def _touching(self, box: np.ndarray, margin: float) -> list[int]:
        """The tiles that reach a box of degrees, grown by `margin` times its sides."""
        centre, half = _centre_and_half(box)
        centres, halves = _centre_and_half(self.extents)
        apart = np.abs((centres - centre + 180) % 360 - 180)
        return np.flatnonzero((apart <= halves + half * (1 + 2 * margin)).all(1)).tolist()

    def _around(self, home: int) -> list[tuple[int, np.ndarray]]:
        """The tiles near this one, each with its bounds in this one's pixels."""
        if home not in self._neighbours:
            raster = self.tiles[home].raster
            margin = max(0.1, 512 / min(raster.width, raster.height))
            near = [each for each in self._touching(self.extents[home], margin) if each != home]
            self._neighbours[home] = []
            for number in near:
                west, south, east, north = extent(self.tiles[number].raster, raster.crs)
                corner = ~raster.transform * Affine.translation(west, south)
                bounds = np.array(_box(corner, east - west, north - south))
                self._neighbours[home].append((number, bounds))
        return self._neighbours[home]

    def _covered(
        self, latitude: np.ndarray, longitude: np.ndarray
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
        """For each tile: the positions of the points on it, and their rows and columns."""
        order = np.argsort(latitude)
        ordered = latitude[order]
        centres, halves = _centre_and_half(self.extents)
        halves = halves * 1.02  # An extent is found from a few points along curved edges.
        near, by_crs = [], defaultdict(list)
        for number, (centre, half) in enumerate(zip(centres, halves, strict=True)):
            start, end = np.searchsorted(ordered, [centre[1] - half[1], centre[1] + half[1]])
            points = order[start:end]
            near.append(
                points[np.abs((longitude[points] - centre[0] + 180) % 360 - 180) <= half[0]]
            )
            by_crs[self.tiles[number].raster.crs].append(number)
        # One projection for each CRS, and only of points near its tiles: far ones may have none.
        projected: dict[int, tuple[np.ndarray, ...]] = {}
        for crs, numbers in by_crs.items():
            points = np.unique(np.concatenate([near[number] for number in numbers]))
            coordinates = _project(WGS84, crs, longitude[points], latitude[points])
            projected |= dict.fromkeys(numbers, (points, *coordinates))
        for number, points in enumerate(near):
            if len(points):
                everyone, x, y = projected[number]
                at = np.searchsorted(everyone, points)
                on, rows, columns = _pixels(self.tiles[number].raster, x[at], y[at])
                yield number, points[on], rows, columns


def extent(raster: GeoTiff, crs: CRS) -> tuple[float, ...]:
    box = _box(raster.transform, raster.width, raster.height)
    return box if raster.crs == crs else warp.transform_bounds(raster.crs, crs, *box)


def _box(transform: Affine, width: float, height: float) -> tuple[float, ...]:
    x, y = transform * (np.array([0, width, 0, width]), np.array([0, 0, height, height]))
    return x.min(), y.min(), x.max(), y.max()


def _centre_and_half(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sides = boxes[..., 2:] - boxes[..., :2]
    half = np.where(sides < 0, sides + 360, sides) / 2  # Across the 180th meridian, west > east.
    return boxes[..., :2] + half, half


def _project(source: CRS, target: CRS, x: np.ndarray, y: np.ndarray) -> Any:
    return (
        (x, y) if source == target or not len(x) else np.array(warp.transform(source, target, x, y))
    )


def _pixels(raster: GeoTiff, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """Which points lie on the raster, and the rows and columns of those."""
    if raster.crs.is_geographic:  # Its longitudes may run from 0 to 360.
        west = _box(raster.transform, raster.width, raster.height)[0]
        x = np.where(x < west, x + 360, np.where(x >= west + 360, x - 360, x))
    # A point on a pixel's edge, as a map's cells often are, must not fall to a side by rounding.
    columns, rows = np.floor(np.add(~raster.transform * (x, y), 1e-6))
    on = (rows >= 0) & (rows < raster.height) & (columns >= 0) & (columns < raster.width)
    return on, rows[on].astype(int), columns[on].astype(int)


def _sample(tile: Tile, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values [C, N] at pixels of the tile, and which hold data."""
    values, valid = np.zeros((len(tile.bands), len(rows))), np.zeros(len(rows), bool)
    chunks = rows // CHUNK * tile.raster.width + columns // CHUNK
    order = np.argsort(chunks, kind="stable")
    for points in np.split(order, np.flatnonzero(np.diff(chunks[order])) + 1) if len(rows) else ():
        top, left = rows[points].min(), columns[points].min()
        down, across = rows[points] - top, columns[points] - left
        window = Window(left, top, across.max() + 1, down.max() + 1)
        found, holds_data = tile.raster.read(tile.bands, window)
        values[:, points], valid[points] = found[:, down, across], holds_data[down, across]
    return values, valid


def _paste(tile: Tile, top: int, left: int, values: np.ndarray, valid: np.ndarray) -> None:
    """Fill the gaps of a patch whose corner is at this pixel of the tile."""
    height, width = valid.shape
    row0, row1 = max(top, 0), min(top + height, tile.raster.height)
    column0, column1 = max(left, 0), min(left + width, tile.raster.width)
    if row0 < row1 and column0 < column1:
        window = Window(column0, row0, column1 - column0, row1 - row0)
        found, holds_data = tile.raster.read(tile.bands, window)
        part = np.s_[..., row0 - top : row1 - top, column0 - left : column1 - left]
        np.copyto(values[part], found, where=holds_data & ~valid[part], casting="unsafe")
        valid[part] |= holds_data


def _fill(tile: Tile, grid: Grid, values: np.ndarray, valid: np.ndarray) -> None:
    """Fill the gaps of a patch with the tile's nearest pixels."""
    raster = tile.raster
    shift = ~raster.transform * grid.transform
    if raster.crs == grid.crs and np.allclose(
        [shift.a, shift.b, shift.d, shift.e], [1, 0, 0, 1], 0, 1e-7
    ):
        _paste(tile, int(np.floor(shift.f + 0.5)), int(np.floor(shift.c + 0.5)), values, valid)
        if not (
            raster.crs.is_geographic and max(extent(raster, raster.crs)[2], grid.degrees[2]) > 180
        ):
            return
    down, across = np.nonzero(~valid)
    on, rows, columns = _pixels(raster, *grid.centres(raster.crs)[:, down, across])
    found, holds_data = _sample(tile, rows, columns)
    down, across = down[on][holds_data], across[on][holds_data]
    values[:, down, across] = found[:, holds_data]
    valid[down, across] = True


def check_position(raster: GeoTiff, name: str) -> None:
    if raster.transform.is_identity or raster.transform.is_degenerate:
        raise BadRaster(raster.file, "has no position; georeference it")
    if not raster.crs or not (raster.crs.is_geographic or raster.crs.is_projected):
        raise BadRaster(
            raster.file,
            f"has no CRS; give one with data.tags.{name}.crs=EPSG:N, or data.crs for all",
        )
