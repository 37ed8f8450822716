"""The GeoTIFFs of a map, written window by window and read back before they are trusted."""

import os
import warnings
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

import frame
from frame_wildlife.mapping.cells import WINDOW, Cells, Part
from frame_wildlife.suitability.novelty import BANDS, Novelty

SOFTWARE = "frame"  # Or else a later run would read the map as a variable.
NODATA = {"float32": np.nan, "uint8": 255, "uint16": 65535}
# GDAL would otherwise keep what it has read, up to 5% of the memory. Windows of variables need
# room for a whole row of each file's strips.
PATCH_CACHE, WINDOW_CACHE = 16 * 2**20, 256 * 2**20


class Layer(NamedTuple):
    file: Path
    dtype: str
    bands: Sequence[str]
    tags: Sequence[Mapping[str, str]] = ()
    """For each band."""

    def is_ours(self, file: Path) -> bool:
        """Whether `file` is such a layer of an earlier map."""
        try:
            with (
                warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
                rasterio.open(file, driver="GTiff") as raster,
            ):
                software = raster.tags().get("TIFFTAG_SOFTWARE")
                return bool(software == SOFTWARE and raster.dtypes[0] == self.dtype)
        except RasterioError:
            return False


def novelty_layer(file: Path, novelty: Novelty) -> Layer:
    codes = {f"VALUE_{code}": name for code, name in enumerate(novelty.variables, 1)}
    return Layer(file, "float32", BANDS, [{}, codes, {}])


@contextmanager
def writing(
    layers: Mapping[str, Layer], cells: Cells, made: Mapping[str, Any], imagery: bool
) -> Iterator[tuple[dict[str, "Writer"], ExitStack]]:
    """A writer for each layer, whose tags say how it was `made`, and a stack for further files.

    No file takes its place until all are known to be whole.
    """
    with rasterio.Env(GDAL_CACHEMAX=PATCH_CACHE if imagery else WINDOW_CACHE), ExitStack() as stack:
        writers = {}
        for name, layer in layers.items():
            scratch = stack.enter_context(frame.atomic(layer.file))
            writers[name] = stack.enter_context(closing(Writer(layer, scratch, cells)))
            writers[name].raster.update_tags(**{key.upper(): each for key, each in made.items()})
        yield writers, stack
        for writer in writers.values():
            writer.verify()


class Writer:
    """Writes a layer to `scratch`. On a full disk GDAL may report nothing, hence `verify`."""

    def __init__(self, layer: Layer, scratch: Path, cells: Cells) -> None:
        self.layer, self.scratch = layer, scratch
        self.checksums: list[tuple[Window, int]] = []
        grid = {"crs": cells.crs, "transform": cells.transform}
        shape = {"width": cells.width, "height": cells.height, "count": len(layer.bands)}
        blocks = {"tiled": True, "blockxsize": WINDOW, "blockysize": WINDOW, "interleave": "band"}
        # A sparse file stores nothing for the windows between scattered tiles.
        storage = {"compress": "deflate", "zlevel": 1, "sparse_ok": True, "bigtiff": "if_safer"}
        values = {"dtype": layer.dtype, "nodata": NODATA[layer.dtype]}
        with self._reporting():
            self.raster = rasterio.open(
                scratch, "w", "GTiff", **grid, **shape, **blocks, **storage, **values
            )
        self.raster.descriptions = layer.bands
        self.raster.update_tags(TIFFTAG_SOFTWARE=SOFTWARE)
        self.tag_bands(layer.tags)

    def tag_bands(self, tags: Sequence[Mapping[str, str]]) -> None:
        for band, each in enumerate(tags, 1):
            self.raster.update_tags(band, **each)

    def write(self, part: Part, values: np.ndarray) -> None:
        """`values` is [cells, bands]. The window's other cells are nodata."""
        if not len(values):
            return
        window, dtype = part.window, self.layer.dtype
        block = np.full((len(self.layer.bands), window.height, window.width), NODATA[dtype], dtype)
        block[:, part.rows - window.row_off, part.columns - window.col_off] = values.T
        self.checksums.append((window, _checksum(block)))
        with self._reporting():
            self.raster.write(block, window=window)

    def close(self) -> None:
        with self._reporting():
            self.raster.close()
        # Opening a file clears any error that GDAL kept, which a later, unrelated call would raise.
        self.layer.is_ours(self.scratch)

    def verify(self) -> None:
        self.close()
        with self._reporting():
            with self.scratch.open("rb+") as written:
                os.fsync(written.fileno())
            with rasterio.open(self.scratch, driver="GTiff") as raster:
                if raster.tags().get("TIFFTAG_SOFTWARE") != SOFTWARE or any(
                    _checksum(raster.read(window=window)) != wanted
                    for window, wanted in self.checksums
                ):
                    raise RasterioError("it does not read back")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (RasterioError, OSError) as error:
            raise frame.FrameError(
                f"cannot write {self.layer.file} whole; is the disk full? No file was replaced."
            ) from error


def _checksum(block: np.ndarray) -> int:
    return zlib.crc32(np.nan_to_num(block, nan=-1).tobytes())
