"""A small map of each species with its records, for a report: it shows nothing finer than 10 km."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from matplotlib import colormaps
from PIL import Image, ImageDraw, ImageFont

import frame
from frame_wildlife.observations import POSITION, ObservationDataset
from frame_wildlife.observations.climate import Climate
from frame_wildlife.observations.coarsening import SHARED_KM, square_centres
from frame_wildlife.observations.globe import unwrapped
from frame_wildlife.suitability.asking import ask, batches, without
from frame_wildlife.tables.splits import KM_PER_DEGREE

CELLS, WIDEST, TALLEST, LEAST_WIDTH, BAR = 128, 640, 520, 360, 30
SITES = (
    20_000  # Those that are scored where no layer gives a cell, and 100 times fewer with images.
)
COLOURS = (255 * colormaps["YlGnBu"](np.linspace(0.03, 0.8, 24))[:, :3]).astype(np.uint8)
NO_DATA, RECORD, WARNING = (226, 226, 226), "#d7191c", "#a31515"


class RecordMaps:
    """Today's suitability over the training area, from its layers, or else at its own sites."""

    def __init__(self, run: frame.Run, dataset: ObservationDataset, rows: np.ndarray) -> None:
        """`rows` are the training sites, in a random order."""
        sites = _in_squares(dataset.table.iloc[rows])
        north, east = sites["latitude"].to_numpy(), unwrapped(sites["longitude"].to_numpy())
        self._wrapped = east.max() > 180
        least = 1.01 * SHARED_KM / KM_PER_DEGREE
        middle, furthest = np.cos(np.radians([np.median(north), min(np.abs(north).max() + 1, 85)]))
        side = max(np.ptp(north), np.ptp(east) * middle) / CELLS
        self.step = np.array([max(side, least), max(side / middle, least / furthest)])
        # On a grid from 0°, or its edges would be those of the outermost sites.
        self.first = np.floor([north.min(), east.min()] / self.step) - 1
        self.shape = (np.floor([north.max(), east.max()] / self.step) - self.first + 2).astype(int)
        self.km = float(self.step[0] * KM_PER_DEGREE)
        self._stretch = float(self.step[1] * middle / self.step[0])

        self.scores = np.full((self.shape.prod(), run.facts["classes"]), np.nan, np.float32)
        for cells, batch in self._from_layers(run, dataset):
            self.scores[cells] = ask(run, batch, "probability")["probability"]
        self.from_layers = bool(np.isfinite(self.scores).any())
        bare = rows[np.isnan(self.scores[self._cells(sites), 0])]
        bare = bare[: SITES // 100 if run.facts["image_keys"] else SITES]
        sums, counts = np.zeros_like(self.scores), np.zeros(len(self.scores))
        for batch in batches(run, dataset, bare) if len(bare) else ():
            cells = self._cells(_in_squares(dataset.table.iloc[batch["index"].numpy()]))
            np.add.at(sums, cells, ask(run, without(batch, "fold"), "probability")["probability"])
            np.add.at(counts, cells, 1)
        self.scores[counts > 0] = sums[counts > 0] / counts[counts > 0, None]

    def extent(self) -> str:
        """In whole degrees."""
        (south, west), (north, east) = self.first * self.step, (self.first + self.shape) * self.step
        south, north = max(south, -90), min(north, 90)
        west, east = (west, east - 360) if self._wrapped else (max(west, -180), min(east, 180))
        ends = zip((south, north, west, east), ("NS", "NS", "EW", "EW"), strict=True)
        told = [f"{abs(round(degrees))}°{signs[int(degrees < 0)]}" for degrees, signs in ends]
        return "from {} to {}, and from {} to {}".format(*told)

    def picture(self, species: int, squares: pd.DataFrame, warning: str) -> Image.Image:
        """`squares` are the centres of those that hold its records."""
        rows, columns = self.shape
        high = max(2, min(TALLEST // rows, int(WIDEST / columns / self._stretch)))
        wide = max(2, round(high * self._stretch))
        scores = self.scores[:, species].reshape(rows, columns)[::-1]
        shades = COLOURS[np.nan_to_num(scores * (len(COLOURS) - 1)).round().astype(int)]
        shades[np.isnan(scores)] = NO_DATA
        land = Image.fromarray(shades.repeat(high, 0).repeat(wide, 1))
        radius, on_land = min(max(1.5, high / 3.5), 6), ImageDraw.Draw(land)
        for row, column in zip(*np.divmod(np.unique(self._cells(squares)), columns), strict=True):
            on_land.circle(((column + 0.5) * wide, (rows - row - 0.5) * high), radius, RECORD)

        top = BAR * bool(warning)
        page = Image.new("RGB", (max(land.width, LEAST_WIDTH), top + land.height + BAR), "white")
        page.paste(land, ((page.width - land.width) // 2, top))
        draw, font, line = ImageDraw.Draw(page), ImageFont.load_default(15), page.height - BAR / 2
        if warning:
            draw.rectangle((0, 0, page.width, top - 1), WARNING)
            draw.text((page.width / 2, top / 2), warning, "white", font, "mm")
        page.paste(Image.fromarray(COLOURS[None].repeat(12, 0).repeat(5, 1)), (100, int(line) - 6))
        draw.circle((270, line), 4, RECORD)
        for left, text in ((4, "suitability  0"), (226, "1"), (280, "records")):
            draw.text((left, line), text, "black", font, "lm")
        return page.quantize(64, Image.Quantize.MAXCOVERAGE)

    def _cells(self, places: pd.DataFrame) -> np.ndarray:
        degrees = places[POSITION].to_numpy(float, copy=True)
        degrees[:, 1] = degrees[:, 1] % 360 if self._wrapped else degrees[:, 1]
        row, column = (np.floor(degrees / self.step) - self.first).clip(0, self.shape - 1).T
        return (row * self.shape[1] + column).astype(int)

    def _from_layers(
        self, run: frame.Run, dataset: ObservationDataset
    ) -> Iterator[tuple[np.ndarray, frame.Batch]]:
        names, rasters = dataset.encoder.variables, dataset.rasters
        if run.facts["image_keys"] or not (rasters and names and set(names) <= {*dataset.mapped}):
            return
        centres = (
            np.indices(tuple(self.shape)).reshape(2, math.prod(self.shape)).T + self.first + 0.5
        ) * self.step
        north, east = centres[:, 0].clip(-90, 90), (centres[:, 1] + 180) % 360 - 180
        table = rasters.environment(north, east, names).assign(latitude=north, longitude=east)
        if len(table := table.dropna()):
            rows = {"context": dataset.encoder.encode(table)}
            if "home" in run.facts:
                rows["at_home"] = Climate(run.facts).at_home(rows["context"], "")
            yield table.index.to_numpy(), {key: torch.tensor(each) for key, each in rows.items()}


def _in_squares(sites: pd.DataFrame) -> pd.DataFrame:
    """A cell of this grid and a square of the records' would together place a site more closely."""
    latitude, longitude = sites[POSITION].to_numpy(float).T
    return pd.DataFrame(square_centres(latitude, longitude, SHARED_KM).T, columns=POSITION)
