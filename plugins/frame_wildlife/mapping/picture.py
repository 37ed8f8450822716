"""A map as a picture with a legend."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from PIL import Image

from frame_wildlife.mapping.cells import Cells, Part

LONGEST, DPI = 600, 130
NO_DATA, HATCH, WARNING = "#e4e4e4", "#ff7f50", "#a31515"
SOFTWARE = "frame map"


class Panel(NamedTuple):
    title: str
    unit: str = ""
    top: float | None = None
    """The end of the colour scale, or None for the largest value."""
    classes: Sequence[tuple[str, str]] = ()
    """In place of a scale, the name and colour of each value from 0."""
    warning: str = ""


class Picture:
    """Pools cells into at most `LONGEST` pixels a side as they come, so no map is held whole."""

    def __init__(self, cells: Cells, panels: Sequence[Panel]) -> None:
        self.cells, self.panels = cells, list(panels)
        self.step = math.ceil(max(cells.width, cells.height) / LONGEST)
        self.shape = (math.ceil(cells.height / self.step), math.ceil(cells.width / self.step))
        self._totals = np.zeros((len(panels), 3, math.prod(self.shape)), np.float32)
        """For each panel and pixel: the cells, those that are hatched, and their values."""
        self._hatch = "black" if any(panel.classes for panel in panels) else HATCH
        self._focus = np.zeros(self.shape, bool)

    def add(self, panel: int, part: Part, values: np.ndarray, hatched: np.ndarray | bool) -> None:
        pixels = part.rows // self.step * self.shape[1] + part.columns // self.step
        counts, marked, sums = self._totals[panel]
        np.add.at(counts, pixels, np.float32(1))
        np.add.at(marked, pixels, np.asarray(hatched, np.float32))
        if self.panels[panel].classes:  # Their mean would be another class.
            sums[pixels] = values
        else:
            np.add.at(sums, pixels, values.astype(np.float32))

    def focus(self, part: Part) -> None:
        """Show only the surroundings of these cells, and of any others that are given so."""
        self._focus[part.rows // self.step, part.columns // self.step] = True

    def save(self, file: Path, heading: str, hatching: str = "outside the training range") -> None:
        across = max(math.ceil(math.sqrt(len(self.panels))), min(3, len(self.panels)))
        down = math.ceil(len(self.panels) / across)
        tall = 1 if self._focus.any() else min(1, max(0.55, 0.2 + self.shape[0] / self.shape[1]))
        size = (7.5, 6.5 * tall) if across == 1 else (4.4 * across, 3.8 * tall * down + 0.8)
        figure = Figure(figsize=size, layout="compressed")
        for number, (panel, totals) in enumerate(zip(self.panels, self._totals, strict=True), 1):
            axes = figure.add_subplot(down, across, number)
            self._draw(figure, axes, panel, *totals.reshape(3, *self.shape))
        classes = dict.fromkeys(each for panel in self.panels for each in panel.classes)
        legend = [Patch(fc=colour, ec="grey", lw=0.5, label=name) for name, colour in classes]
        legend += [] if self._totals[:, 0].all() else [Patch(color=NO_DATA, label="no data")]
        if self._totals[:, 1].any():
            legend.append(Patch(fill=False, hatch="////", edgecolor=self._hatch, label=hatching))
        if legend:
            figure.legend(handles=legend, loc="outside lower center", ncols=4, frameon=False)
        if heading:
            lines = (textwrap.fill(line, round(12 * size[0])) for line in heading.split("\n"))
            figure.suptitle("\n".join(lines), fontsize=10, parse_math=False)
        warnings = "; ".join(
            dict.fromkeys(f"{p.title}: {p.warning}" for p in self.panels if p.warning)
        )
        metadata = {"Software": SOFTWARE} | ({"Warning": warnings} if warnings else {})
        figure.savefig(file, format="png", dpi=DPI, bbox_inches="tight", metadata=metadata)

    def _draw(self, figure: Figure, axes: Axes, panel: Panel, *totals: np.ndarray) -> None:
        grid, crs, (rows, columns) = self.cells.transform, self.cells.crs, self.shape
        east, south = grid.c + grid.a * self.step * columns, grid.f + grid.e * self.step * rows
        box = (grid.c, east, south, grid.f)
        counts, hatched, sums = np.ma.masked_equal(totals[0], 0), *totals[1:]
        axes.set_facecolor(NO_DATA)
        values = np.ma.array(sums, mask=counts.mask) if panel.classes else sums / counts
        image = axes.imshow(values, extent=box, interpolation="nearest")
        if panel.classes:
            image.set_cmap(ListedColormap([colour for _, colour in panel.classes]))
            image.set_clim(-0.5, len(panel.classes) - 0.5)
        else:
            image.set_clim(0, panel.top)
            figure.colorbar(image, label=panel.unit)
        if hatched.any():
            # Doubling the pixels gives a lone one an area to hatch.
            share = (hatched / counts).filled(0).repeat(2, 0).repeat(2, 1)
            marks = axes.contourf(
                share, [0.49, 2], colors="none", hatches=["////"], origin="upper", extent=box
            )
            marks.set(edgecolor=self._hatch, linewidth=0)
        if self._focus.any():
            ends = np.array([(each.min(), each.max() + 1) for each in self._focus.nonzero()])
            margin = 2 + np.ptp(ends, axis=1).max() // 5
            down, across = (ends + np.array([-margin, margin])).clip(
                0, [[rows], [columns]]
            ) * self.step
            axes.set(xlim=grid.c + grid.a * across, ylim=grid.f + grid.e * down[::-1])
        middle = math.radians(np.mean(axes.get_ylim()))
        axes.set_aspect(1 / math.cos(middle) if crs.is_geographic else 1)
        axes.set_title(panel.title, parse_math=False, fontsize=10, pad=20 if panel.warning else 6)
        if panel.warning:
            style: dict[str, Any] = {
                "color": "white",
                "fontsize": 8,
                "fontweight": "bold",
                "ha": "center",
            }
            plate = {"color": WARNING, "pad": 2}
            axes.annotate(
                panel.warning,
                (0.5, 1),
                (0, 5),
                "axes fraction",
                "offset points",
                bbox=plate,
                **style,
            )
        system = ":".join(crs.to_authority() or ["the rasters' CRS"])
        axes.set_xlabel(f"{system}, in cells of {self.cells.metres:,.6g} m")
        axes.ticklabel_format(style="plain", useOffset=False)
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.tick_params(labelsize=8)


def is_picture(file: Path, beside_a_map: bool) -> bool:
    """Whether `file` is a map's picture. Version 0.1 left no mark on one but its resolution."""
    try:
        with Image.open(file, formats=["PNG"]) as image:
            software, dpi = image.info.get("Software", ""), image.info.get("dpi", [0])[0]
    except (OSError, ValueError, Image.DecompressionBombError):
        return False
    unmarked = software.startswith("Matplotlib") and round(dpi) == DPI
    return bool(software == SOFTWARE or (unmarked and beside_a_map))
