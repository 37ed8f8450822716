"""A species' score at any point, from the same patches and context as `frame predict` reads."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.utils.data import default_collate

import frame
from frame_plugins.datasets.observations.context import ContextEncoder
from frame_plugins.datasets.rasters.geotiff import BadRaster, Bands, Tags
from frame_plugins.datasets.rasters.layers import RASTER_SUFFIXES, Rasters
from frame_plugins.datasets.rasters.mosaic import Mosaic


class Scorer:
    def __init__(self, run: frame.Run, path: Path, species: str, overrides: Sequence[str]) -> None:
        if not {"labels", "context_statistics", "image_keys"} <= run.facts.keys():
            raise frame.FrameError(
                f"{run.folder} was not trained on species observations, so it has nothing to map"
            )
        if species not in (labels := run.facts["labels"]):
            hint = frame.suggest(species, labels)
            hint = hint if len(hint) < 300 else "model.json lists its labels"
            raise frame.FrameError(f"{run.folder} knows no species '{species}'; {hint}")
        self.run, self.label = run, labels.index(species)
        self.options = _data_options(run, path, overrides)
        self.rasters = _open_rasters(path, self.options)
        self.encoder = ContextEncoder(run.facts["context_statistics"])
        self.imagery = self.rasters.imagery if run.facts["image_keys"] else None
        self._require_layers()
        if self.imagery:
            self.imagery.restore(run.facts)
        self.gaps: Counter[str] = Counter()
        """Points left without a score, by the reason."""
        self.beyond: Counter[str] = Counter()
        """Scored points outside the training range, by the variable."""

    def footprint(self) -> Mosaic:
        """The layer that gives the map its extent: the imagery, or else the finest variable."""
        if self.imagery:
            return self.imagery.colour
        layers = [self.rasters.variables[name] for name in self.encoder.variables]
        if not layers and self.rasters.imagery:
            return self.rasters.imagery.colour
        return min(layers or self.rasters.variables.values(), key=_pixel_degrees)

    def sources(self) -> list[Path]:
        """The files that scores are read from."""
        layers = [self.footprint(), *(self.rasters.variables[n] for n in self.encoder.variables)]
        if self.imagery and self.imagery.nir:
            layers.append(self.imagery.nir)
        return [tile.raster.file for layer in layers for tile in layer.tiles]

    def __call__(
        self, latitude: np.ndarray, longitude: np.ndarray, advance: Callable[[int], None]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Scores, with NaN where a layer has no data, and which are outside the training range."""
        scores = np.full(len(latitude), np.nan, np.float32)
        spots = (self.imagery or self.footprint()).locate(latitude, longitude)
        table = self.rasters.environment(latitude, longitude, self.encoder.variables)
        usable = spots[:, 0] >= 0
        for name in table:
            self.gaps[f"{name} has no data"] += int((usable & table[name].isna()).sum())
            usable &= table[name].notna().to_numpy()
        table = table.assign(latitude=latitude, longitude=longitude)
        context, points = self.encoder.encode(table), np.flatnonzero(usable)
        advance(len(latitude) - len(points))
        size = self.run.recipe["train"]["eval_batch"]
        for start in range(0, len(points), size):
            chosen, samples = points[start : start + size], {}
            for point in chosen:
                try:
                    samples[point] = self._sample(spots[point], context[point])
                except BadRaster as error:
                    self.gaps[str(error)] += 1
            if samples:
                scores[list(samples)] = self._score(default_collate(list(samples.values())))
            advance(len(chosen))
        flags = pd.Series(self.encoder.outside(table))
        outside = (flags != "").to_numpy() & ~np.isnan(scores)
        self.beyond.update(name for flag in flags[outside] for name in flag.split("; "))
        return scores, outside

    def _sample(self, spot: np.ndarray, context: np.ndarray) -> frame.Batch:
        patch, size = self.options["patch"], self.options["size"]
        images = self.imagery.sample(spot, patch, size) if self.imagery else {}
        return {**images, "context": torch.from_numpy(context), "label": torch.tensor(-1)}

    @torch.no_grad()
    def _score(self, batch: frame.Batch) -> np.ndarray:
        device = next(self.run.model.parameters(), torch.empty(0)).device
        batch = {key: value.to(device) for key, value in batch.items()}
        batch = {key: v / 255 if v.dtype == torch.uint8 else v for key, v in batch.items()}
        outputs = self.run.model(batch)
        if "logits" not in outputs:
            raise frame.FrameError(f"this model gives no 'logits', only {', '.join(outputs)}")
        return outputs["logits"].softmax(1)[:, self.label].cpu().numpy()

    def _require_layers(self) -> None:
        path, found = self.rasters.path, self.rasters.variables
        if not found and not self.rasters.imagery:
            raise frame.FrameError(f"{path} holds no usable GeoTIFF")
        if self.run.facts["image_keys"] and not self.imagery:
            raise frame.FrameError(f"the run was trained with imagery, and {path} has no RGB tiles")
        if missing := [name for name in self.encoder.variables if name not in found]:
            raise frame.FrameError(
                f"a map needs each of the run's environment variables at every cell, and {path} has"
                f" no raster of {', '.join(missing)}"
                + (f" (it has {', '.join(found)})" if found else "")
                + f". Put a GeoTIFF of each in the --data folder, named like {missing[0]}.tif, or"
                f" train again with data.environment=[{','.join(found)}]"
            )


def _data_options(run: frame.Run, path: Path, overrides: Sequence[str]) -> dict[str, Any]:
    if not overrides:
        return run.recipe["data"]
    for override in overrides:
        if not override.startswith(("data.bands", "data.tags")):
            raise frame.FrameError(f"{override}: a map takes only data.bands and data.tags")
    recipe, plugins = run.folder / "recipe.yaml", run.registry.files
    overrides = ["data.use=observation_table", *overrides]
    return frame.resolve(recipe, overrides, data=path, plugins=plugins)["data"]


def _open_rasters(path: Path, options: dict[str, Any]) -> Rasters:
    if path.is_file() and path.suffix.lower() not in RASTER_SUFFIXES:
        path = path.parent  # A table of observations, whose rasters lie beside it.
    bands = Bands(**options["bands"]) if options.get("bands") else None
    tags = {name: Tags(**each) for name, each in (options.get("tags") or {}).items()}
    rasters = Rasters(path, bands, tags)
    for problem in rasters.problems:
        frame.note(str(problem))
    return rasters


def _pixel_degrees(layer: Mosaic) -> float:
    return (layer.extents[0, 3] - layer.extents[0, 1]) / layer.tiles[0].raster.height
