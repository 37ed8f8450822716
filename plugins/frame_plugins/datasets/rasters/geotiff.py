"""One GeoTIFF: where it lies, what its bands mean, and which of its pixels hold data."""

import os
import re
import warnings
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

import frame

OPEN_FILES = 128
MAX_BLOCK_PIXELS = 500_000_000
UNDECLARED_NODATA = (-9999, -32768)

_COLOURS = ("red", "green", "blue")
_BAND_NAMES = {
    **{name: name for name in _COLOURS},
    **{name[0]: name for name in _COLOURS},
    **dict.fromkeys(["nir", "nearir", "nearinfrared"], "nir"),
}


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


@lru_cache(OPEN_FILES)
def _opened(file: Path, version: tuple[int, int], process: int) -> Any:
    """A handle for this process: one that came through a fork shares its file position."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        # Other drivers follow references inside the file, to other files and to the network.
        return rasterio.open(file, driver="GTiff", sharing=False)


class GeoTiff:
    """Holds no open file itself, so it can be pickled and forked."""

    def __init__(self, file: Path) -> None:
        self.file = file
        try:
            status = file.stat()
            self.version = (status.st_size, status.st_mtime_ns)
            source = self._source()
        except (RasterioError, OSError) as error:
            raise BadRaster(file, "is no readable GeoTIFF") from error
        if max(rows * columns for rows, columns in source.block_shapes) > MAX_BLOCK_PIXELS:
            raise BadRaster(file, f"has blocks above {MAX_BLOCK_PIXELS:,} pixels; save it tiled")
        self.crs = source.crs
        self.transform = source.transform
        self.height, self.width = source.shape
        self.dtype = np.dtype(source.dtypes[0])
        self.nodata = source.nodata
        self.scales = np.array(source.scales)
        self.offsets = np.array(source.offsets)
        self.descriptions: list[str] = [text or "" for text in source.descriptions]
        self.software: str = source.tags().get("TIFFTAG_SOFTWARE", "")
        self.alpha: int | None = None
        self._interpretations = [each.name for each in source.colorinterp]
        self._has_mask_band = source.mask_flag_enums[0] == [MaskFlags.per_dataset]

    def override(self, tags: Tags) -> None:
        if tags.scale is not None:
            self.scales = np.full_like(self.scales, tags.scale)
        if tags.offset is not None:
            self.offsets = np.full_like(self.offsets, tags.offset)
        if tags.nodata is not None:
            self.nodata = tags.nodata
        if tags.crs is not None:
            try:
                self.crs = rasterio.CRS.from_string(tags.crs)
            except ValueError as error:
                raise frame.FrameError(f"data.tags: no CRS '{tags.crs}'; write EPSG:N") from error

    @property
    def may_have_gaps(self) -> bool:
        declared = self.nodata is not None or self.alpha is not None or self._has_mask_band
        return declared or self.dtype.kind != "u"

    def find_colours(self, given: Bands | None) -> dict[str, int]:
        """The number of each of red, green, blue and nir that the file has. Finds `alpha` too."""
        count = len(self.descriptions)
        named = [_BAND_NAMES.get(re.sub(r"[\W_]", "", text.lower())) for text in self.descriptions]
        if count == 1:
            in_name = re.search(r"(?<![a-z])(nir|near.?ir)(?![a-z])", self.file.stem.lower())
            return {"nir": 1} if named == ["nir"] or in_name else {}
        if given and count >= 3:
            bands = given.model_dump(exclude_none=True)
            if not all(1 <= number <= count for number in bands.values()):
                raise frame.FrameError(f"data.bands: {self.file.name} has bands 1 to {count}")
        elif set(_COLOURS) <= set(named):
            bands = {name: number for number, name in enumerate(named, 1) if name}
        elif set(_COLOURS) <= set(self._interpretations):
            bands = {name: self._interpretations.index(name) + 1 for name in _COLOURS}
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
        for part in ({"window": centre}, {"out_shape": (4, 128, 128)}):
            pixels = self._read(None, **part)
            if (shown := pixels[3][pixels[:3].any(0) & (pixels[3] != 0)]).size:
                return bool(np.isin(shown, (1, 255, 65535)).mean() > 0.9)
        return True

    def read(self, bands: list[int], window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Values [C, H, W] with scale and offset applied, and where they hold data [H, W]."""
        values = self._read(bands, window=window)
        valid = np.ones(values.shape[1:], bool)
        if self.nodata is not None:  # In one band alone it is a dark colour, and no gap.
            valid &= (values != self.nodata).any(0)
        if self.dtype.kind != "u":
            valid &= ((np.abs(values) < 1e38) & ~np.isin(values, UNDECLARED_NODATA)).all(0)
        if self.alpha:
            valid &= self._read(self.alpha, window=window) != 0
        if self._has_mask_band:
            valid &= self._source().read_masks(1, window=window) != 0
        if self.is_scaled(bands):
            chosen = np.array(bands)[:, None, None] - 1
            values = np.where(valid, values, 0) * self.scales[chosen] + self.offsets[chosen]
        return values, valid

    def is_scaled(self, bands: list[int]) -> bool:
        return any(self.scales[band - 1] != 1 or self.offsets[band - 1] != 0 for band in bands)

    def _read(self, bands: list[int] | int | None, **part: Any) -> np.ndarray:
        try:
            return self._source().read(bands, **part)
        except RasterioError as error:
            raise BadRaster(self.file, "is damaged or cut short") from error

    def _source(self) -> Any:
        return _opened(self.file, self.version, os.getpid())
