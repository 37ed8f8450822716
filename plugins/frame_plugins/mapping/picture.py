"""A map as a picture with a legend."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from frame_plugins.mapping.cells import Cells, Part

LONGEST = 600
NO_DATA, HATCH = "#e4e4e4", "#ff7f50"


class Picture:
    """Averages cells into at most `LONGEST` pixels a side as they come, so no map is held whole."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.step = math.ceil(max(cells.width, cells.height) / LONGEST)
        shape = (math.ceil(cells.height / self.step), math.ceil(cells.width / self.step))
        self.counts, self.scores, self.outside = np.zeros((3, *shape))

    def add(self, part: Part, scores: np.ndarray, outside: np.ndarray) -> None:
        scored = ~np.isnan(scores)
        pixels = (part.rows[scored] // self.step, part.columns[scored] // self.step)
        np.add.at(self.counts, pixels, 1)
        np.add.at(self.scores, pixels, scores[scored])
        np.add.at(self.outside, pixels, outside[scored])

    def save(self, file: Path, title: str) -> None:
        grid, crs, (rows, columns) = self.cells.transform, self.cells.crs, self.counts.shape
        east, south = grid.c + grid.a * self.step * columns, grid.f + grid.e * self.step * rows
        box = (grid.c, east, south, grid.f)
        stretch = 1 / math.cos(math.radians((south + grid.f) / 2)) if crs.is_geographic else 1
        counts = np.ma.masked_equal(self.counts, 0)

        figure = Figure(figsize=(7.5, 6.5), layout="compressed")
        axes = figure.add_subplot(facecolor=NO_DATA)
        image = axes.imshow(
            self.scores / counts, extent=box, aspect=stretch, vmin=0, interpolation="nearest"
        )
        figure.colorbar(image, label="score: share among the run's species")
        legend = [Patch(color=NO_DATA, label="no data")] if counts.mask.any() else []
        if self.outside.any():
            # Doubling the pixels gives a lone one an area to hatch.
            share = (self.outside / counts).filled(0).repeat(2, 0).repeat(2, 1)
            hatched = axes.contourf(
                share, [0.49, 2], colors="none", hatches=["////"], origin="upper", extent=box
            )
            hatched.set(edgecolor=HATCH, linewidth=0)
            label = "outside the training range"
            legend.append(Patch(fill=False, hatch="////", edgecolor=HATCH, label=label))
        if legend:
            figure.legend(handles=legend, loc="outside lower center", ncols=2, frameon=False)
        axes.set_title(title, parse_math=False)
        system = ":".join(crs.to_authority() or ["the rasters' CRS"])
        axes.set_xlabel(f"{system}, in cells of {self.cells.metres:,.6g} m")
        axes.ticklabel_format(style="plain", useOffset=False)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.tick_params(labelsize=8)
        figure.savefig(file, format="png", dpi=130, bbox_inches="tight")
