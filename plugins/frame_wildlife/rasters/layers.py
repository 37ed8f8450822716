"""The rasters in a folder, sorted into imagery and environment variables."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from rasterio import CRS, Affine

import frame
from frame_wildlife.rasters.colours import BAND_TOKEN, COLOURS, colours_named
from frame_wildlife.rasters.formats import find_rasters, with_companions
from frame_wildlife.rasters.geotiff import BadRaster, Bands, GeoTiff, Stack, Tags, crs_named
from frame_wildlife.rasters.imagery import Imagery
from frame_wildlife.rasters.mosaic import WGS84, Grid, Mosaic, Tile, check_position, extent
from frame_wildlife.tables.cells import name_key

IMAGERY = "imagery"


class Rasters:
    """Everything that rasters say about a point. It needs no table.

    `path` is a folder or one file. `tags` is keyed by "imagery" or by a variable's name. `crs` is
    that of the files that name none.
    """

    def __init__(
        self,
        path: Path,
        bands: Bands | None = None,
        tags: Mapping[str, Tags] | None = None,
        crs: str | None = None,
    ) -> None:
        if not path.exists():
            raise frame.FrameError(f"no such file or folder: {path}")
        self.path = path
        self.problems: list[frame.Problem] = []
        self._tags = tags or {}
        self._checked: set[str] = set()
        found = [path] if path.is_file() else find_rasters(path)
        self.files: list[Path] = []
        """Every file that is read, which an earlier map of predictions is not."""

        colour, nir, others = [], [], []
        for file in found:
            try:
                raster = GeoTiff(file)
                if raster.software == "frame":  # As a variable, it would give the answer away.
                    raise BadRaster(file, "is a map of predictions")
                self.files += with_companions(file)
                raster.crs = raster.crs or (crs and crs_named(crs, "data.crs"))
                colours = raster.find_colours(bands)
            except BadRaster as error:
                self._leave_out(file, error)
                continue
            numbers = [colours[name] for name in (*COLOURS, "nir") if name in colours]
            if len(numbers) >= 3:
                colour.append(Tile(raster, numbers))
            elif numbers:
                nir.append(Tile(raster, numbers))
            else:
                others.append(raster)
        # A satellite's bands are imagery, and can still be asked for as variables, by name.
        spectral = [raster for raster, _ in colour if len(raster.descriptions) > 4]
        for parts in _scenes(others):
            colour.append(Tile(Stack(parts[:3]), [1, 2, 3]))
            nir += [Tile(part, [1]) for part in parts[3:]]
            others = [raster for raster in others if raster not in parts]
            spectral += parts
        if colour:
            _tell_bands(colour[0], bands)

        self._imagery = _imagery(self._placed(IMAGERY, colour), self._placed(IMAGERY, nir))
        named = _variables(others, path)
        spare = _variables([GeoTiff(raster.file) for raster in spectral], path)
        for name in self._tags.keys() - {IMAGERY, *named, *spare}:
            raise frame.FrameError(f"data.tags.{name}: {frame.suggest(name, [IMAGERY, *named])}")
        placed = {name: self._placed(name, tiles) for name, tiles in named.items()}
        self.predictors = [name for name, tiles in placed.items() if tiles]
        """The variables that a run uses unless it is told which."""
        for name in spare.keys() - named.keys():
            placed[name] = self._placed(name, spare[name], quietly=True)
        self.variables = {name: Mosaic(tiles) for name, tiles in placed.items() if tiles}

    @property
    def imagery(self) -> Imagery | None:
        if self._imagery and IMAGERY not in self._checked:
            alike = defaultdict(list)
            for raster, _ in self._imagery.colour.tiles:
                alike[raster.file.name].append(raster)
            for rasters in alike.values():
                self._refuse_rivals("the imagery", rasters)
            self._checked.add(IMAGERY)
        return self._imagery

    def find(self, name: str) -> str | None:
        """The variable of this name, or else the one that is spelt alike, as bio_1 and BIO1 are."""
        if name in self.variables:
            return name
        alike = [each for each in self.variables if name_key(each) == name_key(name)]
        return alike[0] if len(alike) == 1 else None

    def environment(
        self, latitude: np.ndarray, longitude: np.ndarray, names: Iterable[str]
    ) -> pd.DataFrame:
        """A column for each of these variables, with NaN where it has no data."""
        found = {name: self._layer(name).values(latitude, longitude)[:, 0] for name in names}
        return pd.DataFrame(found, index=range(len(latitude)))

    def on_grid(
        self, crs: CRS, transform: Affine, shape: tuple[int, int], names: Iterable[str]
    ) -> pd.DataFrame:
        """As `environment`, at the centre of each cell of a grid, row by row."""
        grid, found = Grid(crs, transform, shape), {}
        for name in names:
            values, valid = self._layer(name).on_grid(grid, np.dtype(float))
            found[name] = np.where(valid, values[0], np.nan).ravel()
        return pd.DataFrame(found, index=range(shape[0] * shape[1]))

    def _layer(self, name: str) -> Mosaic:
        name = self.find(name) or name
        layer = self.variables[name]
        if name not in self._checked:
            alike = [m for each, m in self.variables.items() if each.casefold() == name.casefold()]
            self._refuse_rivals(f"'{name}'", [t.raster for each in alike for t in each.tiles])
            fills = {f for raster, (band,) in layer.tiles for f in raster.find_fills(band)}
            if fills:
                frame.note(
                    f"In the raster of {name}, {' and '.join(f'{f:g}' for f in sorted(fills))} lies"
                    " far from all other values and counts as missing;"
                    f" data.tags.{name}.nodata=N names another value instead."
                )
            self._checked.add(name)
        return layer

    def _refuse_rivals(self, what: str, rasters: list[GeoTiff]) -> None:
        """Two files of the same thing on the same ground are two scenarios, and not two tiles."""
        if pair := _on_the_same_ground(rasters):
            one, other = (raster.file for raster in pair)
            choices = (one, other) if one.parent == other.parent else (one.parent, other.parent)
            raise frame.FrameError(
                f"both {one} and {other} give {what} for the same ground; choose with "
                + " or ".join(
                    f"data.rasters={file if choice == self.path else choice}"
                    for file, choice in zip((one, other), choices, strict=True)
                )
                + (", or move one away" if self.path in (one.parent, other.parent) else "")
            )

    def _placed(self, name: str, tiles: list[Tile], quietly: bool = False) -> list[Tile]:
        kept = []
        for tile in tiles:
            tile.raster.override(self._tags.get(name, Tags()))
            try:
                check_position(tile.raster, name)
                kept.append(tile)
            except BadRaster as error:
                if not quietly:
                    self._leave_out(tile.raster.file, error)
        return kept

    def _leave_out(self, file: Path, error: BadRaster) -> None:
        name = file.name if file == self.path else file.relative_to(self.path).as_posix()
        reason = f"this raster is not used: it {error.reason}"
        self.problems.append(frame.Problem(name, None, reason, skipped=False))


def _scenes(rasters: list[GeoTiff]) -> list[list[GeoTiff]]:
    """Red, green, blue and perhaps NIR, among files whose names differ in the band alone."""
    groups = defaultdict(list)
    for raster in rasters:
        if len(raster.descriptions) == 1 and BAND_TOKEN.search(raster.name):
            groups[raster.file.parent, BAND_TOKEN.sub("", raster.name)].append(raster)
    scenes = []
    for group in groups.values():
        found = colours_named([raster.name for raster in group], "")
        parts = [group[found[name] - 1] for name in (*COLOURS, "nir") if name in found]
        if len({(part.transform, part.width, part.height) for part in parts[:3]}) == 1:
            scenes.append(parts)
    return scenes


def _tell_bands(tile: Tile, given: Bands | None) -> None:
    raster, numbers = tile
    if isinstance(raster, Stack):
        names = ", ".join(part.file.name for part in raster.parts)
        frame.note(f"Red, green and blue are taken from {names}.")
    elif not given and (numbers[:3] != [1, 2, 3] or raster.dtype != np.uint8):
        bands = ", ".join(raster.descriptions[n - 1] or f"band {n}" for n in numbers[:3])
        frame.note(
            f"{raster.file.name} is imagery, with {bands} as red, green and blue;"
            " data.bands sets others."
        )


def _imagery(colour: list[Tile], nir: list[Tile]) -> Imagery | None:
    if not colour:
        return None
    without = [tile for tile in colour if len(tile.bands) == 3]
    if without and len(without) < len(colour):
        frame.note(f"{without[0].raster.file.name} has no NIR band, so that of no tile is used.")
    if without or nir:
        colour = [Tile(raster, bands[:3]) for raster, bands in colour]
    by_depth = {raster.dtype == np.uint8: raster for raster, _ in colour}
    if len(by_depth) > 1:
        raise frame.FrameError(
            f"{by_depth[True].file} has 8-bit values and {by_depth[False].file} has"
            f" {by_depth[False].dtype}; convert one kind, or choose a folder with data.rasters=PATH"
        )
    imagery = Imagery(Mosaic(colour), Mosaic(nir) if nir else None)
    sides = imagery.tile_metres()
    if max(sides) > 1.5 * min(sides):
        frame.note(
            f"The tiles' pixels measure from {min(sides):.3g} to {max(sides):.3g} m, so patches"
            " show different extents of ground; resample the tiles to one size."
        )
    return imagery


def _variables(rasters: list[GeoTiff], root: Path) -> dict[str, list[Tile]]:
    """A variable for each band, but one for a folder of single bands that lie side by side."""
    by_folder = defaultdict(list)
    for raster in rasters:
        by_folder[raster.file.parent].append(raster)
    variables = defaultdict(list)
    for folder, group in by_folder.items():
        if _side_by_side(group):
            for raster in group:
                # With no folder of their own, tiles go by the first word of their names.
                word = re.split(r"[\W_]", raster.name)[0].rstrip("0123456789") or "raster"
                variables[word if folder == root else folder.name].append(Tile(raster, [1]))
            continue
        for raster in group:
            for number, description in enumerate(raster.descriptions, 1):
                stem = raster.name
                telling = description and raster.descriptions.count(description) == 1
                band = description if telling else f"{stem}_{number}"
                name = stem if len(raster.descriptions) == 1 else band
                variables[name].append(Tile(raster, [number]))
    return variables


def _side_by_side(group: list[GeoTiff]) -> bool:
    try:
        for raster in group:
            check_position(raster, "")
    except BadRaster:
        return False
    if len(group) < 2 or any(len(raster.descriptions) > 1 for raster in group):
        return False
    return not _on_the_same_ground(group[:50])


def _on_the_same_ground(rasters: list[GeoTiff]) -> tuple[GeoTiff, GeoTiff] | None:
    """The first two of which one covers most of the other."""
    if len(rasters) < 2:
        return None
    boxes = np.array([extent(raster, WGS84) for raster in rasters])
    boxes[:, 2] += 360 * (boxes[:, 2] < boxes[:, 0])
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    for number, box in enumerate(boxes):
        sides = np.minimum(box[2:], boxes[:number, 2:]) - np.maximum(box[:2], boxes[:number, :2])
        over = sides.clip(0).prod(1) > 0.5 * np.minimum(areas[number], areas[:number])
        if over.any():
            return rasters[over.argmax()], rasters[number]
    return None
