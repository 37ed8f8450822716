"""The GeoTIFFs in a folder, sorted into imagery and environment variables."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

import frame
from frame_plugins.datasets.folders import walk
from frame_plugins.datasets.rasters.geotiff import BadRaster, Bands, GeoTiff, Tags
from frame_plugins.datasets.rasters.imagery import Imagery
from frame_plugins.datasets.rasters.mosaic import WGS84, Mosaic, Tile, check_position, extent

RASTER_SUFFIXES = (".tif", ".tiff")
SEARCH_DEPTH = 3
IMAGERY = "imagery"


class Rasters:
    """Everything that rasters say about a point. It needs no table.

    `path` is a folder or one file. `tags` is keyed by "imagery" or by a variable's name.
    """

    def __init__(
        self, path: Path, bands: Bands | None = None, tags: Mapping[str, Tags] | None = None
    ) -> None:
        if not path.exists():
            raise frame.FrameError(f"no such file or folder: {path}")
        self.path = path
        self.files = [path] if path.is_file() else list(walk(path, RASTER_SUFFIXES, SEARCH_DEPTH))
        self.problems: list[frame.Problem] = []
        self._tags = tags or {}

        colour, nir, others = [], [], []
        for file in self.files:
            try:
                raster = GeoTiff(file)
                if raster.software == "frame":  # As a variable, it would give the answer away.
                    raise BadRaster(file, "is a map of predictions")
                found = raster.find_colours(bands)
            except BadRaster as error:
                self._leave_out(file, error)
                continue
            numbers = [found[name] for name in ("red", "green", "blue", "nir") if name in found]
            if len(numbers) >= 3:
                colour.append(Tile(raster, numbers))
            elif numbers:
                nir.append(Tile(raster, numbers))
            else:
                others.append(raster)

        self.imagery = _imagery(self._placed(IMAGERY, colour), self._placed(IMAGERY, nir))
        named = _variables(others, path)
        for name in self._tags.keys() - {IMAGERY, *named}:
            raise frame.FrameError(f"data.tags.{name}: {frame.suggest(name, [IMAGERY, *named])}")
        placed = {name: self._placed(name, tiles) for name, tiles in named.items()}
        self.variables = {name: Mosaic(tiles) for name, tiles in placed.items() if tiles}

    def environment(
        self, latitude: np.ndarray, longitude: np.ndarray, names: Iterable[str]
    ) -> pd.DataFrame:
        """A column for each of these variables, with NaN where it has no data."""
        found = {name: self.variables[name].values(latitude, longitude)[:, 0] for name in names}
        return pd.DataFrame(found, index=range(len(latitude)))

    def _placed(self, name: str, tiles: list[Tile]) -> list[Tile]:
        kept = []
        for tile in tiles:
            tile.raster.override(self._tags.get(name, Tags()))
            try:
                check_position(tile.raster, name)
                kept.append(tile)
            except BadRaster as error:
                self._leave_out(tile.raster.file, error)
        return kept

    def _leave_out(self, file: Path, error: BadRaster) -> None:
        name = file.name if file == self.path else file.relative_to(self.path).as_posix()
        reason = f"this raster is not used: it {error.reason}"
        self.problems.append(frame.Problem(name, None, reason, skipped=False))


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
                word = re.split(r"[\W_]", raster.file.stem)[0].rstrip("0123456789") or "raster"
                variables[word if folder == root else folder.name].append(Tile(raster, [1]))
            continue
        for raster in group:
            for number, description in enumerate(raster.descriptions, 1):
                stem = raster.file.stem
                name = stem if len(raster.descriptions) == 1 else description or f"{stem}_{number}"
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
    for one, other in combinations([np.array(extent(raster, WGS84)) for raster in group[:50]], 2):
        shared = (np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).clip(0).prod()
        if shared > 0.5 * min((one[2:] - one[:2]).prod(), (other[2:] - other[:2]).prod()):
            return False
    return True
