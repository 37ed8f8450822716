"""Species' scores at a map's cells, from the same patches and context as `frame predict` reads."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch.utils.data import default_collate

import frame
from frame_wildlife.mapping.cells import Cells, Part
from frame_wildlife.observations.climate import Climate
from frame_wildlife.observations.context import ContextEncoder
from frame_wildlife.rasters.geotiff import BadRaster
from frame_wildlife.rasters.layers import Rasters
from frame_wildlife.rasters.mosaic import Mosaic

PATCH_CELLS, WINDOW_CELLS = 10_000, 20_000_000
CELLS_AT_ONCE = 2048  # Of the environment alone. More would not fit the processor's cache.


class Scores(NamedTuple):
    part: Part
    """The cells that have a score."""
    scores: np.ndarray
    """[cells, species], as is `spread` where it was asked for."""
    spread: np.ndarray
    by_member: np.ndarray
    """[cells, members, species], for an ensemble's answer `elsewhere`."""
    outside: np.ndarray
    at_home: np.ndarray
    """[cells]: the say that position had, from 0 to 1."""
    values: pd.DataFrame
    """The variables, before any clamping."""


class Scorer:
    """With `clamp`, a value beyond the training range is scored as the end of that range.

    `elsewhere` asks for the answer without position, whatever the climate and region.
    """

    def __init__(
        self,
        run: frame.Run,
        rasters: Rasters,
        species: list[str],
        *,
        spread: bool = False,
        clamp: bool = False,
        elsewhere: bool = False,
    ) -> None:
        self.run, self.rasters, self.species = run, rasters, species
        self.spread, self.clamp, self.elsewhere = spread, clamp, elsewhere
        self.labels = [run.facts["labels"].index(name) for name in self.species]
        self.suitability = "presences" in run.facts
        self.encoder = ContextEncoder(run.facts["context_statistics"])
        self.imagery = self.rasters.imagery if run.facts["image_keys"] else None
        self._require_layers()
        if self.imagery:
            self.imagery.restore(run.facts)
        self.climate = Climate(run.facts) if "home" in run.facts else None
        self.change = ""
        """What makes these layers another climate than that of training, if anything."""
        if self.climate and not elsewhere:
            self.change = self.climate.change(self.rasters, self.encoder.variables)
        self.scored = self.away = self.outside = 0
        """How many cells were scored, were not at home, and lay outside the training range."""
        self.gaps: Counter[str] = Counter()
        """Cells left without a score, by the reason."""
        self.beyond: Counter[str] = Counter()
        """Scored cells outside the training range, by the variable."""

    def on(self, rasters: Rasters) -> "Scorer":
        """One that scores other layers in the same way."""
        how = {"spread": self.spread, "clamp": self.clamp, "elsewhere": self.elsewhere}
        return Scorer(self.run, rasters, self.species, **how)

    def footprint(self) -> Mosaic:
        """The layer that gives the map its extent: the imagery, or else the finest variable."""
        if self.imagery:
            return self.imagery.colour
        layers = [*map(self.rasters.layer, self.encoder.variables)]
        if not layers and self.rasters.imagery:
            return self.rasters.imagery.colour
        return min(layers or self.rasters.variables.values(), key=Mosaic.pixel_degrees)

    def default_cells(self) -> int:
        return WINDOW_CELLS if self.suitability and not self.imagery else PATCH_CELLS

    def sources(self) -> list[Path]:
        """The files of the user's that a map must never replace."""
        return [self.rasters.path, *self.rasters.files, *self.run.registry.files]

    def __call__(self, cells: Cells, part: Part, advance: Callable[[int], Any]) -> Scores | None:
        latitude, longitude = cells.centres(part)
        names = self.encoder.variables
        if self.suitability and cells.on_pixels:
            table = self.rasters.on_grid(*cells.grid(part), names).iloc[part.places()]
        else:  # A centre on the edge between two pixels must fall as it does for `predict`.
            table = self.rasters.environment(latitude, longitude, names)
        spots = np.zeros((len(table), 1), int)
        if self.imagery or not names:
            spots = (self.imagery or self.footprint()).locate(latitude, longitude)
        # Where no layer has data, as at sea, the cell is no gap to tell of.
        usable = table.notna().to_numpy().any(1) if names and not self.imagery else spots[:, 0] >= 0
        for name in names:
            self.gaps[f"{name} has no data"] += int((usable & table[name].isna()).sum())
            usable = usable & table[name].notna().to_numpy()
        table = table.assign(latitude=latitude, longitude=longitude)[usable]
        advance(len(usable) - len(table))
        rows = {
            "context": self.encoder.encode(self.encoder.clamped(table) if self.clamp else table)
        }
        if self.climate:
            rows["at_home"] = self.climate.at_home(rows["context"], self.change or self.elsewhere)
        batches = self._batches(spots[usable], rows, advance)
        if not (found := [(points, *self._score(batch)) for points, batch in batches]):
            return None
        points, scores, spread, members = map(np.concatenate, zip(*found, strict=True))
        beyond = self.encoder.beyond(table.iloc[points])
        self.beyond.update({str(name): int(count) for name, count in beyond.sum().items()})
        at_home = rows["at_home"][points] if self.climate else np.ones(len(points), np.float32)
        self.away += int((at_home == 0).sum())
        outside = beyond.to_numpy().any(1)
        self.scored, self.outside = self.scored + len(points), self.outside + int(outside.sum())
        part = part.only(usable).only(points)
        return Scores(part, scores, spread, members, outside, at_home, table.iloc[points])

    def _batches(
        self, spots: np.ndarray, rows: dict[str, np.ndarray], advance: Callable[[int], Any]
    ) -> Iterator[tuple[np.ndarray, frame.Batch]]:
        size = self.run.recipe["train"]["eval_batch"] if self.imagery else CELLS_AT_ONCE
        for start in range(0, len(spots), size):
            chosen = np.arange(start, min(start + size, len(spots)))
            points, images = self._patches(spots, chosen)
            if len(points):
                label = torch.full((len(points),), -1)
                own = {key: torch.tensor(values[points]) for key, values in rows.items()}
                yield points, {**images, **own, "label": label}
            advance(len(chosen))

    def _patches(self, spots: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, frame.Batch]:
        """The points whose images can be read, and those."""
        if not self.imagery:
            return points, {}
        data, samples = self.run.recipe["data"], {}
        patch, size = data["patch"], data["size"]
        for point in points:
            try:
                samples[point] = self.imagery.sample(spots[point], patch, size)
            except BadRaster as error:
                self.gaps[str(error)] += 1
        return np.array(list(samples)), default_collate(list(samples.values())) if samples else {}

    @torch.no_grad()
    def _score(self, batch: frame.Batch) -> tuple[np.ndarray, ...]:
        model = self.run.fast_model
        device = frame.device_of(model)
        batch = {key: value.to(device) for key, value in batch.items()}
        outputs = model({k: v / 255 if v.dtype == torch.uint8 else v for k, v in batch.items()})
        if not outputs.keys() & {"probability", "logits"}:
            raise frame.FrameError(f"this model gives no 'logits', only {', '.join(outputs)}")
        if self.spread and "spread" not in outputs:
            raise frame.FrameError("--spread needs an ensemble, such as the recipe `suitability`")
        scores = (
            outputs["probability"] if "probability" in outputs else outputs["logits"].softmax(1)
        )
        spread = outputs["spread"][:, self.labels] if self.spread else scores[:, :0]
        wanted = self.elsewhere and "by_member" in outputs
        members = outputs["by_member"][:, :, self.labels] if wanted else scores[:, :0]
        return tuple(each.cpu().numpy() for each in (scores[:, self.labels], spread, members))

    def _require_layers(self) -> None:
        path, found = self.rasters.path, self.rasters.variables
        if not found and not self.rasters.imagery:
            raise frame.FrameError(f"{path} holds no usable GeoTIFF")
        if self.run.facts["image_keys"] and not self.imagery:
            raise frame.FrameError(f"the run was trained with imagery, and {path} has no RGB tiles")
        if missing := [name for name in self.encoder.variables if not self.rasters.find(name)]:
            raise frame.FrameError(
                f"a map needs each of the run's environment variables at every cell, and {path} has"
                f" no raster of {', '.join(missing)}"
                + (f" (it has {', '.join(found)})" if found else "")
                + f". Put a GeoTIFF of each in the --data folder, named like {missing[0]}.tif, or"
                f" train again with data.environment=[{','.join(found)}]"
            )
