"""Which variable, and which scenario, each band of the rasters in a folder holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from frame_wildlife.rasters.geotiff import BadRaster, GeoTiff
from frame_wildlife.rasters.mosaic import WGS84, Tile, check_position, extent
from frame_wildlife.rasters.names import Meaning, band_meaning, meaning, scenario_in, variable_key


class Band(NamedTuple):
    variable: str
    scenario: str
    """Empty for today, and where neither the file's name nor its folder's says otherwise."""
    product: str
    spelt: str
    """The variable as the file spells it."""
    source: str
    """Its folder, with its file if that holds several variables: what a scenario may go by."""
    tile: Tile


def bands_of(rasters: list[GeoTiff], root: Path) -> list[Band]:
    """A variable for each band, but one for a folder of single bands that lie side by side."""
    by_folder, found = defaultdict(list), []
    for raster in rasters:
        by_folder[raster.file.parent].append(raster)
    for folder, group in by_folder.items():
        if _side_by_side(group):
            for raster in group:
                # With no folder of their own, tiles go by the first word of their names.
                word = re.split(r"[\W_]", raster.name)[0].rstrip("0123456789") or "raster"
                name = word if folder == root else folder.name
                found.append(band_at(Tile(raster, [1]), meaning(name), name, root))
        else:
            found += [band for raster in group for band in _each_band(raster, root)]
    return found


def band_at(tile: Tile, said: Meaning, spelt: str, root: Path, stacked: bool = False) -> Band:
    """`said` is what its own name says. The folders down from `root` may add a scenario."""
    file, key = tile.raster.file, variable_key(said.variable)
    parts = file.parent.relative_to(root).parts if file != root else ()
    folders = [part for part in parts if variable_key(part) != key or scenario_in(part)]
    scenario = said.scenario
    if not (said.product and scenario) and (scenario or scenario_in(" ".join(folders))):
        scenario = " ".join(filter(None, [*folders, scenario]))
    source = " ".join([*folders, *[file.stem] * (stacked and file != root)])
    return Band(said.variable, scenario, said.product, spelt, source, tile)


def by_scenario(bands: list[Band], variables: Collection[str]) -> dict[str, list[Band]]:
    """The bands of these variables, for each scenario that they hold. A lone one may be "".

    Where no name says which scenario a band is of, a variable that comes twice shows that the
    folders or files are scenarios. What only one of them has, as with soil, belongs to all.
    """
    keys = set(map(variable_key, variables))
    bands = [band for band in bands if variable_key(band.variable) in keys]
    named = any(band.scenario for band in bands)
    groups = defaultdict(list)
    for band in bands:
        groups[band.scenario if named else band.source].append(band)
    holds = {label: {variable_key(b.variable) for b in group} for label, group in groups.items()}
    if named:
        own = [label for label in groups if label]
    else:
        counts = Counter(key for each in holds.values() for key in each)
        own = [label for label, each in holds.items() if any(counts[key] > 1 for key in each)]
    changing = {key for label in own for key in holds[label]}
    shared = [band for band in bands if variable_key(band.variable) not in changing]
    if not own:
        return {"": shared} if shared else {}
    return {label: groups[label] + shared for label in sorted(own)}


def on_the_same_ground(rasters: list[GeoTiff]) -> tuple[GeoTiff, GeoTiff] | None:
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


def _each_band(raster: GeoTiff, root: Path) -> Iterator[Band]:
    names, stem = raster.descriptions, raster.name
    if len(names) == 1:
        yield band_at(Tile(raster, [1]), meaning(stem), stem, root)
        return
    for number, name in enumerate(names, 1):
        telling = name if names.count(name) == 1 else ""
        said = band_meaning(stem, telling, number, len(names))
        yield band_at(Tile(raster, [number]), said, telling or f"{stem}_{number}", root, True)


def _side_by_side(group: list[GeoTiff]) -> bool:
    try:
        for raster in group:
            check_position(raster, "")
    except BadRaster:
        return False
    if len(group) < 2 or any(len(raster.descriptions) > 1 for raster in group):
        return False
    return not on_the_same_ground(group[:50])
