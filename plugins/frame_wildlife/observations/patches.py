"""Where the images of observations come from."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
from torch import Tensor

import frame
from frame_wildlife.observations.columns import POSITION
from frame_wildlife.rasters.layers import Rasters
from frame_wildlife.tables.problems import Problems
from frame_wildlife.tables.splits import KM_PER_DEGREE


class Patches(Protocol):
    def attach(self, table: pd.DataFrame, problems: Problems) -> pd.DataFrame:
        """The rows that have images. The other methods count rows as in this table."""

    def fit(self, training: np.ndarray, patch: int) -> dict[str, Any]:
        """The facts `image_keys` and `band_scaling`, from the rows of this mask."""

    def restore(self, facts: dict[str, Any]) -> None: ...

    def sample(self, row: int, patch: int, size: int) -> dict[str, Tensor]: ...

    def file_sizes(self) -> list[int]:
        """For the dataset's fingerprint."""

    def files(self) -> Iterable[Path]:
        """Those that are read, beside the rasters."""


class RasterPatches:
    """Cut from rasters. With no imagery, or none `wanted`, every row is kept and has no images."""

    def __init__(self, rasters: Rasters | None, wanted: bool = True) -> None:
        self.rasters, self.wanted = rasters, wanted
        self.imagery = rasters.imagery if rasters and wanted else None

    def attach(self, table: pd.DataFrame, problems: Problems) -> pd.DataFrame:
        if not self.imagery:
            return table
        latitude, longitude = table[POSITION].to_numpy(float).T
        spots = self.imagery.locate(latitude, longitude)
        off = spots[:, 0] < 0
        self._spots = spots[~off]
        swapped = np.zeros_like(off)
        swapped[off] = self.imagery.locate(longitude[off], latitude[off])[:, 0] >= 0
        point = "latitude {latitude}, longitude {longitude}"
        table = problems.skip(table, swapped, f"{point} is off the imagery, and on it if swapped")
        return problems.skip(table, off[~swapped], f"{point} is off the imagery, or on its nodata")

    def fit(self, training: np.ndarray, patch: int) -> dict[str, Any]:
        if self.imagery:
            return self.imagery.fit(self._spots[training], patch)
        if self.rasters and self.wanted:
            path = self.rasters.path
            frame.note(f"No RGB GeoTIFF lies under {path}, so the samples have no images.")
        return {"image_keys": [], "band_scaling": {}}

    def restore(self, facts: dict[str, Any]) -> None:
        if not facts["image_keys"]:
            self.imagery = None
        elif self.imagery:
            self.imagery.restore(facts)
        elif not self.wanted:
            raise frame.FrameError(
                "the run was trained with imagery, so it needs data.imagery=true"
            )
        else:
            where = f"under {self.rasters.path}" if self.rasters else "with these rows"
            raise frame.FrameError(
                f"the run was trained with imagery, and no RGB GeoTIFF lies {where}; put the tiles"
                " there, or add data.rasters=FOLDER"
            )

    def tiles(self) -> np.ndarray | None:
        """[N, 3]: the latitude, longitude and side in km of the tile that each row lies on."""
        if not self.imagery or len(self.imagery.colour.tiles) < 2:
            return None
        west, south, east, north = self.imagery.colour.extents[self._spots[:, 0]].T
        longitude = (west + (east - west) % 360 / 2 + 180) % 360 - 180
        return np.c_[(south + north) / 2, longitude, (north - south) * KM_PER_DEGREE]

    def sample(self, row: int, patch: int, size: int) -> dict[str, Tensor]:
        return self.imagery.sample(self._spots[row], patch, size) if self.imagery else {}

    def file_sizes(self) -> list[int]:
        rasters = self.rasters
        mosaics = [rasters.variables[name] for name in rasters.predictors] if rasters else []
        if self.imagery:
            mosaics += filter(None, [self.imagery.colour, self.imagery.nir])
        return [tile.raster.version[0] for mosaic in mosaics for tile in mosaic.tiles]

    def files(self) -> Iterable[Path]:
        return ()
