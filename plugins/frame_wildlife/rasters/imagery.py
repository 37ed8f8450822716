"""RGB and NIR patches around points, as a model takes them."""

import math
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

import frame
from frame_wildlife.rasters.mosaic import Mosaic
from frame_wildlife.tables.splits import KM_PER_DEGREE

TILES_JUDGED = 50
PATCHES_A_TILE = 5  # A wider patch would leave its tile at over a third of all places.
SCALING_PATCHES = 256
SCALING_PERCENTILES = (0.5, 99.5)


class Imagery:
    """`colour` has red, green, blue and perhaps NIR. `nir` is for NIR in files of its own."""

    def __init__(self, colour: Mosaic, nir: Mosaic | None = None) -> None:
        self.colour = colour
        self.nir = nir
        self.keys = ["rgb", "nir"] if nir or colour.channels == 4 else ["rgb"]
        self.scaling: dict[str, list[float]] = {}
        """The values that become 0 and 1, for each key whose bands are not plain bytes."""

    def locate(self, latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
        """A spot [3] for each point. Its first number is -1 where there is no imagery."""
        spots = self.colour.locate(latitude, longitude)
        if self.nir:
            spots[self.nir.locate(latitude, longitude)[:, 0] < 0] = -1
        return spots

    def sample(self, spot: np.ndarray, patch: int, size: int) -> dict[str, Tensor]:
        """`rgb` [3, size, size] and `nir` [1, size, size], as uint8 or as float32 in 0..1."""
        images = {}
        for key, (values, valid) in self._patches(spot, patch).items():
            if key in self.scaling:
                low, high = self.scaling[key]
                values = (((values - low) / (high - low)).clip(0, 1) * valid).astype(np.float32)
            images[key] = resized(torch.from_numpy(values), size)
        return images

    def fit(self, spots: np.ndarray, patch: int) -> dict[str, Any]:
        """Find the scaling from patches at these spots, and give the facts that `restore` takes."""
        chosen = spots[:: max(1, math.ceil(len(spots) / SCALING_PATCHES))]
        if keys := [key for key in self.keys if self._mosaic(key).dtype != np.uint8]:
            patches = [self._patches(spot, patch) for spot in chosen]
            for key in keys if patches else ():
                pixels = np.concatenate([each[key][0][:, each[key][1]] for each in patches], 1)
                low, high = np.percentile(pixels, SCALING_PERCENTILES).tolist()
                self.scaling[key] = [low, high if high > low else low + 1]
                frame.note(f"The {key} values from {low:g} to {high:g} are scaled to 0..1.")
        return {
            "image_keys": self.keys,
            "band_scaling": self.scaling,
            "pixel_metres": self.metres(),
        }

    def restore(self, facts: dict[str, Any]) -> None:
        """Give patches as they were in the run that saved these facts."""
        if "nir" in facts["image_keys"] and "nir" not in self.keys:
            raise frame.FrameError("the run was trained with a NIR band, and this imagery has none")
        self.keys, self.scaling = facts["image_keys"], facts["band_scaling"]
        for key in self.keys:
            if (self._mosaic(key).dtype == np.uint8) == (key in self.scaling):
                kind = "values of more than 8 bits" if key in self.scaling else "8-bit values"
                raise frame.FrameError(
                    f"the run was trained on {key} with {kind}, unlike those of"
                    f" {self._mosaic(key).tiles[0].raster.file.name}; give imagery of the same kind"
                )
        trained, here = facts.get("pixel_metres"), self.metres()
        if trained and not 2 / 3 < here / trained < 3 / 2:
            frame.note(
                f"The run was trained on pixels of {trained:.3g} m, and these are of {here:.3g} m,"
                " so a patch shows another extent of ground; resample the imagery."
            )

    def room(self) -> int | None:
        """The widest patch that suits the tiles, if most of them lie apart from all others."""
        tiles = self.colour.tiles
        some = range(0, len(tiles), 1 + len(tiles) // TILES_JUDGED)
        if len(tiles) < 2 or np.mean([self.colour.is_alone(number) for number in some]) <= 0.5:
            return None
        sides = [min(raster.width, raster.height) for raster, _ in tiles]
        return max(1, int(np.median(sides)) // PATCHES_A_TILE)

    def metres(self) -> float:
        """The side of a pixel on the ground, as the median over the tiles."""
        return float(np.median(self.tile_metres()))

    def tile_metres(self) -> list[float]:
        sides = []
        for (raster, _), box in zip(self.colour.tiles, self.colour.extents, strict=True):
            side = math.sqrt(abs(raster.transform.determinant))
            shrink = math.cos(math.radians((box[1] + box[3]) / 2))
            if raster.crs.is_geographic:
                sides.append(side * 1000 * KM_PER_DEGREE * math.sqrt(shrink))
            else:
                sides.append(side * raster.crs.linear_units_factor[1])
        return sides

    def _mosaic(self, key: str) -> Mosaic:
        return self.nir if key == "nir" and self.nir else self.colour

    def _patches(self, spot: np.ndarray, patch: int) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        values, valid = self.colour.patch(spot, patch)
        patches = {"rgb": (values[:3], valid)}
        if "nir" in self.keys and self.nir:
            patches["nir"] = self.nir.on_grid(self.colour.grid(spot, patch))
        elif "nir" in self.keys:
            patches["nir"] = (values[3:], valid)
        return patches


def resized(image: Tensor, size: int) -> Tensor:
    if image.shape[1:] == (size, size):
        return image
    return F.interpolate(image[None], (size, size), mode="bilinear", antialias=True)[0].contiguous()
