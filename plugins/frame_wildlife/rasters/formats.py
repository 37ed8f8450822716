"""The raster formats that are read, and opening them so that no reference is followed.

GDAL opens a file's overviews and mask with any of its drivers, some of which use the network. So
each file is opened by a named driver that holds its own pixels, none is asked for overviews, and
only a GeoTIFF that cannot see the files beside it is asked for its mask.
"""

import os
import warnings
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from frame_wildlife.tables.folders import walk

OPEN_FILES = 128
SEARCH_DEPTH = 3
NETCDF_SUFFIXES = (".nc", ".nc4")

DRIVERS = {
    **dict.fromkeys([".tif", ".tiff"], ("GTiff",)),
    **dict.fromkeys([".bil", ".bip", ".bsq", ".flt"], ("EHdr", "ENVI")),
    ".asc": ("AAIGrid", "GRASSASCIIGrid"),
    ".grd": ("RRASTER", "GSAG", "GSBG", "GS7BG"),
    ".img": ("HFA", "ENVI"),
    ".envi": ("ENVI",),
    ".adf": ("AIG",),
    ".jp2": ("JP2OpenJPEG",),
    ".rst": ("RST",),
    ".sdat": ("SAGA",),
    **dict.fromkeys(NETCDF_SUFFIXES, ("netCDF",)),
}
RASTER_SUFFIXES = (".tif", ".tiff")
UNREAD_SUFFIXES = (
    *(".vrt", ".hdf", ".h5", ".he5", ".grib", ".grib2", ".grb", ".grb2", ".gpkg"),
    *(".hgt", ".dem", ".ers", ".ecw", ".sid", ".kea", ".mrf", ".pix", ".xyz", ".mbtiles"),
)
"""Formats that refer to other files, or whose layers take a choice. The user is told of each."""

_BESIDE = (".prj", ".hdr", ".gri", ".sgrd", ".rdc", ".tfw")


def find_rasters(folder: Path, depth: int = SEARCH_DEPTH) -> list[Path]:
    """The files that may be rasters, less those that have been converted to a GeoTIFF."""
    files = list(walk(folder, (*DRIVERS, *UNREAD_SUFFIXES), depth))
    converted = {file.with_suffix("") for file in files if is_geotiff(file)}
    return [
        file
        for file in files
        if is_geotiff(file) or (file.with_suffix("") not in converted and _is_main_file(file))
    ]


def is_geotiff(file: Path) -> bool:
    return file.suffix.lower() in RASTER_SUFFIXES


def with_companions(file: Path) -> Iterator[Path]:
    """The file, and those beside it that hold its pixels, position or mask."""
    beside = [*map(file.with_suffix, _BESIDE), Path(f"{file}.aux.xml"), Path(f"{file}.msk")]
    yield file
    yield from file.parent.glob("*.adf") if file.suffix == ".adf" else filter(Path.is_file, beside)


def open_header(file: Path, part: str = "") -> Any:
    """With what the files beside it say of its position and bands. Never ask it for a mask.

    `part` is one of a netCDF file's variables.
    """
    source = f'NETCDF:"{file.absolute()}":{part}' if part else file.absolute()
    *first, last = DRIVERS.get(file.suffix.lower(), ("GTiff",))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        for driver in first:
            try:
                return rasterio.open(source, driver=driver, sharing=False)
            except RasterioError:
                continue
        return rasterio.open(source, driver=last, sharing=False)


def open_pixels(file: Path, version: tuple[int, int], part: str = "") -> Any:
    """A shared handle for this process: one that came through a fork shares its file position."""
    return _opened(file, version, part, os.getpid())


@lru_cache(OPEN_FILES)
def _opened(file: Path, version: tuple[int, int], part: str, process: int) -> Any:
    if DRIVERS.get(file.suffix.lower(), ("GTiff",)) != ("GTiff",):
        return open_header(file, part)
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"):
        return open_header(file)


def _is_main_file(file: Path) -> bool:
    if file.suffix.lower() == ".adf":
        return file.stem.lower() == "hdr"
    # Without its header, this is a text in reStructuredText.
    return file.suffix.lower() != ".rst" or any(file.parent.glob("*.[rR][dD][cC]"))
