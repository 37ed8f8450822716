"""Imagery that comes as a small file for each observation, and is found by an id."""

import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio
import torch
from torch import Tensor

import frame
from frame_wildlife.photos import open_image
from frame_wildlife.rasters import resized
from frame_wildlife.tables import Problems

KEYS = ("rgb", "nir")
SIZES_SAMPLED = 10_000
FULL_REFLECTANCE, GAMMA = 10_000, 2.5
"""Sentinel-2 counts reflectance in ten-thousandths, and land is dark on a linear scale."""


class PatchFiles:
    """`place(id, key)` is the path under `root` of the image `key`, for an id from `column`."""

    def __init__(self, root: Path, column: str, place: Callable[[str, str], str]) -> None:
        self.root, self.column, self.place, self.keys = root, column, place, list(KEYS)

    def attach(self, table: pd.DataFrame, problems: Problems) -> pd.DataFrame:
        ids = table[self.column].to_numpy(object)
        faults = self.faults(ids)
        self._ids = ids[faults == ""]
        return problems.skip_faults(table, faults.tolist())

    def faults(self, ids: np.ndarray) -> np.ndarray:
        """What each id lacks, or ""."""

        # Listing 20,000 folders is much faster than asking after 3 million files.
        @lru_cache(8)
        def listed(folder: str) -> set[str]:
            return set(next(os.walk(self.root / folder), ("", [], []))[2])

        faults = np.full(len(ids), "", dtype=object)
        for row in np.argsort([each[-4:] for each in ids], kind="stable").tolist():
            for key in reversed(KEYS):
                folder, _, name = self.place(ids[row], key).rpartition("/")
                if name not in listed(folder):
                    faults[row] = f"patch '{folder}/{name}' is missing"
        return faults

    def fit(self, training: np.ndarray, patch: int) -> dict[str, Any]:
        for row in np.flatnonzero(training)[:1].tolist():
            with suppress(frame.Unreadable):  # It is named when its turn comes.
                if patch > (side := min(self._pixels(row, "rgb").shape[1:])):
                    raise frame.FrameError(
                        f"data.patch is {patch}, and {self._file(row, 'rgb').name} is only {side}"
                        f" pixels wide; set data.patch={side}"
                    )
        return {"image_keys": self.keys, "band_scaling": {}}

    def restore(self, facts: dict[str, Any]) -> None:
        if facts["band_scaling"]:
            raise frame.FrameError(
                "the run was trained on imagery of more than 8 bits, unlike this"
            )
        self.keys = facts["image_keys"]

    def sample(self, row: int, patch: int, size: int) -> dict[str, Tensor]:
        cut = {key: _centre(self._pixels(row, key), patch) for key in self.keys}
        return {key: resized(torch.from_numpy(pixels), size) for key, pixels in cut.items()}

    def file_sizes(self) -> list[int]:
        return [file.stat().st_size if file.exists() else -1 for file in self.files()]

    def files(self) -> list[Path]:
        """An even sample, where there are too many to read at the start of every run."""
        rows = range(0, len(self._ids), 1 + len(self._ids) // SIZES_SAMPLED)
        return [self._file(row, key) for row in rows for key in self.keys]

    def _pixels(self, row: int, key: str) -> np.ndarray:
        file = self._file(row, key)
        return (_bands if file.suffix == ".tiff" else _picture)(file, key)

    def _file(self, row: int, key: str) -> Path:
        return self.root / self.place(self._ids[row], key)


def _picture(file: Path, key: str) -> np.ndarray:
    with open_image(file) as image:
        pixels = np.asarray(image.convert("RGB" if key == "rgb" else "L"))
    return np.atleast_3d(pixels).transpose(2, 0, 1)


def _bands(file: Path, key: str) -> np.ndarray:
    """From a file of red, green, blue and near infrared."""
    try:
        with warnings.catch_warnings(action="ignore"), rasterio.open(file) as raster:
            bands = raster.read([1, 2, 3] if key == "rgb" else [4])
    except (rasterio.errors.RasterioError, IndexError) as error:
        problem = frame.Problem(file.name, None, "it is no TIFF file of four bands")
        raise frame.Unreadable(problem) from error
    return (255 * (bands / FULL_REFLECTANCE).clip(0, 1) ** (1 / GAMMA)).round().astype(np.uint8)


def _centre(pixels: np.ndarray, patch: int) -> np.ndarray:
    """[C, patch, patch], with black beyond the image."""
    pixels = np.pad(pixels, [(0, 0), *[(max(0, patch - min(pixels.shape[1:])),) * 2] * 2])
    top, left = (side // 2 - patch // 2 for side in pixels.shape[1:])
    return np.ascontiguousarray(pixels[:, top : top + patch, left : left + patch])
