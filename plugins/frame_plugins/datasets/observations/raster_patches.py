"""The images of a table's observations, cut from GeoTIFFs."""

from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

import frame
from frame_plugins.datasets.observations.context import POSITION
from frame_plugins.datasets.problems import Problems
from frame_plugins.datasets.rasters.layers import Rasters


class RasterPatches:
    """With no imagery among the rasters, every row is kept and has no images."""

    def __init__(self, rasters: Rasters) -> None:
        self.rasters = rasters
        self.imagery = rasters.imagery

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
        frame.note(f"No RGB GeoTIFF lies under {self.rasters.path}, so the samples have no images.")
        return {"image_keys": [], "band_scaling": {}}

    def restore(self, facts: dict[str, Any]) -> None:
        if not facts["image_keys"]:
            self.imagery = None
        elif self.imagery:
            self.imagery.restore(facts)
        else:
            raise frame.FrameError(
                f"the run was trained with imagery, and no RGB GeoTIFF lies under"
                f" {self.rasters.path}; put the tiles there, or add data.rasters=FOLDER"
            )

    def sample(self, row: int, patch: int, size: int) -> dict[str, Tensor]:
        return self.imagery.sample(self._spots[row], patch, size) if self.imagery else {}

    def file_sizes(self) -> list[int]:
        mosaics = list(self.rasters.variables.values())
        if self.imagery:
            mosaics += filter(None, [self.imagery.colour, self.imagery.nir])
        return [tile.raster.version[0] for mosaic in mosaics for tile in mosaic.tiles]
