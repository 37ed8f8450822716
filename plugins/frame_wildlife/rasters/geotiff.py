"""One raster file: where it lies, what its bands mean, and which of its pixels hold data."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio import Affine
from rasterio.enums import MaskFlags
from rasterio.errors import RasterioError
from rasterio.windows import Window

import frame
from frame_wildlife.rasters.colours import COLOURS, colours_named, name_variables
from frame_wildlife.rasters.fills import fills_among, is_fill, is_value
from frame_wildlife.rasters.formats import UNREAD_SUFFIXES, is_geotiff, open_header, open_pixels

MAX_BLOCK_PIXELS = 500_000_000
GLIMPSE = 128  # A file is judged by up to 6 by 6 windows of this side.


class Tags(frame.Options):
    """Values to use in place of a raster's own."""

    scale: float | None = None
    offset: float | None = None
    nodata: float | None = None
    crs: str | None = None


class Bands(frame.Options):
    """Where the imagery keeps each colour, counted from 1."""

    red: int = 1
    green: int = 2
    blue: int = 3
    nir: int | None = None


class BadRaster(frame.FrameError):
    def __init__(self, file: Path, reason: str) -> None:
        super().__init__(file, reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"raster '{self.args[0].name}' {self.reason}"


def crs_named(text: str, key: str) -> rasterio.CRS:
    """From a code, PROJ text or WKT. GDAL would also take a file's name, or fetch an address."""
    try:
        with rasterio.Env():
            if code := re.fullmatch(r"(?:(EPSG|ESRI) ?:+ ?)?(\d+)", text.strip().upper()):
                return rasterio.CRS.from_authority(code[1] or "EPSG", code[2])
            if "+proj" in text:
                return rasterio.CRS.from_proj4(text)
            if re.fullmatch(r"(?i)wgs ?84|nad ?(27|83)|[a-z]+:\w+", text):
                return rasterio.CRS.from_user_input(text.replace(" ", ""))
            return rasterio.CRS.from_wkt(text)
    except ValueError as error:
        raise frame.FrameError(f"{key}: no CRS '{text}'; write EPSG:N") from error


class GeoTiff:
    """A GeoTIFF or other grid, seen with north up. It holds no open file, so it can be pickled."""

    def __init__(self, file: Path, part: str = "") -> None:
        self.file, self.part = file, part
        self.name = file.parent.name if file.suffix.lower() == ".adf" else file.stem
        if file.suffix.lower() in UNREAD_SUFFIXES:
            advice = f'gdal_translate "{file.name}" "{file.stem}.tif"'
            raise BadRaster(file, f"is in a format that is not read; convert it with: {advice}")
        try:
            status = file.stat()
            self.version = (status.st_size, status.st_mtime_ns)
            with open_header(file, part) as source:
                self._read_header(source)
            self._mask = self._find_mask()
        except (RasterioError, OSError) as error:
            kind = "GeoTIFF" if is_geotiff(file) else "grid, or lacks the files that go with it"
            raise BadRaster(file, f"is no readable {kind}") from error
        self.alpha: int | None = None
        self._guesses_fills = self.nodata is None
        self._fills: dict[int, list[float]] = {}

    def _read_header(self, source: Any) -> None:
        if max(rows * columns for rows, columns in source.block_shapes) > MAX_BLOCK_PIXELS:
            reason = f"has blocks above {MAX_BLOCK_PIXELS:,} pixels; save it tiled"
            raise BadRaster(self.file, reason)
        self.crs = source.crs
        self.height, self.width = source.shape
        self.dtype = np.dtype(source.dtypes[0])
        self.nodata = source.nodata
        self.scales = np.array(source.scales)
        self.offsets = np.array(source.offsets)
        self.descriptions: list[str] = [text or "" for text in source.descriptions]
        self.software: str = source.tags().get("TIFFTAG_SOFTWARE", "")
        self._interpretations = [each.name for each in source.colorinterp]

        grid = source.transform
        self._east_first = grid.a < 0 and grid.b == grid.d == 0
        if self._east_first:
            grid *= Affine(-1, 0, self.width, 0, 1, 0)
        self._south_first = grid.determinant > 0 and not grid.is_identity
        self.transform = grid * Affine(1, 0, 0, 0, -1, self.height) if self._south_first else grid

    def _find_mask(self) -> Path | None:
        """The file that holds a mask band: this one, or a GeoTIFF beside it."""
        if is_geotiff(self.file):
            source = open_pixels(self.file, self.version)
            refers = source.tags(ns="OVERVIEWS")  # Asking for a mask would open what that names.
            if not refers and source.mask_flag_enums[0] == [MaskFlags.per_dataset]:
                return self.file
        if not (beside := Path(f"{self.file}.msk")).is_file():
            return None
        try:
            open_pixels(beside, self.version)
        except RasterioError as error:
            raise BadRaster(self.file, f"has a mask, {beside.name}, that is no TIFF") from error
        return beside

    def override(self, tags: Tags, bands: list[int]) -> None:
        """The scale and offset are for these bands alone, since others may be other variables."""
        chosen = np.isin(np.arange(len(self.scales)) + 1, bands)
        if tags.scale is not None:
            self.scales = np.where(chosen, tags.scale, self.scales)
        if tags.offset is not None:
            self.offsets = np.where(chosen, tags.offset, self.offsets)
        if tags.nodata is not None:
            self.nodata, self._guesses_fills = tags.nodata, False
        if tags.crs is not None:
            self.crs = crs_named(tags.crs, "data.tags")

    @property
    def may_have_gaps(self) -> bool:
        declared = self.nodata is not None or self.alpha is not None or self._mask is not None
        return declared or self.dtype != np.uint8 or any(self._fills.values())

    def find_colours(self, given: Bands | None) -> dict[str, int]:
        """The number of each of red, green, blue and nir that the file has. Finds `alpha` too."""
        count = len(self.descriptions)
        if count == 1:
            named = re.fullmatch(r"nir|near[\W_]*(ir|infrared)", self.descriptions[0].lower())
            in_name = re.search(r"(?<![a-z])(nir|near.?ir)(?![a-z])", self.name.lower())
            return {"nir": 1} if named or in_name else {}
        if given and count >= 3:
            bands = given.model_dump(exclude_none=True)
            if not all(1 <= number <= count for number in bands.values()):
                raise frame.FrameError(f"data.bands: {self.file.name} has bands 1 to {count}")
        elif bands := colours_named(self.descriptions, self.name):
            if count == 4 and self.descriptions[3] and self._interpretations[3] != "alpha":
                return bands  # The fourth band has a name, which says whether it is NIR.
        elif name_variables(self.descriptions, self.name, self.dtype == np.uint8):
            return {}  # Whatever its colour tags say: GDAL gives them to any three bands of bytes.
        elif set(COLOURS) <= set(self._interpretations):
            bands = {name: self._interpretations.index(name) + 1 for name in COLOURS}
        elif count in (3, 4) and (self.dtype.kind == "u" or not any(self.descriptions)):
            bands = {"red": 1, "green": 2, "blue": 3}
        else:
            return {}
        if count == 4 and 4 not in bands.values():
            if self._interpretations[3] == "alpha" and self._last_band_is_a_mask():
                self.alpha = 4
            elif not given:
                bands["nir"] = 4
        return bands

    def _last_band_is_a_mask(self) -> bool:
        """NAIP tags its NIR as alpha. True alpha is opaque wherever there is colour."""
        centre = Window(max(0, self.width // 2 - 128), max(0, self.height // 2 - 128), 256, 256)
        for window in (centre.crop(self.height, self.width), *self._glimpses()):
            pixels = self._read([1, 2, 3, 4], window)
            if (shown := pixels[3][pixels[:3].any(0) & (pixels[3] != 0)]).size:
                return bool(np.isin(shown, (1, 255, 65535)).mean() > 0.9)
        return True

    def find_fills(self, band: int) -> list[float]:
        """Look for values that stand for no data in a variable, and read them as gaps from now."""
        if self._guesses_fills and band not in self._fills:
            self._fills[band] = fills_among(self._glimpsed(band))
        return self._fills.get(band, [])

    def typical(self, band: int) -> float:
        """The median of a sample of the band's stored values, or NaN if it met no data."""
        values = self._glimpsed(band)
        values = values[~is_fill(values) & (values != self.nodata) & (values != 0)]
        return float(np.median(values)) if len(values) else np.nan

    def _glimpsed(self, band: int) -> np.ndarray:
        return np.concatenate([self._read([band], w).ravel() for w in self._glimpses()])

    def _glimpses(self) -> Iterator[Window]:
        tops, lefts = (
            np.linspace(0, max(0, side - GLIMPSE), min(6, -(-side // GLIMPSE))).astype(int).tolist()
            for side in (self.height, self.width)
        )
        for top, left in product(tops, lefts):
            yield Window(left, top, min(GLIMPSE, self.width), min(GLIMPSE, self.height))

    def read(self, bands: list[int], window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Values [C, H, W] with scale and offset applied, and where they hold data [H, W]."""
        values = self._read(bands, window)
        valid = np.ones(values.shape[1:], bool)
        if self.nodata is not None:  # In one band alone it is a dark colour, and no gap.
            valid &= (values != self.nodata).any(0)
        if self.dtype.itemsize > 1:
            valid &= ~is_fill(values).any(0)
        if self._guesses_fills and self.dtype in (np.uint16, np.int16):
            valid &= (values != np.iinfo(self.dtype).max).any(0)
        for fill in self._fills.get(bands[0], ()):
            valid &= ~is_value(values[0], fill)
        if self.alpha:
            valid &= self._read([self.alpha], window)[0] != 0
        if self._mask:
            valid &= self._read([1], window, mask=True)[0] != 0
        if self.is_scaled(bands):
            chosen = np.array(bands)[:, None, None] - 1
            values = np.where(valid, values, 0) * self.scales[chosen] + self.offsets[chosen]
        return values, valid

    def is_scaled(self, bands: list[int]) -> bool:
        return any(self.scales[band - 1] != 1 or self.offsets[band - 1] != 0 for band in bands)

    def _read(self, bands: list[int], window: Window, mask: bool = False) -> np.ndarray:
        left, top, width, height = window.flatten()
        left = self.width - left - width if self._east_first else left
        top = self.height - top - height if self._south_first else top
        try:
            if mask and self._mask:
                source = open_pixels(self._mask, self.version)
            else:
                source = open_pixels(self.file, self.version, self.part)
            read = source.read_masks if mask and self._mask == self.file else source.read
            values = read(bands, window=Window(left, top, width, height))
        except RasterioError as error:
            raise BadRaster(self.file, "is damaged or cut short") from error
        return values[:, :: -1 if self._south_first else 1, :: -1 if self._east_first else 1]


class Stack(GeoTiff):
    """Files of one band each, on one grid, as the bands of one raster."""

    def __init__(self, parts: list[GeoTiff]) -> None:
        self.__dict__.update(parts[0].__dict__)
        self.parts = parts
        self.version = (sum(part.version[0] for part in parts), parts[0].version[1])

    def override(self, tags: Tags, bands: list[int]) -> None:
        super().override(tags, [1])
        for part in self.parts:
            part.override(tags, [1])

    def read(self, bands: list[int], window: Window) -> tuple[np.ndarray, np.ndarray]:
        values, valid = zip(
            *(self.parts[band - 1].read([1], window) for band in bands), strict=True
        )
        return np.concatenate(values), np.all(valid, 0)

    def is_scaled(self, bands: list[int]) -> bool:
        return any(self.parts[band - 1].is_scaled([1]) for band in bands)
