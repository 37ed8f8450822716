"""The rasters in a folder, sorted into imagery and environment variables."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from copy import copy
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from rasterio import CRS, Affine

import frame
from frame_wildlife.rasters.categories import class_names
from frame_wildlife.rasters.colours import BAND_TOKEN, COLOURS, colours_named
from frame_wildlife.rasters.formats import (
    NETCDF_SUFFIXES,
    SEARCH_DEPTH,
    find_rasters,
    with_companions,
)
from frame_wildlife.rasters.geotiff import BadRaster, Bands, GeoTiff, Stack, Tags, crs_named
from frame_wildlife.rasters.imagery import Imagery
from frame_wildlife.rasters.mosaic import Grid, Mosaic, Tile, check_position
from frame_wildlife.rasters.names import meaning, variable_key
from frame_wildlife.rasters.netcdf import netcdf_variables
from frame_wildlife.rasters.products import usual_units
from frame_wildlife.rasters.variables import (
    Band,
    band_at,
    bands_of,
    by_scenario,
    on_the_same_ground,
)
from frame_wildlife.tables.cells import name_key

IMAGERY = "imagery"


class Rasters:
    """Everything that rasters say about a point. It needs no table.

    `path` is a folder or one file. `tags` is keyed by "imagery" or by a variable's name, and may
    name a variable that is not here if it is among those `elsewhere`. `crs` is that of the files
    that name none. Where a variable is there for today and for a future, today's is meant.
    """

    def __init__(
        self,
        path: Path,
        bands: Bands | None = None,
        tags: Mapping[str, Tags] | None = None,
        crs: str | None = None,
        *,
        elsewhere: Collection[str] = (),
        depth: int = SEARCH_DEPTH,
    ) -> None:
        if not path.exists():
            raise frame.FrameError(f"no such file or folder: {path}")
        self.path = path
        self.problems: list[frame.Problem] = []
        self._tags, self._crs = tags or {}, crs
        self._checked: set[str] = set()
        self.files: list[Path] = []
        """Every file that is read, which an earlier map of predictions is not."""

        colour, nir, others, found = [], [], [], []
        for file in [path] if path.is_file() else find_rasters(path, depth):
            try:
                if file.suffix.lower() in NETCDF_SUFFIXES:
                    found += self._netcdf(file)
                    continue
                raster = self._admitted(GeoTiff(file))
                colours = {} if meaning(raster.name).product else raster.find_colours(bands)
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

        found += bands_of(others, path)
        spare = bands_of([GeoTiff(raster.file) for raster in spectral], path)
        known = {variable_key(name) for name in (*elsewhere, *(b.variable for b in found + spare))}
        for name in self._tags.keys() - {IMAGERY, *(band.spelt for band in found)}:
            if variable_key(name) not in known:
                hint = frame.suggest(name, [IMAGERY, *(band.variable for band in found)])
                raise frame.FrameError(f"data.tags.{name}: {hint}")
        # A run of an earlier release knows a band by its spelling, and read it as it is stored.
        spare += [_as_spelt(band) for band in found if band.spelt != band.variable]
        self._spare = _mosaics(b for b in spare if self._placed(b.variable, [b.tile], quietly=True))
        self.bands = [band for band in found if self._in_usual_units(band)]
        """Those of all variables and scenarios."""
        self.variables: dict[str, Mosaic] = {}
        self._choose_today()

    def scenarios(self, names: Collection[str]) -> dict[str, Self]:
        """These variables under each scenario that the files hold, by the scenario's name."""
        found = {}
        for label, bands in by_scenario(self.bands, names).items():
            found[label] = own = copy(self)
            own.variables, own._spare, own._checked = _mosaics(bands), {}, set()
        return found

    def borrow(self, other: "Rasters", names: Iterable[str]) -> None:
        """Read these variables, and the imagery if there is none here, from `other`."""
        self.variables = self.variables | {name: other.layer(name) for name in names}
        self._imagery = self._imagery or other._imagery

    def product(self, name: str) -> str:
        """Whose layer this is, such as "WorldClim 2", or "" if its name does not say."""
        tiles = self.layer(name).tiles
        return next((band.product for band in self.bands if band.tile in tiles), "")

    def class_names(self, name: str) -> dict[int, str]:
        """Those that the variable's file gives its values, which shows that they are classes."""
        raster, (band,) = self._mosaic(name).tiles[0]
        return class_names(raster.file, band)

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
        """The variable of this name, or else the one that means the same, as BIO_01 and bio1 do."""
        if name in self.variables or name in self._spare:
            return name
        for key in (name_key, variable_key):
            if len(alike := [each for each in self.variables if key(each) == key(name)]) == 1:
                return alike[0]
        return None

    def environment(
        self, latitude: np.ndarray, longitude: np.ndarray, names: Iterable[str]
    ) -> pd.DataFrame:
        """A column for each of these variables, with NaN where it has no data."""
        found = {name: self.layer(name).values(latitude, longitude)[:, 0] for name in names}
        return pd.DataFrame(found, index=range(len(latitude)))

    def on_grid(
        self, crs: CRS, transform: Affine, shape: tuple[int, int], names: Iterable[str]
    ) -> pd.DataFrame:
        """As `environment`, at the centre of each cell of a grid, row by row."""
        grid, found = Grid(crs, transform, shape), {}
        for name in names:
            values, valid = self.layer(name).on_grid(grid, np.dtype(float))
            found[name] = np.where(valid, values[0], np.nan).ravel()
        return pd.DataFrame(found, index=range(shape[0] * shape[1]))

    def layer(self, name: str) -> Mosaic:
        name, layer = self.find(name) or name, self._mosaic(name)
        if name not in self._checked:
            alike = [m for each, m in self.variables.items() if each.casefold() == name.casefold()]
            rasters = [tile.raster for each in alike or [layer] for tile in each.tiles]
            self._refuse_rivals(f"'{name}'", rasters)
            fills = {f for raster, (band,) in layer.tiles for f in raster.find_fills(band)}
            if fills:
                frame.note(
                    f"In the raster of {name}, {' and '.join(f'{f:g}' for f in sorted(fills))} lies"
                    " far from all other values and counts as missing;"
                    f" data.tags.{name}.nodata=N names another value instead."
                )
            self._checked.add(name)
        return layer

    def _mosaic(self, name: str) -> Mosaic:
        name = self.find(name) or name
        return self.variables.get(name) or self._spare[name]

    def _admitted(self, raster: GeoTiff) -> GeoTiff:
        if raster.software == "frame":  # As a variable, it would give the answer away.
            raise BadRaster(raster.file, "is a map of predictions")
        self.files += with_companions(raster.file)
        raster.crs = raster.crs or self._given_crs()
        return raster

    def _given_crs(self) -> CRS | None:
        return crs_named(self._crs, "data.crs") if self._crs else None

    def _netcdf(self, file: Path) -> list[Band]:
        found, rasters = [], netcdf_variables(file)
        self.files.append(file)
        for raster in rasters:
            raster.crs = raster.crs or self._given_crs()
            for number, said in enumerate(raster.meanings(alone=len(rasters) == 1), 1):
                tile = Tile(raster, [number])
                found.append(band_at(tile, said, said.variable, self.path, len(rasters) > 1))
        return found

    def _in_usual_units(self, band: Band) -> bool:
        """Apply its product's units, and then the user's tags. False if it cannot be placed."""
        raster, numbers = band.tile
        if tags := usual_units(band.product, band.variable, raster, numbers[0]):
            raster.override(tags, numbers)
        return bool(
            self._placed(band.spelt if band.spelt in self._tags else band.variable, [band.tile])
        )

    def _choose_today(self) -> None:
        today = [band for band in self.bands if not band.scenario]
        keys = {variable_key(band.variable) for band in today}
        later = [band for band in self.bands if band.scenario]
        both = any(variable_key(band.variable) in keys for band in later)
        self.variables = _mosaics(today if both else self.bands)
        self.predictors = list(dict.fromkeys(band.variable for band in today or later))
        """The variables that a run uses unless it is told which."""
        self.futures = sorted({band.scenario for band in later}) if today else []
        """The scenarios that lie beside today's layers, and give no predictor."""

    def _refuse_rivals(self, what: str, rasters: list[GeoTiff]) -> None:
        """Two files of the same thing on the same ground are two scenarios, and not two tiles."""
        if pair := on_the_same_ground(rasters):
            one, other = (raster.file for raster in pair)
            choices = (one, other) if one.parent == other.parent else (one.parent, other.parent)
            raise frame.FrameError(
                f"both {one} and {other} give {what} for the same ground; choose with "
                + " or ".join(
                    f"data.rasters={file if choice == self.path else choice}"
                    for file, choice in zip((one, other), choices, strict=True)
                )
                + (", or move one away" if self.path in (one.parent, other.parent) else "")
                + ". To map several scenarios at once, use `frame change`."
            )

    def _placed(self, name: str, tiles: list[Tile], quietly: bool = False) -> list[Tile]:
        alike = (tags for n, tags in self._tags.items() if variable_key(n) == variable_key(name))
        kept, tags = [], self._tags.get(name) or next(alike, Tags())
        for tile in tiles:
            tile.raster.override(tags, tile.bands)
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
        if (problem := frame.Problem(name, None, reason, skipped=False)) not in self.problems:
            self.problems.append(problem)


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


def _as_spelt(band: Band) -> Band:
    return band._replace(variable=band.spelt, tile=Tile(copy(band.tile.raster), band.tile.bands))


def _mosaics(bands: Iterable[Band]) -> dict[str, Mosaic]:
    tiles = defaultdict(list)
    for band in bands:
        tiles[band.variable].append(band.tile)
    return {name: Mosaic(each) for name, each in tiles.items()}
